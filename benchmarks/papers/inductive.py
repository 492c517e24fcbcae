"""The papers' set-ups for unseen nodes and unseen graphs, on real data of a size that fits here.

    python benchmarks/inductive.py [photo] [facebook]

Features are reduced to 128 by SVD, and no run takes more than 500 steps. Facebook's pages are read
from wild/facebook under SELFGRAPH_DATA: facebook_edges.csv, facebook_target.csv and facebook.json.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy.sparse.linalg import eigsh
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import MultiLabelBinarizer, normalize

import selfgraph as sg
from selfgraph.evaluation import Split, embed_inductively, split_scores, standardized_probe


def reduced(features, visible):
    """The SVD is fitted on the visible nodes only."""
    features = normalize(features)
    return TruncatedSVD(128, random_state=0).fit(features[visible]).transform(features)


def report(title, embed, labels, split):
    start = time.perf_counter()
    vectors, seconds = embed(), time.perf_counter() - start
    score = split_scores(vectors, labels, split, standardized_probe)["test"]
    print(f"| {title} | {score:.2f} | {seconds:.0f} |", flush=True)


def photo():
    """The probe learns from a tenth of the nodes, all visible, and scores the hidden 30%."""
    source = sg.datasets.load("photo")
    order = np.random.default_rng(0).permutation(source.n_nodes)
    hidden, visible = np.split(order, [int(0.3 * len(order))])
    split = Split(visible[: len(order) // 10], visible[:0], hidden)
    graph = sg.Graph(source.adjacency, reduced(source.features, visible))
    # 16 epochs are 480 steps on the whole graph; 22 are 462 on the visible part.
    sampled = dict(batch_size=256, epochs=16, random_state=0)
    models = {
        "Sampled DGI": sg.DGI(encoder="mean-pool", patience=None, **sampled),
        "Mini-batch G-BT": sg.GraphBarlowTwins(**sampled),
    }
    runs = {"Raw features": lambda: graph.features}
    for name, model in models.items():
        unseen, untrained = (clone(model).set_params(epochs=epochs) for epochs in (22, 0))
        runs[f"{name}, untrained"] = lambda m=untrained: embed_inductively(m, graph, hidden)
        runs[f"{name}, 30% hidden"] = lambda m=unseen: embed_inductively(m, graph, hidden)
        runs[f"{name}, whole graph"] = lambda m=model: m.fit_transform(graph)
    full_batch = sg.GraphBarlowTwins(epochs=480, random_state=0)
    runs["Full-batch G-BT, whole graph"] = lambda: full_batch.fit_transform(graph)
    for title, embed in runs.items():
        report(f"Photo | {title}", embed, source.labels, split)


def bisect(adjacency, nodes, count):
    """`count` parts of equal size, by cuts along the direction in which walks mix most slowly."""
    if count == 1:
        return [nodes]
    inside = adjacency[nodes][:, nodes]
    degrees = inside.sum(axis=1) + inside.sum() / len(nodes)  # Padded, or stray bits would lead.
    walk = inside.multiply(degrees[:, None] ** -0.5).multiply(degrees**-0.5)
    slowest = eigsh(walk, 2, which="LA", v0=np.ones(len(nodes)))[1][:, 0]
    low, high = np.split(nodes[slowest.argsort()], [len(nodes) * (count // 2) // count])
    return bisect(adjacency, low, count // 2) + bisect(adjacency, high, count - count // 2)


def facebook_parts():
    """The pages as 24 graphs, in random order and without the edges between them."""
    folder = Path(os.environ["SELFGRAPH_DATA"]) / "wild" / "facebook"
    pages = sg.read_graph(
        folder / "facebook_edges.csv", folder / "facebook_target.csv", label="page_type"
    )
    words = json.loads((folder / "facebook.json").read_text())
    binarizer = MultiLabelBinarizer(sparse_output=True)
    features = binarizer.fit_transform(words[str(page)] for page in pages.ids)
    parts = bisect(pages.adjacency, np.arange(pages.n_nodes), 24)
    parts = [parts[index] for index in np.random.default_rng(0).permutation(24)]
    whole = sg.Graph(
        pages.adjacency, reduced(features, np.concatenate(parts[:20])), labels=pages.labels
    )
    return sg.Collection.of([whole.subgraph(part) for part in parts])


def facebook():
    """Encoder and probe learn from 20 parts, and the other 4 are scored."""
    graphs = facebook_parts()
    seen, unseen = np.split(np.arange(graphs.nodes.n_nodes), [graphs.sizes[:20].sum()])

    def embed(model):
        # G-BT's first 500 steps, on its own schedule. DGI's recipe ends after 200.
        return model.fit(graphs[:20], callback=lambda epoch, _: epoch == 25).transform(graphs)

    runs = {"Raw features": lambda: graphs.nodes.features}
    for method in ("dgi", "gbt"):
        model = sg.recipe(method, "ppi").set_params(random_state=0)
        for state, each in (("untrained", clone(model).set_params(epochs=0)), ("trained", model)):
            runs[f"{method}'s PPI recipe, {state}"] = lambda m=each: embed(m)
    for title, run in runs.items():
        report(f"Facebook | {title}", run, graphs.nodes.labels, Split(seen, seen[:0], unseen))


if __name__ == "__main__":
    print("| Set | Vectors | Accuracy on unseen nodes | s |\n|---|---|--:|--:|")
    for name in sys.argv[1:] or ["photo", "facebook"]:
        {"photo": photo, "facebook": facebook}[name]()
