"""Tiny stand-ins for the largest data sets, in their published file layouts."""

import gzip
import io
import json
import zipfile

import numpy as np
from scipy import sparse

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


def write_all(folder):
    """Write every set, and return the folder as a value for SELFGRAPH_DATA."""
    archives = {
        "ppi/ppi.zip": ppi(),
        "reddit/reddit.zip": reddit(),
        "ogbn-arxiv/arxiv.zip": ogb("arxiv", "time"),
        "ogbn-products/products.zip": ogb("products", "sales_ranking"),
    }
    for path, members in archives.items():
        (folder / path).parent.mkdir()
        with zipfile.ZipFile(folder / path, "w") as archive:
            for name, content in members:
                archive.writestr(name, content)
    (folder / "wikics").mkdir()
    (folder / "wikics" / "data.json").write_text(json.dumps(wikics()))
    return str(folder)
