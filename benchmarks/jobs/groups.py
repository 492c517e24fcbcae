"""How well `cluster` finds classes, beside Louvain; and its time for a million vectors.

It needs SELFGRAPH_DATA with the `wild` sets.
`--cache` keeps the default model's vectors, so empty it when the model changes.
"""

import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.data import tasks

SEEDS = range(3)
SETS = ["cora", "citeseer", "photo", "facebook", "email-eu-core"]


def vectors_of(name, graph, cache):
    path = cache and cache / f"{name}.npy"
    if path and path.exists():
        return np.load(path)
    vectors = np.asarray(sg.Embedder(random_state=0).fit_transform(graph))
    if path:
        cache.mkdir(parents=True, exist_ok=True)
        np.save(path, vectors)
    return vectors


def louvain(graph, seed):
    network = nx.from_scipy_sparse_array(graph.undirected().adjacency)
    groups = np.zeros(graph.n_nodes, int)
    for group, nodes in enumerate(nx.community.louvain_communities(network, seed=seed)):
        groups[[*nodes]] = group
    return groups


def scores(name, cache):
    """The number of classes; and for each way, the mean NMI and the mean number of groups."""
    graph, labels, _ = tasks.GRAPHS[name]()
    vectors, known = vectors_of(name, graph, cache), pd.notna(labels) & (labels != -1)
    ways = [
        lambda seed: louvain(graph, seed),
        lambda seed: sg.cluster(vectors, graph, random_state=seed)["cluster"].to_numpy(),
        lambda seed: sg.cluster(vectors, random_state=seed)["cluster"].to_numpy(),
    ]

    def score(groups):
        return 100 * normalized_mutual_info_score(labels[known], groups[known]), groups.max() + 1

    found = np.mean([[score(way(seed)) for way in ways] for seed in SEEDS], axis=0)
    return len(pd.unique(labels[known])), found


def quality(cache):
    header("Graph", "Classes", "Louvain", "With the graph", "Vectors alone")
    figures = []
    for name in SETS:
        classes, found = scores(name, cache)
        row(title(name), classes, *(f"{nmi:.1f} ({count:.0f})" for nmi, count in found))
        figures.append(found[:, 0])
    row("Mean", "", *(f"{nmi:.1f}" for nmi in np.mean(figures, axis=0)))


def million(count=1_000_000, width=256, classes=50):
    """Noisy classes of unequal sizes, with ten edges a node, of which 70% stay in their class."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, classes + 1)
    labels = np.sort(random.choice(classes, count, p=shares / shares.sum()))
    vectors = random.standard_normal((count, width), np.float32)
    sizes = np.bincount(labels)
    for own in np.split(vectors, sizes.cumsum()[:-1]):
        own += 0.6 * random.standard_normal(width, np.float32)
    sources = random.integers(count, size=10 * count)
    inside = (sizes.cumsum() - sizes)[labels[sources]] + random.integers(sizes[labels[sources]])
    targets = np.where(random.random(len(sources)) < 0.7, inside, random.permutation(sources))
    order = random.permutation(count)  # So that neighbours do not lie together in memory.
    vectors[order], labels[order] = vectors.copy(), labels.copy()
    graph = sg.Graph(sg.graph.adjacency_of(order[sources], order[targets], count), labels=labels)
    header("A million vectors", "Seconds", "CPU seconds", "Groups", "NMI")
    for name, given in {"Alone": None, "With ten million edges": graph}.items():
        start, cpu = time.perf_counter(), time.process_time()
        groups = sg.cluster(vectors, given)["cluster"]
        seconds = time.perf_counter() - start, time.process_time() - cpu
        nmi = 100 * normalized_mutual_info_score(labels, groups)
        row(name, *(f"{each:.0f}" for each in seconds), groups.nunique(), f"{nmi:.1f}")


def main():
    options = parse(__doc__, parts=["nmi", "million"], cache=Path)
    for part in options.parts:
        million() if part == "million" else quality(options.cache)
