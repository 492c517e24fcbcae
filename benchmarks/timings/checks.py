"""Probes and baselines, `evaluate`, `compare`, `similar`, `cluster`, the report, and start-up."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors, rdDepictor
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from usearch.index import Index

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from benchmarks.timings.inputs import CLASSES
from selfgraph import evaluation
from selfgraph.io import write_vectors

DIM = 64


def vector_file(data):
    return data.file(
        "vectors.parquet", lambda path: write_vectors(path, data.ids, data.matrix(DIM))
    )


def low_rank(data):
    """Vectors of few directions, as learned ones are, and their file. Noise has no neighbours."""
    rows = data.matrix(12) @ data.random().standard_normal((12, DIM), np.float32)
    return rows, data.file("low-rank.parquet", lambda path: write_vectors(path, data.ids, rows))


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


@case("baseline morgan", 300)
def morgan(data):
    def bare():
        return [Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(each)) for each in data.smiles]

    python = partial(evaluation.morgan_features, data.molecules)
    return Trial(data.count, "graphs", python, None, "RDKit's descriptors", bare)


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


SPLIT_COLUMNS = {
    "group": lambda data: data.nodes["town"],
    "time": lambda data: data.dates(data.count),
    "scaffold": lambda data: data.smiles,
}


@case("evaluate split by", 5_000, {"scaffold": ("scaffold", None)})
@case("evaluate split by", 20_000, {"group": ("group", "town"), "time": ("time", "date")})
def splitting(variant, data):
    split, column = variant
    table = data.nodes[["id", "label"]].assign(**{column or "smiles": SPLIT_COLUMNS[split](data)})
    vectors, labels = (
        vector_file(data),
        data.file(f"{split}.csv", partial(table.to_csv, index=False)),
    )
    python = partial(sg.evaluate, vectors, labels, "label", split=split, split_column=column)
    cli = f"evaluate {vectors} --labels {labels} --label label --split {split}"
    cli += f" --split-column {column}" * bool(column)
    bare = partial(sg.evaluate, vectors, labels, "label", split="random")
    return Trial(data.count, "vectors", python, cli, "A random split", bare)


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


@case("similar among", 10_000)
def similar_among(data):
    path, rows = vector_file(data), normalize(data.matrix(DIM))
    python, cli = (
        partial(sg.similar, path, among=path),
        f"similar {path} --among {path} -o out.parquet",
    )
    bare = partial(NearestNeighbors(n_neighbors=11).fit(rows).kneighbors, rows)
    return Trial(data.count, "vectors", python, cli, "scikit-learn, in memory", bare)


@case("similar approximate", 30_000)
def approximate(data):
    rows, path = low_rank(data)

    def bare():
        index = Index(ndim=DIM, metric="cos")
        index.add(None, rows)
        return index.search(rows, 11)

    python, cli = partial(sg.similar, path), f"similar {path} -o out.parquet"
    return Trial(data.count, "vectors", python, cli, "USearch, in memory", bare)


GROUPINGS = {
    "vectors alone": (False, None),
    "with the graph": (True, None),
    "into a given number": (False, CLASSES),
}


@case("cluster", 20_000, GROUPINGS)
def clustering(variant, data):
    (with_graph, count), (rows, path) = variant, low_rank(data)
    python = partial(sg.cluster, path, data.tabular if with_graph else None, clusters=count)
    cli = f"cluster {path} -o out.parquet" + f" --graph {data.prepared('tabular')}" * with_graph
    cli += f" --clusters {count}" * bool(count)
    bare = partial(KMeans(CLASSES, random_state=0).fit, rows)
    return Trial(data.count, "vectors", python, cli, "1 KMeans", bare)


def reporting(data, source):
    graphs, model = getattr(data, source), sg.DGI(dim=DIM, epochs=2, random_state=0)
    python = partial(sg.write_report, "out.html", graphs, model, model.fit_transform(graphs))
    options = f"--method dgi --dim {DIM} --set epochs=2 --report out.html -o out.parquet"
    return data.count, "vectors", python, f"embed {data.prepared(source)} {options}"


@case("report", 10_000, {"with labels": "graph", "without labels": "unlabelled"})
def report(source, data):
    rows = data.matrix(DIM)
    bare = partial(NearestNeighbors(n_neighbors=11).fit(rows).kneighbors, rows)
    return Trial(*reporting(data, source), "scikit-learn's neighbours", bare)


@case("report of molecules", 500)
def molecule_report(data):
    def bare():
        return [rdDepictor.Compute2DCoords(Chem.MolFromSmiles(each)) for each in data.smiles]

    return Trial(*reporting(data, "molecules"), "RDKit's coordinates", bare)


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
