"""The graphs, labels and splits on which the default model is judged."""

import numpy as np
import pandas as pd
from scipy import sparse

import selfgraph as sg
from benchmarks.common import wild
from selfgraph.evaluation import Split


def with_random_splits(graph, labels):
    return graph, labels, lambda seed: Split.random(graph.n_nodes, seed)


def published(name, features=True):
    graph = sg.datasets.load(name)
    if features:
        return graph, graph.labels, graph.split
    return with_random_splits(sg.Graph(graph.adjacency), graph.labels)


def heterophilous(name):
    with np.load(wild(f"heterophilous/{name}.npz")) as arrays:
        labels, edges = arrays["node_labels"], arrays["edges"]
        masks = [arrays[f"{part}_masks"] for part in ("train", "val", "test")]
        graph = sg.Graph(sg.graph.adjacency_of(*edges.T, len(labels)), arrays["node_features"])
    return graph, labels, lambda seed: Split(*(mask[seed].nonzero()[0] for mask in masks))


def tables(edges, nodes, label, **options):
    graph = sg.read_graph(wild(edges), wild(nodes), label=label, **options)
    return with_random_splits(graph, graph.labels)


def facebook(**options):
    """The pages, with their table."""
    files = wild("facebook/facebook_edges.csv"), wild("facebook/facebook_target.csv")
    return sg.read_graph(*files, label="page_type", **options)


def facebook_without_table(words):
    """The pages, with their prepared words or no features; and their labels by id."""
    features = wild("facebook/facebook.json") if words else None
    graph = sg.read_graph(wild("facebook/facebook_edges.csv"), features=features)
    return graph, pd.read_csv(wild("facebook/facebook_target.csv"), index_col="id")["page_type"]


def collegemsg():
    names = ["source", "target", "time"]
    return pd.read_csv(wild("collegemsg/CollegeMsg.txt"), sep=" ", names=names)


def blogcatalog():
    graph = sg.read_graph(wild("blogcatalog/blogcatalog.mat"), label="group")
    return with_random_splits(graph, graph.labels.astype(int))


def arxiv():
    graph = sg.read_graph(wild("arxiv-no-features/adj_full.npz"), directed=False)
    labels = pd.read_csv(wild("arxiv-no-features/node-label.csv.gz"), header=None)[0]
    return with_random_splits(graph, labels.to_numpy())


def typed(name, others, features=False):
    """Papers, and the types that they link to. The split is HeCo's, with 20 labels a class."""
    folder, names = wild(name), ["source", "target"]
    edges = {
        ("paper", f"has {other}", other): pd.read_csv(
            folder / f"p{other[0]}.txt", sep=r"\s+", names=names
        )
        for other in others
    }
    words = {"paper": sparse.load_npz(folder / "p_feat.npz")} if features else None
    graph, known = sg.read_graph(edges, features=words), np.load(folder / "labels.npy")
    papers = graph.index.align([f"paper:{row}" for row in range(len(known))])
    split = Split(*(np.load(folder / f"{part}_20.npy") for part in ("train", "val", "test")))
    return graph, papers, known, split


def movielens(seed, with_movies):
    """The graph of four fifths of the ratings, and the hidden and the known ones as rows of it."""
    ratings = pd.read_csv(wild("movielens/ratings.csv"))[["userId", "movieId"]]
    hidden = np.random.default_rng(seed).random(len(ratings)) < 0.2
    movies = pd.read_csv(wild("movielens/movies.csv"))
    nodes = {"movie": movies[movies["movieId"].isin(ratings["movieId"][~hidden])]}
    graph = sg.read_graph(
        {("user", "rated", "movie"): ratings[~hidden]}, nodes=nodes if with_movies else None
    )
    ends = [
        graph.index.align(f"{end}:" + ratings[f"{end}Id"].astype(str)) for end in ("user", "movie")
    ]
    return graph, np.array(ends)[:, hidden], np.array(ends)[:, ~hidden]


SIX = ["cora", "citeseer", "pubmed", "photo", "computers", "cs"]
WITH_FEATURES = {
    **{name: lambda name=name: published(name) for name in [*SIX, "physics"]},
    "facebook": lambda: tables(
        "facebook/facebook_edges.csv",
        "facebook/facebook_target.csv",
        "page_type",
        features=wild("facebook/facebook.json"),
        drop="page_name",
    ),
    "actor": lambda: heterophilous("actor"),
    "squirrel": lambda: heterophilous("squirrel_filtered"),
}
WITHOUT_FEATURES = {
    "email-eu-core": lambda: tables(
        "email-eu-core/email-Eu-core.txt",
        "email-eu-core/email-Eu-core-department-labels.txt",
        "label",
    ),
    "usa-airports": lambda: tables(
        "usa-airports/usa-airports.edgelist", "usa-airports/labels-usa-airports.txt", "label"
    ),
    "cora's edges": lambda: published("cora", features=False),
    "blogcatalog": blogcatalog,
    "github": lambda: tables("github/git_edges.csv", "github/git_target.csv", "ml_target"),
    "arxiv": arxiv,
}
GRAPHS = WITH_FEATURES | WITHOUT_FEATURES
TYPED = {
    "acm": lambda: typed("acm", ["author", "subject"], features=True),
    "aminer": lambda: typed("aminer", ["author", "reference"]),
}


def molecules(file, label):
    """The graphs, their labels, a scaffold split, and 2,048-bit Morgan fingerprints of radius 2.

    The split is DeepChem's: 80/10/10, with the commonest scaffolds in training. Rows that RDKit
    does not accept as they are have no fingerprint, and are left out of both sides.
    """
    from rdkit import Chem, RDLogger
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    RDLogger.DisableLog("rdApp.*")
    table = pd.read_csv(wild(f"molecules/{file}.csv"))[["smiles", label]]
    parsed = table["smiles"].map(Chem.MolFromSmiles).dropna()
    table = table.loc[parsed.index].reset_index(drop=True)
    scaffolds = table.groupby([MurckoScaffoldSmiles(mol=each) for each in parsed]).indices.values()
    train, validation, test = parts = [], [], []
    for rows in sorted(scaffolds, key=lambda rows: (len(rows), rows[0]), reverse=True):
        if len(train) + len(rows) <= 0.8 * len(table):
            train.extend(rows)
        elif len(train) + len(validation) + len(rows) <= 0.9 * len(table):
            validation.extend(rows)
        else:
            test.extend(rows)
    morgan = GetMorganGenerator(radius=2, fpSize=2048).GetFingerprintAsNumPy
    graphs, split = sg.read_graphs(table, label=label), Split(*map(np.array, parts))
    return graphs, graphs.labels, split, np.array([morgan(each) for each in parsed], np.float32)
