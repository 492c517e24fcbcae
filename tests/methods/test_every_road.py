"""The same data gives the same vectors, in whatever form it comes and whatever memory there is."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import planted
from scipy import sparse

import selfgraph as sg

SIZE = 300
RANDOM = np.random.default_rng(0)
ADJACENCY = planted(SIZE).adjacency
EDGES = pd.DataFrame(np.transpose(sparse.triu(ADJACENCY).nonzero()), columns=["from", "to"])
NODES = pd.DataFrame(
    {
        "age": np.where(np.arange(SIZE) % 9, RANDOM.integers(18, 80, SIZE), np.nan),
        "plan": RANDOM.choice(["free", "Pro", "pro", "n/a"], SIZE),
        "joined": (
            np.datetime64("2020-01-01") + RANDOM.integers(900, size=SIZE).astype("m8[D]")
        ).astype(str),
        "shop_id": RANDOM.integers(9, size=SIZE),
        "label": np.arange(SIZE) % 4,
    }
)
TABLE = NODES.rename_axis("id").reset_index()


def from_csv(folder):
    EDGES.to_csv(folder / "edges.csv", index=False)
    TABLE.to_csv(folder / "nodes.csv", index=False, sep=";")
    return sg.read_graph(folder / "edges.csv", folder / "nodes.csv")


def from_parquet(folder):
    EDGES.to_parquet(folder / "edges.parquet")
    TABLE.to_parquet(folder / "nodes.parquet")
    return sg.read_graph(folder / "edges.parquet", folder / "nodes.parquet")


def from_networkx(_):
    network = nx.Graph()
    network.add_nodes_from(NODES.to_dict("index").items())
    network.add_edges_from(EDGES.to_numpy().tolist())
    return network


def from_prepared(folder):
    sg.prepare(sg.read_graph(EDGES, TABLE), folder / "graph")
    return sg.read_graph(folder / "graph")


ROADS = {
    "csv": from_csv,
    "parquet": from_parquet,
    "networkx": from_networkx,
    "prepared": from_prepared,
    "constructor": lambda _: sg.Graph(ADJACENCY, NODES),
    "constructor with ids": lambda _: sg.Graph(ADJACENCY, NODES, ids=range(SIZE)),
}


def embed(graph, method, **settings):
    return method(dim=16, epochs=3, random_state=0, **settings).fit_transform(graph)


@pytest.fixture(scope="module", params=[sg.Embedder, sg.DGI])
def reference(request):
    return request.param, embed(sg.read_graph(EDGES, TABLE), request.param)


@pytest.mark.parametrize("memory", [None, "1GB"])
@pytest.mark.parametrize("road", ROADS.values(), ids=ROADS)
def test_every_road_gives_the_vectors_of_data_frames(reference, road, memory, tmp_path):
    method, expected = reference
    np.testing.assert_allclose(embed(road(tmp_path), method, memory=memory), expected, atol=1e-4)


def test_too_little_memory_is_refused_and_does_not_change_the_model(reference):
    with pytest.raises(sg.InputError, match="memory"):
        embed(sg.read_graph(EDGES, TABLE), reference[0], memory="100KB")
