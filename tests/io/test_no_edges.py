"""Nodes without any edges."""

import numpy as np
import pandas as pd
import pytest

import selfgraph as sg

PEOPLE = pd.DataFrame({"id": ["ann", "bo", "cy", "di"], "age": [31, 55, 20.5, 40]})


@pytest.mark.parametrize("edges", [None, [], pd.DataFrame(columns=["a", "b"]), "source,target\n"])
def test_a_node_table_is_enough(edges, write):
    graph = sg.read_graph(write(edges) if isinstance(edges, str) else edges, nodes=PEOPLE)
    assert (graph.ids.tolist(), graph.n_edges) == (PEOPLE["id"].tolist(), 0)
    assert graph.features["age"].tolist() == PEOPLE["age"].tolist()
    assert "Edges: there are none." in graph.notes


def test_types_and_matrices_need_no_edges():
    graph = sg.read_graph(nodes={"user": PEOPLE[:3], "film": PEOPLE[3:]})
    assert graph.ids.tolist() == ["user:ann", "user:bo", "user:cy", "film:di"]
    assert sg.read_graph(features=np.eye(3)).ids.tolist() == [0, 1, 2]
    assert sg.read_graph(nodes=PEOPLE[["id"]], features=np.eye(4)).ids.tolist()[0] == "ann"


def test_an_empty_table_is_refused_alone_or_beside_other_relations():
    empty = pd.DataFrame(columns=["a", "b"])
    relations = {("user", "likes", "user"): [("ann", "bo")], ("user", "pays", "user"): empty}
    for edges, nodes in [(empty, None), (relations, {"user": PEOPLE})]:
        with pytest.raises(sg.InputError, match="no rows of data"):
            sg.read_graph(edges, nodes)


def test_apply_takes_new_nodes_without_edges(run, write):
    write("from,to\nann,bo\nbo,cy\ncy,di\n")
    write("from,to\n", "none.csv")
    PEOPLE.to_csv("people.csv", index=False)
    PEOPLE.assign(id=[*"wxyz"]).to_csv("new.csv", index=False)
    assert run("embed edges.csv --nodes people.csv -o old.csv --save-model model")[0] == 0
    assert run("apply model none.csv --nodes new.csv -o vectors.csv")[0] == 0
    assert pd.read_csv("vectors.csv")["id"].tolist() == [*"wxyz"]
