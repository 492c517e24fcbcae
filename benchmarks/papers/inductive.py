"""The papers' set-ups for unseen nodes and unseen graphs, on real data of a size that fits here.

Features are reduced to 128 by SVD, and no run takes more than 500 steps. Facebook's pages are read
from wild/facebook under SELFGRAPH_DATA: facebook_edges.csv, facebook_target.csv and facebook.json.
"""

import numpy as np
from sklearn.base import clone

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.data.parts import facebook_parts, reduced
from selfgraph.evaluation import Split, embed_inductively, split_scores, standardized_probe


def report(name, runs, labels, split):
    for vectors, embed in runs.items():
        row(name, vectors, split_scores(embed(), labels, split, standardized_probe)["test"])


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
    report("Photo", runs, source.labels, split)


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
            runs[f"{title(method)}'s PPI recipe, {state}"] = lambda m=each: embed(m)
    report("Facebook", runs, graphs.nodes.labels, Split(seen, seen[:0], unseen))


def main():
    parts = {"photo": photo, "facebook": facebook}
    chosen = parse(__doc__, parts=parts).parts
    header("Set", "Vectors", "Accuracy", left=2)
    for part in chosen:
        parts[part]()
