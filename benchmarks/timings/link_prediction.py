"""Fitting a link predictor, and its suggestions and scores."""

from functools import cache, partial

import numpy as np
from sklearn.utils.extmath import randomized_svd

import selfgraph as sg
from benchmarks.timings.harness import Trial, case

NODES, RANK, TOP = 2_000, 64, 10
SOURCES = {"on a graph": "bare", "with types, times and columns": "typed"}


def factors(graph):
    left, values, right = randomized_svd(graph.adjacency, RANK, random_state=0)
    return left * values, right


def best_by_svd(left, right):
    """The simplest recommender: every pair's entry in a truncated SVD."""
    blocks = np.array_split(left, 1 + len(left) // 500)
    return [(block @ right).argpartition(-TOP, axis=1)[:, -TOP:] for block in blocks]


def model_file(data, source):
    model, graph = sg.LinkPredictor(random_state=0), getattr(data, source)
    return data.file(f"links-{source}.model", lambda path: model.fit(graph).save(path))


@cache
def warm_model(path):
    """One that has prepared its pair features, as in a service after its first request."""
    model = sg.load(path)
    return model, model.recommend(top=1)["id"].to_numpy()


@case("links fit and recommend", NODES, SOURCES)
def from_scratch(source, data):
    graph = getattr(data, source)
    return Trial(
        graph.n_nodes,
        "nodes",
        lambda: sg.LinkPredictor(random_state=0).fit(graph).recommend(),
        f"recommend {data.prepared(source)} -o out.parquet",
        "Ranking by SVD",
        lambda: best_by_svd(*factors(graph)),
    )


@case(
    "links saved model",
    NODES,
    {name: (each, False) for name, each in SOURCES.items()} | {"with reasons": ("bare", True)},
)
def later_graph(variant, data):
    source, explain = variant
    graph, path = getattr(data, source), model_file(data, source)
    return Trial(
        graph.n_nodes,
        "nodes",
        lambda: sg.load(path).with_graph(graph).recommend(explain=explain),
        f"recommend {data.prepared(source)} --model {path} -o out.parquet" + " --explain" * explain,
        "Ranking by SVD",
        lambda: best_by_svd(*factors(graph)),
    )


@case("links one by one", NODES, SOURCES)
def single_nodes(source, data):
    model, ids = warm_model(model_file(data, source))
    some = ids[:20]
    whole = partial(model.recommend, some)
    return Trial(
        len(some), "nodes", lambda: [*map(model.recommend, some)], None, "One batch", whole
    )


@case("links score pairs", NODES)
def pairs(data):
    model, (left, right) = warm_model(model_file(data, "bare"))[0], factors(data.bare)
    rows = data.random().integers(data.count, size=(20 * data.count, 2))
    python = partial(model.score_pairs, data.bare.ids[rows])

    def bare():
        return np.vecdot(left[rows[:, 0]], right.T[rows[:, 1]])

    return Trial(len(rows), "pairs", python, None, "Dot products of an SVD", bare)
