"""Six monthly refits of a growing graph: does the first month's classifier still work?

Facebook grows from 70% of its pages to all, in a random order. CollegeMsg grows from 70% of its
messages to all, by their time. It has no labels, so its classes are the Louvain communities of the
last month, or in `collegemsg-first` of the first. Half of the nodes have labels to train on, and
the others are scored. A fresh classifier has the first month's labels, or the new nodes' too.
It needs an idle machine.
"""

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import selfgraph as sg
from benchmarks.common import header, parse, row, timed, title
from benchmarks.data import tasks
from selfgraph.methods import estimator_class

SHARES = np.linspace(0.7, 1, 7)
SHOWN = 1, 6  # Months.


def facebook(seed, features=True):
    """Each month's graph, and the labels by id."""
    graph, labels = tasks.facebook_without_table(words=features)
    order = np.random.default_rng(seed).permutation(graph.n_nodes)
    return [graph.subgraph(np.sort(order[: round(s * len(order))])) for s in SHARES], labels


def collegemsg(seed, month=-1):
    pairs = tasks.collegemsg().sort_values("time")[["source", "target"]]
    so_far = [pairs[: round(share * len(pairs))] for share in SHARES]
    groups = nx.community.louvain_communities(nx.from_pandas_edgelist(so_far[month]), seed=seed)
    labels = pd.Series({node: number for number, group in enumerate(groups) for node in group})
    return [*map(sg.read_graph, so_far)], labels


SETS = {
    "facebook": facebook,
    "facebook-edges": lambda seed: facebook(seed, features=False),
    "collegemsg": collegemsg,
    "collegemsg-first": lambda seed: collegemsg(seed, month=0),
}


def timed_fit(method, graph, seed, **options):
    model = estimator_class(method)(random_state=seed)
    return model, *timed(model.fit_transform, graph, **options)


def months(name, method, seed):
    """The figures of each month that is shown."""
    graphs, labels = SETS[name](seed)
    labelled = pd.Series(np.random.default_rng(seed).random(len(labels)) < 0.5, labels.index)

    at_first = labelled & labelled.index.isin(graphs[0].ids)

    def trained(graph, vectors, labelled=at_first):
        rows = labelled.reindex(graph.ids, fill_value=False).to_numpy()
        classifier = make_pipeline(StandardScaler(), LogisticRegression(alpha=100, max_iter=300))
        return classifier.fit(vectors[rows], labels[graph.ids[rows]])

    def score(classifier, graph, vectors):
        rows = (~labelled).reindex(graph.ids, fill_value=False).to_numpy()
        return 100 * classifier.score(vectors[rows], labels[graph.ids[rows]])

    first, vectors, _ = timed_fit(method, graphs[0], seed)
    stored, model = trained(graphs[0], vectors), first
    for month, graph in enumerate(graphs[1:], 1):
        model, vectors, seconds = timed_fit(method, graph, seed + month, previous=model)
        if month in SHOWN:
            _, fresh, fresh_seconds = timed_fit(method, graph, seed + month)
            yield (
                score(stored, graph, vectors),
                score(trained(graph, vectors), graph, vectors),
                score(trained(graph, vectors, labelled), graph, vectors),
                score(stored, graph, first.transform(graph)),
                score(stored, graph, fresh),
                seconds,
                fresh_seconds,
            )


def main():
    options = parse(__doc__, parts=SETS, method="auto", seeds=3)
    scores = "Stored", "Fresh", "Fresh, new labels", "Stored, on `apply`", "Stored, on a new fit"
    header("Graph", "Refits", *scores, "Refit s", "Fit s")
    for name in options.parts:
        runs = [[*months(name, options.method, seed)] for seed in range(options.seeds)]
        for month, means in zip(SHOWN, np.mean(runs, axis=0), strict=True):
            seconds = (f"{each:.1f}" for each in means[-2:])
            row(title(name) if month == 1 else "", month, *means[:-2], *seconds)
