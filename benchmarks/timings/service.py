"""Using a fitted model on later data: `apply`, refits and new nodes."""

from functools import partial

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from benchmarks.timings.methods import DIM, GRAPHS, NODES, PAPERS, plain_steps, size_of
from selfgraph.methods import estimator_class

REQUESTS = 200


def model_file(data, method, source):
    model, graphs = (
        estimator_class(method)(dim=DIM, epochs=1, random_state=0),
        getattr(data, source),
    )
    return data.file(f"{method}-{source}.model", lambda path: model.fit(graphs).save(path))


DEFAULT = {
    "auto": ("auto", "graph"),
    "auto without features": ("auto", "bare"),
    "auto with columns": ("auto", "tabular"),
    "auto with types": ("auto", "typed"),
}
OTHERS = {method: (method, "graph") for method in PAPERS}
COLLECTIONS = {
    "auto on a collection": ("auto", "collection"),
    "auto on molecules": ("auto", "molecules"),
}


@case("apply", GRAPHS, COLLECTIONS)
@case("apply", NODES, DEFAULT | OTHERS)
def applying(variant, data):
    source, path = variant[1], model_file(data, *variant)
    graphs = getattr(data, source)
    return Trial(
        *size_of(graphs),
        lambda: sg.load(path).transform(graphs),
        f"apply {path} {data.prepared(source)} -o out.parquet",
        "1 plain GCN step",
        plain_steps(sg.Graph.of(graphs), 1),
    )


@case("refit", GRAPHS, {"auto on molecules": ("auto", "molecules")})
@case("refit", NODES // 2, DEFAULT | {"dgi": OTHERS["dgi"]})
def refitting(variant, data):
    (method, source), path = variant, model_file(data, *variant)
    graphs, estimator = getattr(data, source), partial(estimator_class(method), epochs=50)
    return Trial(
        *size_of(graphs),
        partial(estimator().fit_transform, graphs, previous=path),
        f"embed {data.prepared(source)} --previous {path} --set epochs=50 -o out.parquet",
        "A new fit",
        partial(estimator(dim=DIM).fit_transform, graphs),
    )


def fitted(variant, data):
    return sg.load(model_file(data, *variant)), getattr(data, variant[1])


def requests(graph, count):
    """The neighbours and the features of some known nodes, all of the first node's type."""
    rows = (graph.node_types == graph.node_types[0]).nonzero()[0][:count]
    neighbors = [graph.ids[row].tolist() for row in graph.adjacency[rows].tolil().rows]
    features = graph.features_by_type.get(graph.node_types[0], graph.features)
    if features is None:
        return neighbors, [None] * len(rows)
    some = features[: len(rows)]
    return neighbors, some.to_dict("records") if hasattr(some, "columns") else some


def online(python, count, model, graph):
    return Trial(count, "nodes", python, None, "A whole transform", partial(model.transform, graph))


@case("online prepare", NODES, DEFAULT | OTHERS)
def preparing(variant, data):
    model, graph = fitted(variant, data)
    return online(partial(model.online, graph), graph.n_nodes, model, graph)


@case("online one by one", NODES, DEFAULT | OTHERS)
def single_nodes(variant, data):
    model, graph = fitted(variant, data)
    served, given = model.online(graph), requests(graph, REQUESTS)

    def python():
        return [*map(served.embed, *given, strict=True)]

    batch = partial(served.embed_batch, *given)
    return Trial(len(given[0]), "nodes", python, None, "One batch", batch)


@case("online batch", NODES, DEFAULT)
def many_nodes(variant, data):
    model, graph = fitted(variant, data)
    given = requests(graph, data.count // 10)
    return online(partial(model.online(graph).embed_batch, *given), len(given[0]), model, graph)
