"""What the report costs, how fast it searches, and how faithful its map is.

    python benchmarks/report.py [facebook] [molecules] [large]

Times are of `write_report` alone, after the fit. A search is timed in Chromium, from the input
event until the list is laid out and the map is drawn. Facebook is read from wild/facebook under
SELFGRAPH_DATA.
"""

import json
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from tasks import wild

import selfgraph as sg
from selfgraph.report import write_report

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SEARCH = """async (query) => {
    const [box, start] = [document.getElementById("search"), performance.now()];
    box.value = query;
    box.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def search_times(path, queries):
    """Milliseconds for each key of each query. The first keys match most nodes."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(offline=True, viewport={"width": 1280, "height": 800})
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        typed = [query[: end + 1] for query in queries for end in range(len(query))]
        return [page.evaluate(SEARCH, text) for text in typed]


def measure(title, path, graph, model, vectors, queries):
    wall, cpu = time.perf_counter(), time.process_time()
    write_report(path, graph, model, vectors, title=title)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    times = search_times(path, queries)
    print(
        f"{title}: {wall:.1f} s ({cpu:.1f} s of CPU), {path.stat().st_size / 1e6:.1f} MB; "
        f"a search takes {np.median(times):.0f} ms (the slowest of {len(times)}: {max(times):.0f})"
    )


def facebook(path):
    files = wild("facebook/facebook_edges.csv"), wild("facebook/facebook_target.csv")
    graph, model = sg.read_graph(*files, label="page_type"), sg.Embedder(random_state=0)
    vectors = model.fit_transform(graph)
    queries = ["Barack Obama", "embassy", "22469", "中国好声音"]
    measure("Facebook", path, graph, model, vectors, queries)
    measure("Facebook without labels", path, graph.replace(labels=None), model, vectors, queries)


def molecules(path):
    graphs = sg.read_graphs(Path(__file__).parents[1] / "examples" / "molecules.csv")
    model = sg.Embedder(random_state=0)
    vectors = model.fit_transform(graphs)
    write_report(path, graphs, model, vectors)
    dots = json.loads(re.search(r"const facts = (.*);</script>", path.read_text("utf-8"))[1])["map"]
    drawn = pdist(np.column_stack([dots["x"], dots["y"]]))
    for metric in ("cosine", "euclidean"):
        correlation = spearmanr(pdist(vectors, metric), drawn).statistic
        print(f"Molecules: a rank correlation of {correlation:.2f} with {metric} distances")


def large(path, size=100_000):
    """Twenty communities of named nodes. A quick model will do, as only the page is judged."""
    random, ids = np.random.default_rng(0), np.arange(size)
    sources = ids.repeat(5)
    targets = random.integers(size // 20, size=len(sources)) * 20 + sources % 20
    words = np.array(["".join(each) for each in random.choice([*"aeioulmnrst"], (5000, 7))])
    names = [" ".join(each).title() for each in random.choice(words, (size, 3))]
    nodes = pd.DataFrame({"id": ids, "name": names, "community": ids % 20})
    edges = pd.DataFrame({"source": sources, "target": targets})
    graph = sg.read_graph(edges, nodes=nodes, label="community", drop="name")
    model = sg.DGI(dim=64, epochs=1, random_state=0)
    vectors = model.fit_transform(graph)
    measure(f"{size:,} nodes", path, graph, model, vectors, [names[-1], str(size - 1)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        runs = {run.__name__: run for run in (facebook, molecules, large)}
        for name in sys.argv[1:] or runs:
            runs[name](Path(folder) / "report.html")
