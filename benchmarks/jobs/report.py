"""What the report costs, how fast it searches, and how faithful its map is.

Times are of `write_report` alone, after the fit. A search is timed in Chromium, from the input
event until the list is laid out and the map is drawn. Facebook is read from wild/facebook under
SELFGRAPH_DATA.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import selfgraph as sg
from benchmarks.common import ROOT, header, parse, row, timed, title
from benchmarks.data import tasks
from selfgraph.report import write_report

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SEARCH = """async (query) => {
    const [box, start] = [document.getElementById("search"), performance.now()];
    box.value = query;
    box.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def chromium(driver):
    return driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


def search_times(path, queries):
    """Milliseconds for each key of each query. The first keys match most nodes."""
    with sync_playwright() as driver:
        page = chromium(driver).new_page(offline=True, viewport={"width": 1280, "height": 800})
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        typed = [query[: end + 1] for query in queries for end in range(len(query))]
        return [page.evaluate(SEARCH, text) for text in typed]


def measure(name, path, graph, model, vectors, queries):
    _, seconds = timed(write_report, path, graph, model, vectors, title=name)
    megabytes, times = path.stat().st_size / 1e6, search_times(path, queries)
    row(name, f"{seconds:.1f}", f"{megabytes:.1f}", round(np.median(times)), round(max(times)))


def facebook(path):
    graph, model = tasks.facebook(), sg.Embedder(random_state=0)
    vectors = model.fit_transform(graph)
    queries = ["Barack Obama", "embassy", "22469", "中国好声音"]
    measure("Facebook", path, graph, model, vectors, queries)
    measure("Facebook without labels", path, graph.replace(labels=None), model, vectors, queries)


def molecules(path):
    graphs = sg.read_graphs(ROOT / "examples" / "molecules.csv")
    model = sg.Embedder(random_state=0)
    vectors = model.fit_transform(graphs)
    write_report(path, graphs, model, vectors)
    dots = json.loads(re.search(r"const facts = (.*);</script>", path.read_text("utf-8"))[1])["map"]
    drawn = pdist(np.column_stack([dots["x"], dots["y"]]))
    header("Molecules' distances", "Rank correlation with the map's")
    for metric in ("cosine", "euclidean"):
        row(title(metric), spearmanr(pdist(vectors, metric), drawn).statistic)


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


def main():
    parts = {part.__name__: part for part in (facebook, large, molecules)}
    chosen = parse(__doc__, parts=parts).parts
    if set(chosen) != {"molecules"}:
        header("Graph", "Seconds", "MB", "A search, ms", "The slowest search, ms")
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():  # In this order, as the molecules have their own table.
            if name in chosen:
                part(Path(folder) / "report.html")
