"""Files that their usual library misreads, or refuses without naming the cause."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from graphs import pairs
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import selfgraph as sg

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
PAIR = '<node id="a"/><node id="b"/><edge source="a" target="b"/>'
GRAPH = '<graph edgedefault="undirected">{}</graph>'
GEXF = '<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph>{}</graph></gexf>'


@pytest.mark.parametrize(("written", "weight"), [("5e-05", 5e-5), ("2E+3", 2000), ("1.5e2", 150)])
def test_a_gml_weight_keeps_its_exponent(write, written, weight):
    text = f"graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 weight {written} ] ]"
    assert sg.read_graph(write(text, "g.gml")).adjacency[0, 1] == weight


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GRAPH.format(f'<node id="box">{GRAPH.format(PAIR)}</node>'), "nested graphs"),
        (GRAPH.format(PAIR) * 2, "several graphs"),
        (
            '<key id="k" for="all" attr.name="size" attr.type="int"><default>3</default></key>'
            + GRAPH.format(PAIR),
            '<key for="all">',
        ),
        (
            GRAPH.format(PAIR + '<edge source="b" target="a" directed="true"/>'),
            "undirected",
        ),
    ],
)
def test_graphml_that_cannot_be_read_whole_is_refused_by_name(write, content, message):
    with pytest.raises(sg.InputError, match=message):
        sg.read_graph(write(GRAPHML.format(content), "g.graphml"))


def test_lists_in_graphml_and_gexf_are_read(write):
    key = '<key id="k" for="node" attr.name="tags" attr.type="string[]"/>'
    nodes = PAIR.replace('"a"/>', '"a"><data key="k">["p","q"]</data></node>', 1)
    graph = sg.read_graph(write(GRAPHML.format(key + GRAPH.format(nodes)), "g.graphml"))
    assert graph.schema.node_features(None) == {"tags": "tags"}
    content = (
        '<attributes class="node"><attribute id="0" title="at" type="listfloat"/></attributes>'
        '<nodes><node id="a"><attvalues><attvalue for="0" value="[0.5, 3]"/></attvalues></node>'
        '<node id="b"/></nodes><edges><edge id="0" source="a" target="b"/></edges>'
    )
    graph = sg.read_graph(write(GEXF.format(content), "g.gexf"))
    assert (pairs(graph), graph.schema.node_features(None)) == ({("a", "b")}, {"at": "vector"})
    assert graph.labels is None


def test_a_matrix_market_size_in_a_comment_is_read(write):
    text = "%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 2\n2 1\n4 2\n"
    assert pairs(sg.read_graph(write(text, "g.mtx"))) == {(1, 2), (2, 4)}


def test_parquet_ids_of_unusual_types(tmp_path):
    first, second = uuid.UUID(int=1), uuid.UUID(int=2)
    ends = [pa.array([each.bytes], pa.uuid()) for each in (first, second)]
    pq.write_table(pa.table(ends, ["from", "to"]), path := tmp_path / "e.parquet")
    assert pairs(sg.read_graph(path)) == {(str(first), str(second))}
    sources = pa.array([Decimal(1), Decimal(2)], pa.decimal128(38, 10))
    pq.write_table(pa.table({"from": sources, "to": [2, 3]}), path)
    assert pairs(sg.read_graph(path)) == {(1, 2), (2, 3)}


def test_hive_partitions_keep_their_keys_and_may_differ_in_type(tmp_path):
    parts = {"from=007/kind=x": 1, "from=008/kind=__HIVE_DEFAULT_PARTITION__": 0.5}
    for folder, weight in parts.items():
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"to": ["z"], "weight": [weight]}), tmp_path / folder / "0.parquet")
    graph = sg.read_graph(tmp_path)
    assert pairs(graph) == {("007", "z"), ("008", "z")}
    assert set(graph.adjacency.data) == {1, 0.5}


def test_a_delta_lake_folder_is_refused_by_name(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    pq.write_table(pa.table({"from": [1], "to": [2]}), tmp_path / "part-0.parquet")
    with pytest.raises(sg.InputError, match="Delta Lake"):
        sg.read_graph(tmp_path)


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, end in ("old", "b"), ("new", "c"):
            pd.DataFrame({"from": ["a"], "to": [end]}).to_excel(book, sheet_name=name, index=False)
        book.book.active, book.sheets["old"].sheet_state = 1, "hidden"
    assert pairs(sg.read_graph(path)) == {("a", "c")}


def test_a_matlab_edge_list_counts_from_one(tmp_path):
    edges = np.array([[1, 2], [2, 3], [3, 4]])
    scipy.io.savemat(path := tmp_path / "g.mat", {"edges": edges})
    assert sg.read_graph(path).ids.tolist() == [1, 2, 3, 4]


def test_pyg_edges_keep_the_values_of_both_directions():
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    ends, values = torch.tensor([[0, 1], [1, 0]]), torch.tensor([[1.0], [9.0]])
    graph = sg.read_graph(pyg.Data(edge_index=ends, edge_attr=values, num_nodes=2))
    assert graph.edges.features.to_numpy().ravel().tolist() == [1, 9]


def test_an_extension_block_is_no_part_of_a_molecules_id(write):
    pytest.importorskip("rdkit")
    graphs = sg.read_graphs(write("C[C@@H](O)N |&1:1| first\nCCO second\n", "m.smi"))
    assert graphs.ids.tolist() == ["first", "second"]


def test_a_pipeline_never_drops_a_molecule_that_cannot_be_read():
    pytest.importorskip("rdkit")
    pipeline = make_pipeline(sg.Embedder(dim=8, epochs=1), Ridge())
    pipeline.fit(["CCO", "CCN", "c1ccccc1", "CC(=O)O"], [1, 2, 3, 4])
    with pytest.raises(sg.InputError, match=r"item 1 .*C1CC"):
        pipeline.predict(["CCO", "C1CC", "c1ccccc1"])
