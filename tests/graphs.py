"""Graphs with known answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize

import selfgraph as sg
from selfgraph.features.columns import TableEncoder
from selfgraph.graph import EdgeList
from selfgraph.parallel import Context, current_group
from selfgraph.schema import Table, TableSchema
from selfgraph.schema.column_types import infer_types
from selfgraph.sparse import BlockStore
from selfgraph.training import EncodedGraph


def from_edges(size, edges, features=None, weights=None, **options):
    rows, columns = np.array(edges, dtype=int).reshape(-1, 2).T
    weights = np.ones(len(rows)) if weights is None else weights
    return sg.Graph(sparse.coo_array((weights, (rows, columns)), (size, size)), features, **options)


def pairs(graph):
    """Its edges as pairs of ids. Those of an undirected edge are sorted."""
    ends = graph.ids[np.transpose(graph.adjacency.nonzero())].tolist()
    return {tuple(pair if graph.directed else sorted(pair)) for pair in ends}


def with_edge_columns(graph, sources, targets, frame):
    """The graph with columns on these of its edges."""
    types = infer_types(Table("The edges", frame), list(frame), chosen=frame)
    schema = replace(graph.schema, edges=[TableSchema(columns=types)])
    return graph.replace(edges=EdgeList(sources, targets, features=frame), schema=schema)


def fitted_table(frame, scaling="auto"):
    """The encoder of a frame's columns, with the types that inference gives them."""
    types = infer_types(Table("The frame", frame), list(frame))
    return TableEncoder.fit(frame, types, scaling)


def random_graph(size=30, width=6, *, weighted=False, directed=False, density=1.0, seed=0):
    """The last node is isolated."""
    random = np.random.default_rng(seed)
    adjacency = (random.random((size, size)) < 3 / size) * 1.0
    adjacency[-1] = adjacency[:, -1] = 0
    if weighted:
        adjacency *= random.uniform(0.1, 9, adjacency.shape)
    features = random.normal(size=(size, width)) * (random.random((size, width)) < density)
    return sg.Graph(adjacency, features, directed=directed)


def planted(size=600, classes=4, width=300, seed=0, signed=False):
    """Communities, each with a faint mark in features that are otherwise noise.

    A `signed` mark is stronger, but each node's has a random sign, so averaging cannot find it.
    """
    random = np.random.default_rng(seed)
    labels = np.arange(size) % classes
    chance = np.where(labels[:, None] == labels, 24 / size, 1.5 / size)
    adjacency = np.triu(random.random((size, size)) < chance, 1)
    marks = np.random.default_rng(99).normal(size=(classes, width))
    strength = random.choice([-0.6, 0.6], (size, 1)) if signed else 0.12
    features = strength * marks[labels] + random.normal(size=(size, width))
    return sg.Graph(adjacency, features, labels=labels)


def encoded(data, budget=2**33, **options):
    """The data with its features unscaled, as training and inference take it."""
    graph, context = sg.Graph.of(data), Context(torch.device("cpu"), budget, current_group())
    store = BlockStore(graph.n_nodes, context, **options)
    return EncodedGraph(graph, graph.features.astype(np.float32), False, store)


def logistic(cost, **options):
    return LogisticRegression(alpha=1 / cost, **options)


def accuracy(vectors, labels):
    return cross_val_score(logistic(100, max_iter=500), normalize(vectors), labels).mean()


def molecules(count=12, seed=0):
    """Small graphs of several sizes, among them a lone node and a pair."""
    sizes = [1, 2, *np.random.default_rng(seed).integers(4, 12, count - 2)]
    return [random_graph(size, width=3, seed=seed + index) for index, size in enumerate(sizes)]


def rings_and_trees(count=60):
    """Graphs that their shape alone tells apart, and their labels."""
    random, graphs = np.random.default_rng(0), []
    for index in range(count):
        nodes = np.arange(1, random.integers(10, 20))
        parents = random.integers(nodes) if index % 2 else nodes - 1
        graphs.append(from_edges(len(nodes) + 1, np.column_stack([nodes, parents])))
    return graphs, np.arange(count) % 2


def purchases(n_users=150, n_items=120, each=8, groups=4, seed=0):
    """A table in which user u buys only items i with i % groups == u % groups."""
    random = np.random.default_rng(seed)
    rows = [
        (user, user % groups + groups * place)
        for user in range(n_users)
        for place in random.choice(n_items // groups, each, replace=False)
    ]
    return pd.DataFrame(rows, columns=["user_id", "item_id"])


def numbers(ids):
    """The numbers in ids such as `user:7`."""
    return np.array([int(str(each).rpartition(":")[2]) for each in ids])
