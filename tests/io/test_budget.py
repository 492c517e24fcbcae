"""Reading in blocks and through files gives the graph that reading in memory gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import selfgraph as sg
from selfgraph import spill
from selfgraph.cli.app import main
from selfgraph.graph import edges as edge_lists
from selfgraph.io.formats import parquet
from selfgraph.memory import mapping_of

random = np.random.default_rng(0)
EDGES = pd.DataFrame(random.integers(60, size=(400, 2)), columns=["source", "target"])
WEIGHTS = random.integers(8, size=400) / 4
NODES = pd.DataFrame(
    {
        "id": random.permutation(70)[:50],
        "height": random.random(50, np.float32),
        "age": random.integers(9, size=50),
        "width": random.random(50),
        "city": random.choice(["Oslo", "Rome", None], 50),
        "label": random.integers(3, size=50),
    }
)
CASES = {
    "plain": (EDGES, {}),
    "directed": (EDGES, dict(directed=True)),
    "both ways": (pd.concat([EDGES, EDGES.set_axis(["target", "source"], axis=1)]), {}),
    "far apart": (EDGES * 10**12 - 10**13, {}),
    "text": ("n" + EDGES.astype(str), {}),
    "a late word": (EDGES.astype(str).where(EDGES.iloc[-1, 0] != EDGES, "007"), {}),
    "weights": (EDGES.assign(weight=WEIGHTS), {}),
    "directed weights": (EDGES.assign(weight=WEIGHTS), dict(directed=True)),
    "signs": (EDGES.assign(weight=WEIGHTS - 1), {}),
    "a late zero": (EDGES.assign(score=np.arange(400)[::-1]), {}),
    "two types": (EDGES.set_axis(["user", "item"], axis=1).assign(year=1990 + 4 * WEIGHTS), {}),
    "edge features": (EDGES.assign(cost=WEIGHTS), dict(edge_features="cost")),
    "nodes": (EDGES, dict(nodes=NODES)),
}


@pytest.fixture
def in_blocks(monkeypatch):
    """Read with blocks of about a hundred rows. A real budget so small would be refused."""

    def read(*given, **keywords):
        with monkeypatch.context() as patch:
            patch.setattr(
                spill, "current_limit", lambda: 25_000 // (8 if "nodes" in keywords else 1)
            )
            patch.setattr(parquet, "_CELLS_AT_ONCE", 64)
            return sg.read_graph(*given, **keywords)

    return read


def saved(frame, path):
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, row_group_size=150)
    return path


def assert_same_matrix(found, expected):
    for part in ("data", "indices", "indptr"):
        assert_array_equal(getattr(found, part), getattr(expected, part), strict=True)
    assert mapping_of(found.data) is not None
    assert mapping_of(found.indices) is not None


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("case", CASES)
def test_the_graph_does_not_depend_on_the_budget(tmp_path, in_blocks, case, kind):
    edges, keywords = CASES[case]
    path = saved(edges, tmp_path / f"edges.{kind}")
    if "nodes" in keywords:
        keywords = dict(nodes=saved(keywords["nodes"], tmp_path / f"nodes.{kind}"))
    found, expected = in_blocks(path, **keywords), sg.read_graph(path, **keywords)
    assert_same_matrix(found.adjacency, expected.adjacency)
    assert_array_equal(found.ids, expected.ids, strict=True)
    assert_array_equal(found.labels, expected.labels, strict=True)
    assert (found.notes, found.schema) == (expected.notes, expected.schema)
    if expected.features is not None:
        assert_frame_equal(found.features, expected.features)
        assert mapping_of(found.features["height"].to_numpy()) is not None
    assert (found.edges is None) == (expected.edges is None)
    for name, values in vars(expected.edges).items() if expected.edges else ():
        assert_array_equal(getattr(found.edges, name), values)


def test_the_keys_of_partitions_are_streamed_too(tmp_path, in_blocks):
    table = pa.Table.from_pandas(EDGES.assign(weight=1 + np.arange(400) // 200))
    pyarrow.parquet.write_to_dataset(table, tmp_path, ["weight"])
    assert_same_matrix(in_blocks(tmp_path).adjacency, sg.read_graph(table).adjacency)


@pytest.mark.parametrize(
    ("column", "complaint"), [("target", "has no id"), ("weight", "has the weight 'nan'")]
)
def test_an_error_names_its_row_in_the_whole_file(tmp_path, in_blocks, column, complaint):
    edges = EDGES.assign(weight=1.5).astype({"target": "Int64"})
    edges.loc[321, column] = None
    with pytest.raises(sg.InputError, match=f"row 322, {complaint}"):
        in_blocks(saved(edges, tmp_path / "edges.parquet"))


def test_a_mapped_graph_is_made_undirected_in_files(in_blocks, monkeypatch):
    graph = in_blocks(EDGES.assign(weight=WEIGHTS), directed=True)
    expected = graph.adjacency.maximum(graph.adjacency.T)
    monkeypatch.setattr(edge_lists, "_SORTED_AT_ONCE", 50)
    assert_same_matrix(graph.undirected().adjacency, expected)


def test_a_graph_in_files_is_prepared_as_any_other(tmp_path, in_blocks):
    for name, read in dict(ours=in_blocks, usual=sg.read_graph).items():
        sg.prepare(read(EDGES, nodes=NODES), tmp_path / name)
    for file in (tmp_path / "usual").iterdir():
        assert file.read_bytes() == (tmp_path / "ours" / file.name).read_bytes()


def test_what_cannot_fit_is_refused_before_it_is_parsed(tmp_path, capsys):
    with (tmp_path / "large.graphml").open("wb") as file:
        file.truncate(10**9)
    assert main(f"prepare {file.name} --memory 5GB -o {tmp_path}/ready".split()) == 2
    assert "GB of memory, but its budget is 5.0 GB: raise --memory" in capsys.readouterr().err
    with pytest.raises(sg.InputError, match="a size such as '8GB'"):
        sg.read_graph(EDGES, memory=8)
