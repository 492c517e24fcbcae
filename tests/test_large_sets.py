"""The readers and recipes of the largest sets, on small files in the published layout."""

import gzip
import io
import json
import zipfile

import numpy as np
import pytest
from scipy import sparse

import selfgraph as sg
from selfgraph import bench

SIZE = 60
LABELS = np.arange(SIZE) % 2
FEATURES = np.column_stack([LABELS, 1 - LABELS, np.arange(SIZE) / SIZE]).astype(np.float32)
EDGES = np.array([(node, node + 2) for node in range(SIZE) if node % 10 < 8])
PARTS = {"train": np.arange(30), "valid": np.arange(30, 40), "test": np.arange(40, 60)}


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def wikics():
    masks = {name: np.isin(np.arange(SIZE), rows).tolist() for name, rows in PARTS.items()}
    return {
        "features": FEATURES.tolist(),
        "labels": LABELS.tolist(),
        "links": [EDGES[EDGES[:, 0] == node, 1].tolist() for node in range(SIZE)],
        "train_masks": [masks["train"], masks["valid"]],
        "val_masks": [masks["valid"], masks["train"]],
        "test_mask": masks["test"],
    }


def ppi():
    for name, rows in PARTS.items():
        links = (EDGES[np.isin(EDGES[:, 0], rows)] - rows[0]).tolist()
        graph = {
            "directed": False,
            "nodes": [{"id": node} for node in range(len(rows))],
            "links": [{"source": source, "target": target} for source, target in links],
        }
        yield f"{name}_graph.json", json.dumps(graph)
        yield f"{name}_feats.npy", saved(np.save, FEATURES[rows])
        yield f"{name}_labels.npy", saved(np.save, np.eye(2)[LABELS[rows]])
        yield f"{name}_graph_id.npy", saved(np.save, rows // 10 + 1)


def reddit():
    kinds = np.repeat([1, 2, 3], [30, 10, 20])
    yield "reddit_data.npz", saved(np.savez, feature=FEATURES, label=LABELS, node_types=kinds)
    matrix = sparse.coo_matrix((np.ones(len(EDGES)), EDGES.T), (SIZE, SIZE))
    yield "reddit_graph.npz", saved(sparse.save_npz, matrix)


def ogb(name, split):
    tables = {"raw/edge": EDGES, "raw/node-feat": FEATURES, "raw/node-label": LABELS}
    tables |= {"raw/num-edge-list": [len(EDGES)]} | {
        f"split/{split}/{k}": v for k, v in PARTS.items()
    }
    for path, table in tables.items():
        yield f"{name}/{path}.csv.gz", gzip.compress(saved(np.savetxt, table, "%s", ","))


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    monkeypatch.setenv("SELFGRAPH_DATA", str(tmp_path))
    archives = {
        "ppi/ppi.zip": ppi(),
        "reddit/reddit.zip": reddit(),
        "ogbn-arxiv/arxiv.zip": ogb("arxiv", "time"),
        "ogbn-products/products.zip": ogb("products", "sales_ranking"),
    }
    for path, members in archives.items():
        (tmp_path / path).parent.mkdir()
        with zipfile.ZipFile(tmp_path / path, "w") as archive:
            for name, content in members:
                archive.writestr(name, content)
    (tmp_path / "wikics").mkdir()
    (tmp_path / "wikics" / "data.json").write_text(json.dumps(wikics()))


@pytest.mark.parametrize("name", ["wikics", "ppi", "reddit", "ogbn-arxiv", "ogbn-products"])
def test_readers(name):
    nodes = sg.Collection.around(sg.datasets.load(name)).nodes
    np.testing.assert_array_equal(nodes.features, FEATURES)
    np.testing.assert_array_equal(nodes.labels, np.eye(2)[LABELS] if name == "ppi" else LABELS)
    np.testing.assert_array_equal(np.argwhere(np.triu(nodes.adjacency.toarray())), EDGES)
    np.testing.assert_equal(list(vars(nodes.split()).values()), list(PARTS.values()))


def test_wikics_has_a_split_for_each_seed_and_ppi_has_its_graphs():
    assert sg.datasets.load("wikics").split(1).train.tolist() == PARTS["valid"].tolist()
    assert sg.datasets.load("ppi").sizes.tolist() == [10] * 6


@pytest.mark.parametrize(
    ("method", "name"),
    [
        ("dgi", "reddit"),
        ("dgi", "ppi"),
        ("gbt", "ppi"),
        ("gbt", "wikics"),
        ("gbt", "ogbn-arxiv"),
        ("gbt", "ogbn-products"),
    ],
)
def test_recipes_run_under_their_protocols(method, name):
    result = bench.run(
        sg.recipe(method, name).set_params(epochs=1, dim=64), name, 1, baselines=False
    )
    assert result.summary("trained")["mean"] > 90


def test_the_other_protocols():
    model = sg.GraphBarlowTwins(dim=4, epochs=1)
    clustered = bench.run(model, "wikics", 1, protocol="cluster").summary("raw_features")
    assert clustered["nmi"] == clustered["ari"] == pytest.approx(100)
    searched = bench.run(model, "ogbn-arxiv", 1, search=True)
    assert set(searched.chosen[0]) == {"feature_mask", "edge_drop"}
    assert bench.run(model, "ogbn-arxiv", 1, protocol="inductive").published is None
    with pytest.raises(sg.InputError, match="several"):
        bench.run(model, "ppi", 1, protocol="cluster")
