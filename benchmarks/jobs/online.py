"""New nodes through `online`, beside a transform of the whole graph.

    python benchmarks/online.py [agreement] [speed] [isolated] [--sets cora ...] [--method auto]

agreement  A model is fitted without some nodes, no two of which are linked. Each is then embedded
           alone, and compared with its row in a transform of the whole graph.
speed      The median time for one node, with a table of mixed columns on planted graphs of two
           sizes. It needs an idle machine.
isolated   A classifier is trained on the fitted nodes, and scored on others that have only their
           columns, beside one that is trained and scored on the columns alone.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import paired_cosine_distances
from sklearn.preprocessing import normalize

import selfgraph as sg
from selfgraph.methods import estimator_class

WILD = Path(os.environ["SELFGRAPH_DATA"]) / "wild"
SETS = ["cora", "citeseer", "pubmed", "amazon-photo", "facebook", "facebook-edges", "movielens"]


def load(name):
    if name == "movielens":
        return sg.read_graph(WILD / "movielens/ratings.csv", nodes=WILD / "movielens/movies.csv")
    if not name.startswith("facebook"):
        return sg.datasets.load(name)
    folder = WILD / "facebook"
    features = folder / "facebook.json" if name == "facebook" else None
    graph = sg.read_graph(folder / "facebook_edges.csv", features=features)
    labels = pd.read_csv(folder / "facebook_target.csv", index_col="id")["page_type"]
    return graph.replace(labels=labels[graph.ids].to_numpy())


def request(graph, row):
    """The arguments that describe a node of the graph as a new one."""
    edges, node_type = graph.adjacency[[row]], None
    if graph.index.types is not None:
        node_type = graph.node_types[row]
    features = graph.subgraph([row]).features_by_type.get(node_type)
    if isinstance(features, pd.DataFrame):
        features = features.to_dict("records")[0]
    neighbors = dict(zip(graph.ids[edges.indices].tolist(), edges.data.tolist(), strict=True))
    return {"neighbors": neighbors, "features": features, "node_type": node_type}


def compare(graph, method):
    """Cosines with the whole transform, ms for one node, and seconds for that transform."""
    drawn = np.random.default_rng(0).choice(graph.n_nodes, min(300, graph.n_nodes // 50), False)
    new = drawn[graph.adjacency[drawn][:, drawn].count_nonzero(axis=1) == 0]
    known = graph.subgraph(np.setdiff1d(np.arange(graph.n_nodes), new))
    model = estimator_class(method)(random_state=0).fit(known)
    start = time.perf_counter()
    whole = model.transform(graph)[new]
    seconds = time.perf_counter() - start
    vectors, times = timed(model.online(known), [request(graph, row) for row in new])
    return 1 - paired_cosine_distances(vectors, whole), np.median(times), seconds


def timed(online, requests):
    """Each one's vector, and its milliseconds."""
    vectors, times = [], []
    for arguments in requests:
        start = time.perf_counter()
        vectors.append(online.embed(**arguments))
        times.append(1e3 * (time.perf_counter() - start))
    return np.array(vectors), times


def agreement(options):
    print("| Set | Cosine ≥ 0.97 | Tenth percentile | One node, ms | Times as fast |")
    for name in options.sets:
        cosines, ms, seconds = compare(load(name), options.method)
        print(
            f"| {name} | {np.mean(cosines >= 0.97):.0%} | {np.quantile(cosines, 0.1):.3f} "
            f"| {ms:.2f} | {1e3 * seconds / ms:,.0f} |",
            flush=True,
        )


def speed(options):
    """The sizes take turns, as the machine's speed drifts."""
    served, times = {}, {}
    for size in (20_000, 200_000):
        graph = planted(size)
        online = estimator_class(options.method)(random_state=0).fit(graph).online(graph)
        rows = np.random.default_rng(0).choice(size, 1000, replace=False)
        served[size] = online, [request(graph, row) for row in rows]
    for start in range(0, 1000, 50):
        for size, (online, requests) in served.items():
            times.setdefault(size, []).extend(timed(online, requests[start : start + 50])[1])
    print("| Nodes | Median ms | 99th percentile |")
    for size, each in times.items():
        print(f"| {size:,} | {np.median(each):.2f} | {np.quantile(each, 0.99):.2f} |")


def planted(size):
    """Groups of 200 nodes, with two numbers, a category, tags, a text and a date."""
    random, groups = np.random.default_rng(0), np.arange(size) // 200
    sources = np.repeat(np.arange(size), 5)
    targets = np.where(
        random.random(5 * size) < 0.8,
        200 * groups[sources] + random.integers(200, size=5 * size),
        random.integers(size, size=5 * size),
    )
    words = (groups[:, None] % 100) * 40 + random.integers(80, size=(size, 8))
    table = {
        "age": (groups % 50 + 10 * random.random(size)).round(1),
        "spend": random.lognormal(size=size),
        "city": [f"city {n}" for n in (groups + random.integers(2, size=size)) % 40],
        "tags": [f"t{a}|t{b}" for a, b in words[:, :2] // 100],
        "bio": [" ".join(f"w{word}" for word in row) for row in words],
        "joined": (
            np.datetime64("2020-01-01") + random.integers(2000, size=size).astype("m8[D]")
        ).astype(str),
    }
    adjacency = sparse.coo_array((np.ones(5 * size), (sources, targets)), (size, size))
    return sg.Graph((adjacency > 0).tocsr(), pd.DataFrame(table))


def isolated(options):
    print("| Set | Vectors | Columns alone |")
    for name in options.sets:
        graph = load(name)
        if graph.features is None or graph.labels is None:
            continue
        scores = [isolated_scores(graph, options.method, seed) for seed in range(3)]
        print(f"| {name} | " + " | ".join(f"{each:.1f}" for each in np.mean(scores, 0)), "|")


def isolated_scores(graph, method, seed):
    order = np.random.default_rng(seed).permutation(graph.n_nodes)
    new, old = np.split(order, [graph.n_nodes // 5])
    known, train = graph.subgraph(old), slice(min(5000, len(old) // 2))
    model = estimator_class(method)(random_state=seed)
    fitted = model.fit_transform(known)
    vectors = model.online(known).embed_batch(features=graph.subgraph(new).features)
    columns = normalize(model.features_.transform(graph))

    def score(training, test):
        """The penalty is chosen on a fifth of the training rows."""
        labels, cut = known.labels[train], 4 * train.stop // 5
        models = [
            LogisticRegression(alpha=alpha, max_iter=300).fit(training[:cut], labels[:cut])
            for alpha in (0.1, 1, 10)
        ]
        best = max(models, key=lambda each: each.score(training[cut:], labels[cut:]))
        return 100 * best.score(test, graph.labels[new])

    return score(fitted[train], vectors), score(columns[old[train]], columns[new])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, speed, isolated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options)
