"""What the report shows of each kind of data, in a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import planted, rings_and_trees
from scipy import sparse

import selfgraph as sg
from selfgraph.cli import main
from selfgraph.report import drawing

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = ["</script><script>window.ran = 1</script>", "<b>bold</b>", "<!--<script>", "&amp; $x"]


def shoppers(nodes=EXAMPLES / "nodes.csv", label="segment"):
    return sg.read_graph(EXAMPLES / "edges.csv", nodes=nodes, label=label)


def test_the_page_shows_the_default_models_worth_health_and_loss(show, report):
    model = sg.Embedder(dim=16, epochs=3, random_state=0)
    page = show(report(shoppers(), model))
    assert page.inner_text("#verdict").startswith("The vectors predict segment with")
    assert "diffused features" in page.inner_text("#scores")
    assert all(name in page.inner_text("#worth") for name in model.worth_["name"])
    assert "3 epochs" in page.inner_text("#epochs")
    assert page.locator("#loss polyline").count() == 1
    shown = [float(text) for text in page.locator("#health b").all_inner_texts()]
    assert shown == pytest.approx([model.health_.spread, model.health_.rank], rel=0.01)
    assert "from 'source' to 'target'" in page.inner_text("#notes")

    corner = "pen.getImageData(0, 0, 1, 1).data[0]"
    assert page.evaluate(corner) == 255
    page.emulate_media(color_scheme="dark")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert page.evaluate(corner) < 50


def test_each_label_colours_the_map_and_has_its_scores(show, report):
    nodes = pd.read_csv(EXAMPLES / "nodes.csv").assign(same="x")
    nodes["basket"] = nodes["basket"].mask(nodes.index % 3 == 0)
    page = show(report(shoppers(nodes, ["same", "segment", "basket"])))
    assert page.inner_text("#scores-title") == "Predicting segment"
    assert "A label is not used: Every vector with a value of 'same'" in page.inner_text("#notes")
    page.get_by_role("button", name="basket", exact=True).click()
    assert page.inner_text("#scores-title") == "Predicting basket"
    assert "basket" in page.inner_text("#verdict")
    assert "100 labelled rows" in page.inner_text("#scores-caption")
    assert page.locator("#legend button").all_inner_texts() == ["no label 50"]


def test_a_ramp_has_each_value_under_its_colour(show, report):
    rows = np.arange(101)
    columns = dict(year=2000 + rows % 21, dose=2e-5 * (rows + 1) ** 1.5, close=5 + rows / 1e5)
    graph = sg.Graph(planted(101).adjacency, pd.DataFrame(columns), types={"year": "number"})
    page = show(report(graph))

    def ticks(name):
        page.select_option("#colorings select", label=name)
        return page.locator("#legend .ramp span").all_inner_texts()

    assert ticks("year")[::4] == ["2000", "2020"]
    assert len(set(ticks("close"))) == 5
    dose = ticks("dose")
    assert dose[0] == "2e-5"
    assert [*map(float, dose)] == pytest.approx(columns["dose"][::25], rel=0.01)
    colors = page.evaluate("[0, 25, 50, 75, 100].map((point) => state.colors[point][0])")
    assert colors == page.evaluate("RAMP")


def test_every_tag_of_a_node_appears(show, report):
    tags = ["jazz;rock", "jazz", "rock", "folk;jazz;rock", "folk"] * 12
    page = show(report(sg.Graph(planted(60).adjacency, labels=tags)))
    assert page.locator("#legend button").all_inner_texts() == ["folk 24", "jazz 36", "rock 36"]
    page.fill("#search", "3")
    page.press("#search", "Enter")
    assert "folk, jazz, rock" in page.inner_text("#card dl")
    assert page.evaluate("state.colors[3].length") == 3


def test_types_colour_the_map_and_titles_name_the_nodes(show, report):
    graph = sg.read_graph(EXAMPLES / "ratings.csv", nodes=EXAMPLES / "films.csv")
    page = show(report(graph))
    assert page.inner_text("#colorings [aria-pressed=true]") == "type"
    assert "film 80" in page.inner_text("#legend")
    page.fill("#search", "film:1")
    page.press("#search", "Enter")
    assert page.inner_text("#card h3") == "The Last Cellar"
    assert page.inner_text("#scores-title") == "Finding hidden edges"


def test_molecules_are_drawn_and_found_by_name_or_smiles(show, report):
    pytest.importorskip("rdkit")
    page = show(report(sg.read_graphs(EXAMPLES / "molecules.csv", label="boiling_point")))
    assert "too few" in page.inner_text("#verdict")
    for query in ("Phenol", "Oc1ccccc1"):
        page.fill("#search", query)
        assert page.inner_text("#card h3") == "phenol"
    assert (
        page.locator("#card > .molecule line").count() == 10
    )  # Seven bonds, three of them double.
    assert page.locator("#card > .molecule text").text_content() in ("OH", "HO")
    assert page.locator("#card .row .molecule").count() == 10


def test_markup_stays_text(show, report):
    ids = [f"{MARKUP[row % 4]} {row}" for row in range(40)]
    nodes = pd.DataFrame({"id": ids, "name": [f"<img src=x> {each}" for each in ids]})
    nodes = nodes.assign(**{"<i>": MARKUP * 10, "<u>": MARKUP[:2] * 20})
    edges = pd.DataFrame({"source": ids, "target": np.roll(ids, 1)})
    page = show(report(sg.read_graph(edges, nodes=nodes, label="<i>"), title=MARKUP[0]))
    assert page.inner_text("h1") == MARKUP[0]
    assert all(text in page.inner_text("#legend") for text in MARKUP)
    page.locator("#card .row").first.click()
    page.fill("#search", "<b>")
    assert "<img src=x> <b>bold</b> 1" in page.inner_text("#card")
    page.press("#search", "Enter")
    page.evaluate("showTip(1)")
    assert "<b>bold</b>" in page.inner_text("#tip")
    assert page.locator("img, u, #card b, #tip b").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_command_keeps_odd_ids(show, tmp_path):
    ids = ["a b", "a\tb", 'a"b', "<script>window.ran = 1</script>", "@ann", "-5", *"cdefgh"]
    edges, path = tmp_path / "edges.csv", tmp_path / "report.html"
    pd.DataFrame({"source": ids, "target": np.roll(ids, 1)}).to_csv(edges, index=False)
    options = ["--dim", 16, "--set", "epochs=2", "-o", tmp_path / "v.parquet", "--report", path]
    assert main(["embed", *map(str, [edges, *options])]) == 0
    assert sorted(show(path).evaluate("ids")) == sorted(ids)


def test_search_finds_every_node_of_a_large_graph(show, report):
    features = np.random.default_rng(0).normal(size=(10_500, 4))
    model = sg.DGI(dim=4, epochs=1, random_state=0)
    page = show(report(sg.Graph(sparse.eye_array(10_500, k=1), features), model))
    assert page.evaluate("ids.length") == 10_500
    page.fill("#search", "1049")
    assert page.inner_text("#card h3") == "11 matches"
    assert page.locator("#card .name").first.inner_text() == "1049"
    middle = page.evaluate("[camera.width / 2, camera.height / 2]")
    assert page.evaluate("projection()(1049)") == pytest.approx(middle)
    assert "part of 2,000 of the 10,500 nodes" in page.inner_text("#scores-caption")


def test_search_finds_the_words_of_a_name_in_any_order(show, report):
    ids = ["Data-Driven Documents", *(f"Data set {number}" for number in range(19))]
    page = show(report(sg.Graph(sparse.eye_array(20, k=1), ids=ids)))
    page.fill("#search", "documents, data driven")
    assert page.locator("#card .name").all_inner_texts() == ids[:1]


def test_beyond_its_limit_the_map_is_a_sample_and_says_so(show, report, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_POINTS", 150)
    monkeypatch.setattr(drawing, "_SAMPLE", 60)
    page = show(report(planted(200, width=4)))
    assert "of the 200 nodes" in page.inner_text("#map-caption")
    page.locator("#card .row").first.click()
    page.locator("#card .row").first.click()
    assert "Nearest of those drawn" in page.inner_text("#card")


def test_a_collection_has_a_dot_for_each_graph(show, report):
    graphs, labels = rings_and_trees(30)
    page = show(report(sg.Collection.of(graphs, labels=labels)))
    assert page.evaluate("ids.length") == 30
    assert "ROC-AUC" in page.inner_text("#metric")


def test_one_untrained_node_has_a_page(show, report):
    page = show(report(sg.Graph([[0]], labels=["a"]), sg.DGI(dim=4, epochs=0)))
    assert page.inner_text("#loss") == "Nothing was trained."
    assert "not tested" in page.inner_text("#verdict")
    page.click("#map")
    assert page.inner_text("#card h3") == "0"


def test_the_report_must_be_a_web_page(tmp_path):
    with pytest.raises(sg.InputError, match=r"in \.html"):
        sg.write_report(tmp_path / "report.pdf", None, None, None)
