"""Models that earlier versions saved give the vectors they gave then. Never regenerate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import from_edges

import selfgraph as sg

MODELS = Path(__file__).with_name("models")
GRAPH = from_edges(
    6,
    [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)],
    pd.DataFrame({"size": [1, 2, None, 4, 8, 3], "kind": pd.Categorical(list("abcaba"))}),
    weights=[1, 2, 3, 1, 5],
)


@pytest.mark.parametrize("name", ["1-dgi-structure", "1-gbt-table", "1-mvgrl-collection"])
def test_a_saved_model_still_opens(name):
    vectors = sg.load(MODELS / f"{name}.model").transform(GRAPH)
    np.testing.assert_allclose(vectors, np.loadtxt(MODELS / f"{name}.txt", ndmin=2), atol=1e-5)


def test_a_model_of_format_2_reads_percentages_and_initials_as_it_did(write):
    nodes = "id,off,paid,active\na,5%,$40,Y\nb,12%,$7.50,N\nc,30%,$9,Y\nd,15,$1,N\n"
    edges, model = write("from,to\na,b\nb,c\nc,d\n"), sg.load(MODELS / "2-dgi-cells.model")
    for text in nodes, nodes.replace(",Y", ",TRUE").replace(",N", ",FALSE"):
        vectors = model.transform(sg.read_graph(edges, write(text, "nodes.csv")))
        np.testing.assert_allclose(vectors, np.loadtxt(MODELS / "2-dgi-cells.txt"), atol=1e-5)


def test_a_model_of_format_3_reads_a_percentage_as_a_fraction(write):
    edges, model = write("from,to\na,b\nb,c\nc,d\n"), sg.load(MODELS / "3-dgi-cells.model")
    for nodes in "id,off\na,5%\nb,12%\nc,30%\nd,1%\n", "id,off\na,.05\nb,.12\nc,.3\nd,.01\n":
        vectors = model.transform(sg.read_graph(edges, write(nodes, "nodes.csv")))
        np.testing.assert_allclose(vectors, np.loadtxt(MODELS / "3-dgi-cells.txt"), atol=1e-5)


@pytest.mark.parametrize("kind", ["graph", "collection"])
def test_a_prepared_graph_and_its_default_model_still_open(kind):
    data = sg.io.read(MODELS / f"1-prepared-{kind}")
    assert data.labels.tolist() == ["x", "y"] * (len(data.ids) // 2)
    vectors = sg.load(MODELS / f"2-auto-{kind}.model").transform(data)
    np.testing.assert_allclose(vectors, np.loadtxt(MODELS / f"2-auto-{kind}.txt"), atol=1e-4)
