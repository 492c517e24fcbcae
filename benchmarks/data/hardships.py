"""Versions of a graph as users have it: with irrelevant columns, gaps, stray parts or new nodes.

Each keeps the graph's own nodes first and in order, unless it says otherwise.
"""

import numpy as np
import pandas as pd
from scipy import sparse

import selfgraph as sg


def with_features(graph, features):
    return sg.Graph(graph.adjacency, features, ids=graph.ids, directed=graph.directed)


def with_noise(graph, seed, width):
    return with_features(graph, np.random.default_rng(seed).normal(size=(graph.n_nodes, width)))


def with_irrelevant_table(graph, seed):
    random, size = np.random.default_rng(seed), graph.n_nodes
    age = random.integers(18, 80, size)
    words = random.zipf(1.3, (size, 8)) % 2000
    table = {
        "age": age,
        "income": np.where(random.random(size) < 0.1, np.nan, age * random.lognormal(6, 1, size)),
        "plan": random.choice(["free", "plus", "team"], size, p=[0.7, 0.2, 0.1]),
        "city": [f"city {code}" for code in random.zipf(1.5, size) % 50],
        "verified": random.random(size) < 0.3,
        "joined": np.datetime64("2015-01-01") + random.integers(3000, size=size).astype("m8[D]"),
        "about": [" ".join(f"word{code}" for code in row) for row in words],
    }
    return with_features(graph, pd.DataFrame(table))


def partly_described(graph, seed, share):
    kept = np.random.default_rng(seed).random(graph.n_nodes) < share
    return with_features(graph, sparse.diags_array(kept * 1.0) @ graph.features)


def with_small_components(graph, seed, largest):
    """As many nodes again, in connected parts of 2 to `largest` nodes."""
    random, parts = np.random.default_rng(seed), []
    while sum(map(len, parts)) < graph.n_nodes:
        size = random.integers(2, largest + 1)
        parts.append(np.eye(size, k=1) + np.triu(random.random((size, size)) < 0.3, 2))
    return sg.Graph(sparse.block_diag([graph.adjacency, *parts]), directed=graph.directed)


def before_and_after(graph, seed):
    """The graph without a twentieth of its nodes, and all of it shuffled; each with its rows."""
    random, named = np.random.default_rng(seed), [f"node {row}" for row in range(graph.n_nodes)]
    graph = sg.Graph(graph.adjacency, graph.features, ids=named, directed=graph.directed)
    earlier = np.sort(random.permutation(graph.n_nodes)[: round(graph.n_nodes / 1.05)])
    later = random.permutation(graph.n_nodes)
    return (graph.subgraph(earlier), earlier), (graph.subgraph(later), later)
