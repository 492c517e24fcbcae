"""Probes and baselines, `evaluate`, `compare`, `similar`, `cluster`, the report, and start-up."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
from harness import Trial, case
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC

import selfgraph as sg
from selfgraph import evaluation
from selfgraph.io import write_vectors

DIM = 64


def vector_file(data):
    return data.file(
        "vectors.parquet", lambda path: write_vectors(path, data.ids, data.matrix(DIM))
    )


def by_paper(probe):
    return partial(evaluation.split_scores, probe=probe)


NODE_PROBES = {
    "common": evaluation.node_scores,
    "softmax": by_paper(evaluation.softmax_probe),
    "logistic": by_paper(evaluation.logistic_probe),
    "standardized": by_paper(evaluation.standardized_probe),
}


@case("probe nodes", 20_000, NODE_PROBES)
def node_probe(probe, data):
    vectors, split = data.matrix(DIM), evaluation.Split.random(data.count, seed=0)
    python = partial(probe, vectors, data.labels, split)
    bare = partial(LogisticRegression().fit, vectors[split.train], data.labels[split.train])
    return Trial(data.count, "vectors", python, None, "1 logistic regression", bare)


@case("probe graphs", 1_000, {"common": evaluation.graph_scores, "svm": evaluation.svm_scores})
def graph_probe(probe, data):
    task = data.matrix(DIM), data.labels // 2
    bare = partial(LinearSVC().fit, *task)
    return Trial(data.count, "vectors", partial(probe, *task, 0), None, "1 linear SVM", bare)


@case("baseline", 2_000, {"subtree": (evaluation.subtree_features, "collection")})
@case("baseline", 20_000, {"raw": (evaluation.raw_features, "graph")})
@case("baseline", 20_000, {"diffused": (evaluation.diffused_features, "graph")})
def baseline(variant, data):
    make, source = variant
    return Trial(data.count, "vectors", partial(make, getattr(data, source)), None)


TASKS = {
    "classification": ("classification", ["label"], LogisticRegression()),
    "multi-label": ("multi-label", ["odd", "low", "third"], Ridge()),
    "regression": ("regression", ["spend"], Ridge()),
    "clustering": ("clustering", ["label"], KMeans(6, random_state=0)),
}


@case("evaluate", 20_000, TASKS)
def evaluating(variant, data):
    task, names, model = variant
    flags = dict(odd=data.labels % 2, low=data.labels < 3, third=data.labels % 3 == 0)
    table = data.nodes.join(pd.DataFrame(flags, dtype=int))
    vectors, labels = vector_file(data), data.file("labels.csv", partial(table.to_csv, index=False))
    python = partial(sg.evaluate, vectors, labels, names, task=task)
    cli = f"evaluate {vectors} --labels {labels} --task {task} --label {' --label '.join(names)}"
    bare = partial(model.fit, data.matrix(DIM), table[names].squeeze())
    return Trial(data.count, "vectors", python, cli, f"1 {type(model).__name__}", bare)


@case("compare", 1_000, {"graphs": ("collection", "classification")})
@case("compare", 3_000, {"nodes": ("graph", "classification"), "links": ("graph", "links")})
def comparing(variant, data):
    source, task = variant
    graphs = getattr(data, source)

    def bare():
        for make in evaluation.candidates(graphs, methods=["auto"], dim=32).values():
            make(graphs, seed=0)

    python = partial(sg.compare, graphs, task=task, methods=["auto"], seeds=1, dim=32)
    cli = f"compare {data.prepared(source)} --task {task} --method auto --seeds 1 --dim 32"
    return Trial(data.count, "vectors", python, cli, "Its candidates alone", bare)


@case("similar", 10_000, {"one": (1, False), "all": (None, False), "all unlinked": (None, True)})
def similar(variant, data):
    count, unlinked = variant
    path, rows, ids = vector_file(data), data.matrix(DIM), count and list(data.ids[:count])
    python = partial(sg.similar, path, ids, exclude=data.bare if unlinked else None)
    cli = f"similar {path} {' '.join(ids or ())} -o out.parquet"
    cli += f" --exclude {data.prepared('bare')}" * unlinked

    def bare():
        unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return NearestNeighbors(n_neighbors=11).fit(unit).kneighbors(unit[:count])

    return Trial(data.count, "vectors", python, cli, "scikit-learn, in memory", bare)


@case("cluster", 20_000, {"vectors alone": False, "with the graph": True})
def clustering(with_graph, data):
    path = vector_file(data)
    python = partial(sg.cluster, path, data.graph if with_graph else None)
    cli = f"cluster {path} -o out.parquet" + f" --graph {data.prepared('graph')}" * with_graph
    bare = partial(KMeans(6, random_state=0).fit, data.matrix(DIM))
    return Trial(data.count, "vectors", python, cli, "1 KMeans", bare)


@case("recommend", 20_000)
def recommend(data):
    def python():
        return sg.LinkPredictor(random_state=0).fit(data.bare).recommend()

    def bare():
        return data.bare.adjacency @ data.bare.adjacency

    cli = f"recommend {data.prepared('bare')} -o out.parquet"
    return Trial(data.count, "nodes", python, cli, "Counting common neighbours", bare)


@case("report", 10_000)
def report(data):
    model = sg.DGI(dim=DIM, epochs=2, random_state=0)
    python = partial(
        sg.write_report, "out.html", data.graph, model, model.fit_transform(data.graph)
    )
    options = f"--method dgi --dim {DIM} --set epochs=2 --report out.html -o out.parquet"
    return Trial(data.count, "vectors", python, f"embed {data.prepared('graph')} {options}")


def process(*words):
    return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)


@case("start import and --help", None)
def starting(data):
    python, cli = process("-c", "import selfgraph"), process("-m", "selfgraph", "--help")
    return Trial(1, "process", python, cli, "Python itself", process("-c", ""))


@case("start and embed", None)
def first_vectors(data):
    path = data.file("edges.csv", partial(data.edges.to_csv, index=False))
    python = process("-c", f"import selfgraph as sg; sg.Embedder().fit(sg.read_graph({path!r}))")
    cli = process("-m", "selfgraph", "embed", path, "-o", "out.parquet")
    bare = process("-c", "import torch, sklearn")
    return Trial(data.count, "nodes", python, cli, "Importing torch and scikit-learn", bare)
