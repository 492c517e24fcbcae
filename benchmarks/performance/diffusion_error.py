"""How far each side's PageRank is from the exact one, on the graphs of the speed benchmark.

python benchmarks/diffusion_error.py
"""

import warnings

import numpy as np
import peer
import torch
from scipy.sparse.linalg import LinearOperator, eigsh
from torch_geometric.nn import APPNP

import selfgraph as sg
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
    return f"{norm:.4f} | {(apply(features) - truth).norm() / truth.norm():.4f}"


def compare(name):
    graph = sg.datasets.load(name)
    adjacency = nn.Adjacency.from_graph(graph, torch.float64)
    exact, ours = nn.ppr(adjacency, ALPHA, tolerance=1e-10), nn.ppr(adjacency, ALPHA)
    appnp = APPNP(peer.APPNP_STEPS, ALPHA, cached=True)
    edges = torch.tensor(np.array(graph.adjacency.nonzero())).long()
    weights = np.random.default_rng(0).normal(size=(graph.features.shape[1], 64))
    features = torch.tensor(graph.features @ weights)
    theirs = errors(lambda x: appnp(x, edges), exact, features)
    rounded = nn.ppr(nn.Adjacency.from_graph(graph, torch.bfloat16), ALPHA) @ features
    rounding = (rounded - exact @ features).norm() / (exact @ features).norm()
    print(f"| {name} | {theirs} | {errors(ours.multiply, exact, features)} | {rounding:.4f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Set | APPNP: norm | on features | selfgraph: norm | on features | in bf16 |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in ("cora", "pubmed", "photo"):
        compare(name)
