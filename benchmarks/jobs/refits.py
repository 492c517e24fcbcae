"""Six monthly refits of a growing graph: does the first month's classifier still work?

    python benchmarks/refits.py [SET ...] [--method auto] [--seeds 3]

Facebook grows from 70% of its pages to all, in a random order. CollegeMsg grows from 70% of its
messages to all, by their time. It has no labels, so its classes are the Louvain communities of the
last month, or in `collegemsg-first` of the first. Half of the nodes have labels to train on, and
the others are scored. A fresh classifier has the first month's labels, or the new nodes' too.
It needs an idle machine.
"""

import argparse
import os
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import selfgraph as sg
from selfgraph.methods import estimator_class

SHARES = np.linspace(0.7, 1, 7)
WILD = Path(os.environ["SELFGRAPH_DATA"]) / "wild"


def facebook(seed, features=True):
    """Each month's graph, and the labels by id."""
    folder = WILD / "facebook"
    graph = sg.read_graph(
        folder / "facebook_edges.csv", features=folder / "facebook.json" if features else None
    )
    labels = pd.read_csv(folder / "facebook_target.csv", index_col="id")["page_type"]
    order = np.random.default_rng(seed).permutation(graph.n_nodes)
    return [graph.subgraph(np.sort(order[: round(s * len(order))])) for s in SHARES], labels


def collegemsg(seed, month=-1):
    messages = pd.read_csv(WILD / "collegemsg/CollegeMsg.txt", sep=" ", names=["a", "b", "time"])
    pairs = messages.sort_values("time")[["a", "b"]].set_axis(["source", "target"], axis=1)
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
    model, start = estimator_class(method)(random_state=seed), time.perf_counter()
    return model, model.fit_transform(graph, **options), time.perf_counter() - start


def months(name, method, seed):
    """A row for each refit."""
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
        _, fresh, fresh_seconds = timed_fit(method, graph, seed + month)
        yield {
            "month": month,
            "stored": score(stored, graph, vectors),
            "fresh": score(trained(graph, vectors), graph, vectors),
            "fresh, new labels": score(trained(graph, vectors, labelled), graph, vectors),
            "stored, on apply": score(stored, graph, first.transform(graph)),
            "stored, on a new fit": score(stored, graph, fresh),
            "fresh, on a new fit": score(trained(graph, fresh), graph, fresh),
            "refit s": seconds,
            "fit s": fresh_seconds,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.sets:
        rows = [row for seed in range(options.seeds) for row in months(name, options.method, seed)]
        print(name, pd.DataFrame(rows).groupby("month").mean().round(2).to_string(), sep="\n")
