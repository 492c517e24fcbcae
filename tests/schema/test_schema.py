"""A schema can be printed, corrected and given back, and the same roles hold by every road."""

import numpy as np
import pandas as pd
import pytest

import selfgraph as sg

EDGES = pd.DataFrame({"from": [0, 1, 2], "to": [1, 2, 3], "calls": [5, 1, 2]})
NODES = pd.DataFrame(
    {
        "id": range(4),
        "age": [30, 41, 25, 30],
        "zip": [1010, 2020, 1010, 3030],
        "shop_id": [7, 7, 9, 9],
        "label": list("xyxy"),
    }
)


def test_it_says_what_each_column_was_taken_for():
    schema = sg.read_graph(EDGES, NODES).schema
    assert schema.edges[0].columns == {"from": "source", "to": "target", "calls": "ignore"}
    roles = {"id": "id", "age": "number", "zip": "number", "shop_id": "ignore", "label": "label"}
    assert schema.nodes[0].columns == roles


def test_a_corrected_file_is_followed(write):
    text = str(sg.read_graph(EDGES, NODES).schema)
    assert sg.Schema.read(write(text, "schema.toml")) == sg.read_graph(EDGES, NODES).schema
    text = text.replace('calls = "ignore"', 'calls = "weight"')
    text = text.replace('zip = "number"', 'zip = "category"')
    graph = sg.read_graph(EDGES.iloc[:, ::-1], NODES, schema=write(text, "schema.toml"))
    assert graph.adjacency[0, 1] == 5
    assert graph.schema.node_features(None) == {"age": "number", "zip": "category"}


def test_a_keyword_overrules_the_schema():
    schema = sg.read_graph(EDGES, NODES).schema
    graph = sg.read_graph(EDGES, NODES, schema=schema, drop="age", types={"ZIP": "category"})
    assert graph.schema.node_features(None) == {"zip": "category"}


def test_a_column_that_the_schema_lacks_is_ignored_with_a_warning():
    schema = sg.read_graph(EDGES, NODES).schema
    with pytest.warns(sg.SelfgraphWarning, match="ignored 'height', not in the schema"):
        graph = sg.read_graph(EDGES, NODES.assign(height=1.5), schema=schema)
    assert list(graph.features) == ["age", "zip"]


def test_an_end_that_the_input_lacks_is_not_guessed():
    schema = sg.read_graph(EDGES).schema
    with pytest.raises(sg.InputError, match="no column 'from', which is the schema's source"):
        sg.read_graph(EDGES.rename(columns={"from": "src"}), schema=schema)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("directed = ", "Cannot read the schema"),
        ("direct = true", "no setting 'direct'"),
        ('directed = "yes"', "'directed' cannot be 'yes'"),
        ('[[edges]]\ncolumns = {from = "start"}', "'from' cannot be 'start': choose from"),
        ('[[edges]]\ncolumns = {from = "source", to = "source"}', "Only one column"),
    ],
)
def test_a_mistake_in_the_file_is_named(write, text, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(EDGES, schema=write(text, "schema.toml"))


def test_a_type_for_no_column_is_refused():
    with pytest.raises(sg.InputError, match="no column 'agee'"):
        sg.read_graph(EDGES, NODES, types={"agee": "number"})


def test_a_kept_foreign_key_is_a_category():
    graph = sg.read_graph(EDGES, NODES.assign(GenreId=[1, 1, 2, 25]), keep="GenreId")
    assert graph.schema.node_features(None) == {"GenreId": "category"}


def test_the_constructor_reads_a_frame_as_read_graph_does():
    read = sg.read_graph(EDGES, NODES)
    made = sg.Graph(read.adjacency, NODES.drop(columns="id"))
    pd.testing.assert_frame_equal(made.features, read.features)
    np.testing.assert_array_equal(made.labels, list("xyxy"))


def test_keep_narrows_a_schema():
    schema = sg.read_graph(EDGES, NODES).schema
    assert list(sg.read_graph(EDGES, NODES, schema=schema, keep="age").features) == ["age"]


def test_a_label_given_by_position_is_a_label_in_every_table():
    graph = sg.read_graph(EDGES, [NODES[:2][["id", "zip"]], NODES[2:][["id", "zip"]]], label=1)
    assert (graph.labels.tolist(), graph.features) == (NODES["zip"].tolist(), None)


def test_two_tables_must_agree_on_a_columns_type():
    tables = [NODES[:2].assign(zip=["0123", "1010"]), NODES[2:]]
    with pytest.raises(sg.InputError, match=r"'zip' is a category in .* but a number in"):
        sg.read_graph(EDGES, tables)
    assert sg.read_graph(EDGES, tables, types={"zip": "category"}).n_nodes == 4


def test_a_foreign_key_is_not_taken_for_the_id():
    table = pd.DataFrame({"boss_id": [3, 2, 1, 0], "number": range(4)})
    with pytest.raises(sg.InputError, match="'boss_id' or in 'number'"):
        sg.read_graph(EDGES, table)
