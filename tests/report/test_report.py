"""The report, as a browser shows it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import planted, rings_and_trees
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.report import layout, scores

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = ["</script><script>window.ran = 1</script>", "<b>bold</b>", "<!--<script>", "&amp; $x"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("it needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Open the report on some data. It must raise no error and ask for nothing but itself."""
    page, path, events = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("pageerror", events.append)
    page.on("console", lambda message: message.type == "error" and events.append(message.text))
    page.on("request", lambda request: events.append(request.url))

    def show(data, title="Report", **settings):
        if isinstance(data, list):  # The arguments of the command.
            assert main(["embed", *map(str, [*data, "--report", path])]) == 0
        else:
            model = sg.DGI(**dict(dim=16, epochs=5, random_state=0) | settings)
            sg.write_report(path, data, model, model.fit_transform(data), title=title)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def hover(page, dot):
    box = dot.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.wait_for_selector("#tip").inner_text().splitlines()


def test_the_page_shows_everything_and_responds(show):
    page = show(
        sg.read_graph(EXAMPLES / "edges.csv", nodes=EXAMPLES / "nodes.csv", label="segment")
    )
    assert page.locator("#map .point").count() == 150
    assert page.locator("#loss .js-line").count() == 1
    assert "5 epochs" in page.inner_text("#epochs")
    assert "diffused features" in page.inner_text("#scores")
    assert "from 'source' to 'target'" in page.inner_text("#notes")
    assert "outdoor" in page.inner_text("#legend")
    assert hover(page, page.locator("#map .point").first)[0].startswith("shopper-")

    page.get_by_role("button", name="cluster").click()
    assert "outdoor" not in page.inner_text("#legend")
    page.get_by_role("button", name="degree").click()
    assert page.locator("#legend .ramp").count() == 1
    page.fill("#search", "SHOPPER-01")
    assert "10 matches" in page.inner_text("#found")
    page.get_by_role("button", name="shopper-012").click()
    assert page.locator("#found button").count() == 5

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_each_label_colours_the_map_and_has_its_scores(show):
    nodes = pd.read_csv(EXAMPLES / "nodes.csv").assign(same="x")
    nodes["basket"] = nodes["basket"].mask(nodes.index % 3 == 0)
    labels = ["same", "segment", "basket"]
    page = show(sg.read_graph(EXAMPLES / "edges.csv", nodes=nodes, label=labels))
    assert page.inner_text("#scores-title") == "Predicting segment"
    assert "A label is not used: Every vector with a value of 'same'" in page.inner_text("#notes")
    page.get_by_role("button", name="basket").click()
    assert page.inner_text("#scores-title") == "Predicting basket"
    assert "all 100 labelled rows" in page.inner_text("#scores-caption")
    assert page.locator("#scores .track").count() == 4
    assert page.locator("#legend .ramp").count() == 1


def test_markup_in_ids_and_labels_stays_text(show):
    ids = [f"{MARKUP[row % 4]} {row}" for row in range(40)]
    graph = planted(40, width=4)
    page = show(sg.Graph(graph.adjacency, graph.features, ids=ids, labels=MARKUP * 10), MARKUP[0])
    assert page.inner_text("h1") == MARKUP[0]
    assert all(text in page.inner_text("#legend") for text in MARKUP)
    tip = hover(page, page.locator("#map .point").first)
    assert tip[0] in ids
    assert f"label: {tip[0].rpartition(' ')[0]}" in tip
    page.fill("#search", "<b>")
    assert "<b>bold</b> 1" in page.inner_text("#found")
    assert page.evaluate("window.ran") is None


def test_the_command_shows_the_default_models_health_and_keeps_odd_ids(show, tmp_path):
    ids = ["a b", "a\tb", 'a"b', "<script>window.ran = 1</script>", "@ann", "-5", *"cdefgh"]
    edges, nodes = tmp_path / "edges.csv", tmp_path / "nodes.csv"
    pd.DataFrame({"source": ids, "target": np.roll(ids, 1)}).to_csv(edges, index=False)
    pd.DataFrame({"id": ids, "team": ["red", "blue"] * 6}).to_csv(nodes, index=False)
    outputs = ["-o", tmp_path / "v.parquet", "--save-model", tmp_path / "v.model"]
    page = show([edges, "--nodes", nodes, "--label", "team", "--dim", 16, *outputs])
    health = sg.load(tmp_path / "v.model").health_
    shown = [float(text) for text in page.locator("#health b").all_inner_texts()]
    assert shown == pytest.approx([health.spread, health.rank], rel=0.01)
    assert page.inner_text("#scores-title") == "Predicting team"
    assert sorted(page.evaluate("facts.map.ids")) == sorted(ids)
    assert page.evaluate("window.ran") is None


def test_a_large_graph_without_labels_is_sampled_and_says_what_its_score_is_not(show):
    features = np.random.default_rng(0).normal(size=(10_500, 4))
    page = show(sg.Graph(sparse.eye_array(10_500, k=1), features), epochs=1)
    assert page.evaluate("facts.map.ids.length") == 10_000
    assert "A random 10,000 of the 10,500 nodes" in page.inner_text("#map-caption")
    assert "seen in training" in page.inner_text("#scores-caption")


def test_a_large_graph_gets_no_baseline_that_reads_its_edges():
    graph = planted(200, width=4)
    panel = scores.link_panel(graph, graph.features, max_baseline_size=100)
    assert [row["name"] for row in panel["rows"]] == ["this model", "raw features", "chance"]
    assert "At this size" in panel["caption"]


def test_a_collection_has_a_dot_for_each_graph(show):
    graphs, labels = rings_and_trees(30)
    page = show(sg.Collection.of(graphs, labels=labels))
    assert page.locator("#map .point").count() == 30
    assert "ROC-AUC" in page.inner_text("#metric")


def test_one_untrained_node_has_a_page(show):
    page = show(sg.Graph([[0]], labels=["a"]), epochs=0)
    assert page.locator("#map .point").count() == 1
    assert page.inner_text("#loss") == "Nothing was trained."


@pytest.mark.parametrize(
    ("labels", "metric"),
    [
        (np.where(np.arange(60) % 7, np.arange(60) / 7, np.nan), "r2"),
        (np.random.default_rng(0).random((60, 3)) < 0.3, "micro_f1"),
        ([f"name {row}" for row in range(60)], "roc_auc"),
    ],
)
def test_any_labels_give_a_report(labels, metric, tmp_path):
    graph, model = sg.Graph(planted(60).adjacency, labels=labels), sg.DGI(dim=8, epochs=1)
    sg.write_report(tmp_path / "r.html", graph, model, model.fit_transform(graph))
    assert f'"metric":"{metric}"' in (tmp_path / "r.html").read_text("utf-8")


def test_the_map_keeps_neighbours_better_than_pca():
    vectors = center_and_scale(make_blobs(600, 32, centers=30, cluster_std=3, random_state=0)[0])
    points = layout.layout(vectors, nearest(vectors, np.arange(600), 12)[0])
    flat = trustworthiness(vectors, PCA(2).fit_transform(vectors))
    assert trustworthiness(vectors, points) > max(0.98, flat + 0.05)


def test_the_report_must_be_a_web_page(tmp_path):
    with pytest.raises(sg.InputError, match=r"in \.html"):
        sg.write_report(tmp_path / "report.pdf", None, None, None)
