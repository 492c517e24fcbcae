import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import selfgraph as sg


def test_undirected_edges_are_stored_both_ways_without_loops():
    graph = sg.Graph(sparse.csr_matrix([[5, 1, 0], [3, 0, 0], [0, 2, 0]]))
    assert graph.adjacency.toarray().tolist() == [[0, 3, 0], [3, 0, 2], [0, 2, 0]]
    assert str(graph) == "3 nodes, 2 weighted undirected edges, no features"


def test_directed_edges_keep_their_direction():
    assert sg.Graph([[0, 1], [0, 0]], directed=True).adjacency.toarray().tolist() == [
        [0, 1],
        [0, 0],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (dict(adjacency=np.ones((2, 3))), "square"),
        (dict(adjacency="edges.csv"), "not a matrix"),
        (dict(adjacency=[[0, -1], [0, 0]]), r"\(0, 1\) is -1"),
        (dict(adjacency=[[0, 0], [np.nan, 0]]), r"\(1, 0\) is nan"),
        (dict(features=np.ones((3, 1))), r"2 nodes.*features"),
        (dict(features=[1, 2]), "one row per node"),
        (dict(features=pd.DataFrame([[1, 2]] * 2, columns=["a", "a"])), "named 'a'"),
        (dict(ids=["a", "a"]), "'a' repeats"),
        (dict(ids=[7, "7"]), "'7' repeats"),
        (dict(ids=["a", None]), "row 1 is missing"),
        (dict(labels=[1]), r"2 nodes.*labels"),
    ],
)
def test_bad_parts_are_named(arguments, message):
    with pytest.raises(sg.InputError, match=message):
        sg.Graph(**{"adjacency": np.ones((2, 2))} | arguments)


@pytest.mark.parametrize("count", [8, 100])
def test_ids_are_found_among_few_or_many(count):
    graph = sg.Graph(sparse.eye_array(count), ids=[f"n{row}" for row in range(count)])
    assert graph.index.align(["n7", "other", "n0", "n7"]).tolist() == [7, -1, 0, 7]
    assert graph.index.align(["other"]).tolist() == [-1]
    assert graph.index.align([]).tolist() == []
