"""How far each side's PageRank is from the exact one, on the graphs of the speed benchmark."""

import warnings

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, eigsh
from torch_geometric.nn import APPNP

import selfgraph as sg
from benchmarks.common import header, parse, row, title
from benchmarks.peers import pyg
from selfgraph import nn

ALPHA = 0.2


def errors(apply, exact, features):
    """The operator norm of the difference, and the relative error on projected features."""

    def difference(vector):
        column = torch.tensor(vector).reshape(-1, 1)
        return (apply(column) - exact @ column).numpy()

    size = len(features)
    operator = LinearOperator((size, size), difference, dtype=np.float64)
    norm = abs(eigsh(operator, k=1, tol=1e-3, return_eigenvectors=False)[0])
    truth = exact @ features
    return norm, (apply(features) - truth).norm() / truth.norm()


def compare(name):
    graph = sg.datasets.load(name)
    adjacency = nn.Adjacency.from_graph(graph, torch.float64)
    exact, ours = nn.ppr(adjacency, ALPHA, tolerance=1e-10), nn.ppr(adjacency, ALPHA)
    appnp = APPNP(pyg.APPNP_STEPS, ALPHA, cached=True)
    edges = torch.tensor(np.array(graph.adjacency.nonzero())).long()
    weights = np.random.default_rng(0).normal(size=(graph.features.shape[1], 64))
    features = torch.tensor(graph.features @ weights)
    theirs = errors(lambda x: appnp(x, edges), exact, features)
    rounded = nn.ppr(nn.Adjacency.from_graph(graph, torch.bfloat16), ALPHA) @ features
    rounding = (rounded - exact @ features).norm() / (exact @ features).norm()
    figures = *theirs, *errors(ours.multiply, exact, features), rounding
    row(title(name), *(f"{each:.4f}" for each in figures))


def main():
    parse(__doc__)
    warnings.simplefilter("ignore")
    header("Set", "APPNP: norm", "on features", "Ours: norm", "on features", "in bfloat16")
    for name in ("cora", "pubmed", "photo"):
        compare(name)
