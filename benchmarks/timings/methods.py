"""Fitting every estimator, encoder, view, objective, mode and strategy; and sampling."""

from functools import cache, partial

import numpy as np
import torch

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from selfgraph.methods import estimator_class

DIM, EPOCHS = 128, 5
NODES, GRAPHS = 10_000, 500
PAPERS = ("dgi", "mvgrl", "gbt")
ENCODERS = ("mean-pool", "dense-skip", "gat")
VIEWS = ("heat", "masked", "noisy", "added", "removed")

ON_A_GRAPH = [
    *[(method, {}) for method in PAPERS],
    *[(method, dict(strategy="rows")) for method in PAPERS[:2]],
    *[(method, dict(strategy="sampled")) for method in PAPERS],
    *[(method, dict(batch_size=1024, epochs=1)) for method in PAPERS],
    *[("dgi", dict(encoder=encoder)) for encoder in ENCODERS],
    ("dgi", dict(encoder="mean-pool", batch_size=1024, neighbors=3, epochs=1)),
    *[("dgi", dict(corruption=kind)) for kind in ("edges", "both")],
    ("dgi", dict(precision="fp32")),
    ("gbt", dict(layers=3)),
    *[("mvgrl", dict(views=("adjacency", view))) for view in VIEWS],
    ("mvgrl", dict(views=("adjacency", "custom"), diffusion_weights=(0.5, 0.3, 0.2))),
    ("mvgrl", dict(views=("adjacency", "ppr", "heat"))),
    *[("mvgrl", dict(objective=name)) for name in ("nce", "nt-xent", "dv")],
    *[("mvgrl", dict(mode=mode)) for mode in ("multi-scale", "ensemble")],
    ("mvgrl", dict(head="mlp")),
    ("mvgrl", dict(readout="diffpool")),
    ("mvgrl", dict(batch_norm=True, dropout=0.2)),
]
QUADRATIC = [("mvgrl", dict(threshold=0.01)), ("mvgrl", dict(views=("adjacency", "distance")))]
ON_A_COLLECTION = [
    *[(method, {}) for method in PAPERS],
    ("dgi", dict(corruption="graph", level="node")),
    ("gbt", dict(encoder="gat")),
    ("mvgrl", dict(views=("adjacency", "distance"))),
    ("mvgrl", dict(objective="nt-xent")),
    *[("mvgrl", dict(mode=mode)) for mode in ("global-global", "hybrid")],
    ("mvgrl", dict(readout="diffpool")),
]


def spelled(settings):
    values = (",".join(map(str, np.atleast_1d(value))) for value in settings.values())
    return [f"{key}={value}" for key, value in zip(settings, values, strict=True)]


def named(variants):
    return {" ".join([method, *spelled(own)]): (method, own) for method, own in variants}


@cache
def plain_steps(graph, steps):
    """The least that a GCN costs in plain PyTorch: one layer, forward and back, on one view."""
    edges = graph.adjacency.tocoo()
    edges = torch.sparse_coo_tensor(
        np.array(edges.coords), edges.data, edges.shape, dtype=torch.float32, check_invariants=False
    ).coalesce()
    features, layer = torch.randn(graph.n_nodes, 48), torch.nn.Linear(48, DIM)

    def run():
        for _ in range(steps):
            (edges @ layer(features)).relu().square().mean().backward()

    return run


def size_of(graphs):
    return (
        (len(graphs), "graphs") if isinstance(graphs, sg.Collection) else (graphs.n_nodes, "nodes")
    )


def fitting(source, variant, data, epochs=EPOCHS):
    method, settings = variant
    settings, graphs = dict(dim=DIM, epochs=epochs) | settings, getattr(data, source)
    model = estimator_class(method)(random_state=0, **settings)
    options = " ".join(f"--set {setting}" for setting in spelled(settings))
    return Trial(
        *size_of(graphs),
        partial(model.fit_transform, graphs),
        f"embed {data.prepared(source)} --method {method} {options} -o out.parquet",
        f"{EPOCHS} plain GCN steps",
        plain_steps(sg.Graph.of(graphs), EPOCHS),
    )


SOURCES = {
    "on a graph": "graph",
    "without features": "bare",
    "directed, few columns": "directed",
    "with types": "typed",
}


@case("fit auto", GRAPHS, {"on a collection": "collection", "on molecules": "molecules"})
@case("fit auto", NODES, SOURCES)
def default_model(source, data):
    return fitting(source, ("auto", {}), data, epochs=None)


case("fit", NODES, named(ON_A_GRAPH))(partial(fitting, "graph"))
case("fit directed", NODES, named(ON_A_GRAPH[:3]))(partial(fitting, "directed"))
case("fit", 2_000, named(QUADRATIC))(partial(fitting, "graph"))
case("fit collection", GRAPHS, named(ON_A_COLLECTION))(partial(fitting, "collection", epochs=2))


@case("fit dgi with a PyG encoder", NODES)
def foreign_encoder(data):
    from torch_geometric.nn import GraphSAGE

    model = sg.DGI(encoder=GraphSAGE(48, DIM, 1), epochs=EPOCHS, random_state=0)
    python, bare = partial(model.fit_transform, data.graph), plain_steps(data.graph, EPOCHS)
    return Trial(data.count, "nodes", python, None, f"{EPOCHS} plain GCN steps", bare)


@case("sample", 100_000, {"neighbourhoods": "sample", "patches": "patches"})
def sampling(kind, data):
    sampler = sg.nn.NeighborSampler(sg.nn.Adjacency.from_graph(data.bare))
    centres = np.arange(0, data.count, 10)
    python = partial(getattr(sampler, kind), torch.tensor(centres), (10, 10), torch.Generator())
    edges = data.bare.adjacency

    def bare():
        return edges[np.unique(edges[centres].indices)]

    return Trial(len(centres), "centres", python, None, "SciPy's rows, two hops", bare)
