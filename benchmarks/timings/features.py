"""Encoding each kind of column, and deriving features from the edges."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd

import selfgraph as sg
from benchmarks.timings.harness import Trial, case
from selfgraph.features import FeatureSet

TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def encoding(data, name, graph, choice, beside, bare):
    def python():
        return FeatureSet.fit(graph, choice, "auto").transform(graph)

    untrained = f"--method dgi --dim 8 --set epochs=0 --set features={choice}"
    cli = f"embed {data.prepared(name, graph)} {untrained} -o out.npz"
    return Trial(data.count, "rows", python, cli, beside, bare)


def phrases(data, length, separator, vocabulary):
    return pd.DataFrame({"cell": data.phrases(length, separator, vocabulary)})


def times(data, form):
    return pd.DataFrame({"cell": data.dates(data.count).strftime(form)})


def dates(form):
    return (
        partial(times, form=form),
        "pandas, told the format",
        lambda frame: pd.to_datetime(frame["cell"], format=form),
    )


def numbers(change):
    return lambda data: pd.DataFrame(change(data.matrix(16))), "scikit-learn", scale


def scale(values):
    return StandardScaler().fit_transform(values)


def counts(data):
    return (data.matrix(64) > 1.7).astype(np.float32)


def tf_idf(frame):
    return TfidfVectorizer().fit_transform(frame["cell"])


COLUMNS = {
    "numbers": numbers(np.exp),
    "flags": numbers(lambda values: values > 0),
    "prices": (
        lambda data: data.nodes[["spend"]].map("${:,.2f}".format),
        "pandas",
        lambda frame: frame["spend"].str.replace("[$,]", "", regex=True).astype(float),
    ),
    "category": (lambda data: data.nodes[["town"]], "scikit-learn", OneHotEncoder().fit_transform),
    "iso dates": dates("%Y-%m-%d %H:%M:%S"),
    "local dates": dates("%d/%m/%Y %H:%M"),
    "named dates": dates("%b %d, %Y %I:%M %p"),
    "text": (lambda data: phrases(data, 12, " ", 9000), "scikit-learn", tf_idf),
    "tags": (lambda data: phrases(data, 4, "|", 500), "scikit-learn", tf_idf),
    "vectors": (
        lambda data: pd.DataFrame({"cell": list(data.matrix(32))}),
        "scikit-learn",
        lambda frame: scale(np.stack(frame["cell"])),
    ),
    "vectors as text": (
        lambda data: pd.DataFrame({"cell": map(str, data.matrix(8).tolist())}),
        "NumPy",
        lambda frame: np.loadtxt(frame["cell"].str.strip("[]"), delimiter=","),
    ),
    "sparse block": (
        lambda data: pd.DataFrame(counts(data)),
        "scikit-learn",
        lambda frame: normalize(sparse.csr_array(frame.to_numpy())),
    ),
    "dense matrix": (lambda data: data.matrix(64), "scikit-learn", scale),
    "sparse matrix": (lambda data: sparse.csr_array(counts(data)), "scikit-learn", normalize),
}


@case("encode", 50_000, {name: (name, *rest) for name, rest in COLUMNS.items()})
def column(variant, data):
    name, make, beside, bare = variant
    graph = sg.Graph(sparse.eye_array(data.count, k=1), values := make(data))
    return encoding(data, name.replace(" ", "-"), graph, "given", beside, partial(bare, values))


@case("encode edge columns", 30_000)
def edge_columns(data):
    edges = data.edges.assign(relation=data.words(len(data.edges), 12))
    graph = sg.read_graph(edges, edge_features=["weight", "relation"])
    bare = partial(OneHotEncoder().fit_transform, edges[["relation"]])
    return encoding(data, "relations", graph, "edges", "scikit-learn, not pooled", bare)


@case("encode with a text model", 500)
def text_model(data):
    from sentence_transformers import SentenceTransformer

    graph = sg.Graph(sparse.eye_array(data.count, k=1), table := phrases(data, 12, " ", 9000))
    python = partial(sg.DGI(dim=8, epochs=0, text_model=TEXT_MODEL).fit, graph)
    options = f"--method dgi --dim 8 --set epochs=0 --text-model {TEXT_MODEL}"
    cli = f"embed {data.prepared('prose', graph)} {options} -o out.npz"

    def bare():
        return SentenceTransformer(TEXT_MODEL, device="cpu").encode([*table["cell"]])

    return Trial(data.count, "rows", python, cli, "sentence-transformers", bare)


DERIVED = {
    "degrees": ("degrees", "Row sums", lambda edges: edges.sum(axis=1)),
    "roles": (
        "roles",
        "Two products",
        lambda edges: edges @ (edges @ np.ones((edges.shape[0], 32))),
    ),
    "structure": (
        "structure",
        "SVD of the edges",
        partial(randomized_svd, n_components=128, n_iter=2),
    ),
}


@case("derive", 20_000, DERIVED)
def derived(variant, data):
    choice, beside, bare = variant
    return encoding(data, "bare", data.bare, choice, beside, partial(bare, data.bare.adjacency))
