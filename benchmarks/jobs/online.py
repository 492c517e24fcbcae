"""New nodes through `online`, beside a transform of the whole graph.

agreement  A model is fitted without some nodes, no two of which are linked. Each is then embedded
           alone, and compared with its row in a transform of the whole graph.
speed      The median time for one node, with a table of mixed columns on planted graphs of two
           sizes. It needs an idle machine.
isolated   A classifier is trained on the fitted nodes, and scored on others that have only their
           columns, beside one that is trained and scored on the columns alone.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import paired_cosine_distances
from sklearn.preprocessing import normalize

import selfgraph as sg
from benchmarks.common import header, parse, row, timed, title, wild
from benchmarks.data import tasks
from selfgraph.methods import estimator_class

SETS = ["cora", "citeseer", "pubmed", "amazon-photo", "facebook", "facebook-edges", "movielens"]


def load(name):
    if name == "movielens":
        return sg.read_graph(wild("movielens/ratings.csv"), nodes=wild("movielens/movies.csv"))
    if not name.startswith("facebook"):
        return sg.datasets.load(name)
    graph, labels = tasks.facebook_without_table(words=name == "facebook")
    return graph.replace(labels=labels[graph.ids].to_numpy())


def request(graph, node):
    """The arguments that describe a node of the graph as a new one."""
    edges, node_type = graph.adjacency[[node]], None
    if graph.index.types is not None:
        node_type = graph.node_types[node]
    features = graph.subgraph([node]).features_by_type.get(node_type)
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
    whole, seconds = timed(model.transform, graph)
    vectors, times = one_by_one(model.online(known), [request(graph, node) for node in new])
    return 1 - paired_cosine_distances(vectors, whole[new]), np.median(times), seconds


def one_by_one(online, requests):
    """Each one's vector, and its milliseconds."""
    vectors, seconds = zip(*(timed(online.embed, **each) for each in requests), strict=True)
    return np.array(vectors), 1e3 * np.array(seconds)


def agreement(options):
    header("Graph", "Cosine of 0.97 or more", "Median ms", "Times as fast as `transform`")
    for name in options.sets:
        cosines, ms, seconds = compare(load(name), options.method)
        row(title(name), f"{np.mean(cosines >= 0.97):.0%}", ms, f"{1e3 * seconds / ms:,.0f}")


def speed(options):
    """The sizes take turns, as the machine's speed drifts."""
    served, times = {}, {}
    for size in (20_000, 200_000):
        graph = planted(size)
        online = estimator_class(options.method)(random_state=0).fit(graph).online(graph)
        rows = np.random.default_rng(0).choice(size, 1000, replace=False)
        served[size] = online, [request(graph, node) for node in rows]
    for start in range(0, 1000, 50):
        for size, (online, requests) in served.items():
            times.setdefault(size, []).extend(one_by_one(online, requests[start : start + 50])[1])
    header("Nodes", "Median ms", "99th percentile", left=0)
    for size, each in times.items():
        row(f"{size:,}", np.median(each), np.quantile(each, 0.99))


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
        "bio": [" ".join(f"w{word}" for word in own) for own in words],
        "joined": (
            np.datetime64("2020-01-01") + random.integers(2000, size=size).astype("m8[D]")
        ).astype(str),
    }
    adjacency = sparse.coo_array((np.ones(5 * size), (sources, targets)), (size, size))
    return sg.Graph((adjacency > 0).tocsr(), pd.DataFrame(table))


def isolated(options):
    header("Graph", "Without edges", "Columns alone")
    for name in options.sets:
        graph = load(name)
        if graph.features is None or graph.labels is None:
            continue
        scores = [isolated_scores(graph, options.method, seed) for seed in range(3)]
        row(title(name), *(f"{each:.1f}" for each in np.mean(scores, 0)))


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


def main():
    parts = {part.__name__: part for part in (agreement, speed, isolated)}
    options = parse(__doc__, parts=parts, sets=SETS, method="auto")
    for name in options.parts:
        parts[name](options)
