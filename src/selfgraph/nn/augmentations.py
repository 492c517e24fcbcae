"""Random changes to a graph. Each draws from the generator it is given, on that one's device."""

from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.graph import adjacency_of
from selfgraph.nn.parts import dropout, keep_mask
from selfgraph.parallel import collectives
from selfgraph.sparse import (
    Adjacency,
    DenseMatrix,
    NodeFeatures,
    Segments,
    SparseMatrix,
    at_least_float32,
)

_MAX_NEW_EDGES = 100_000_000


def random_order(count: int, generator: torch.Generator, patches: Tensor | None = None) -> Tensor:
    """A permutation. With `patches`, a row of indices each, it shuffles within each patch."""
    if patches is None:
        return torch.randperm(count, generator=generator, device=generator.device)
    draws = torch.rand(patches.shape, generator=generator, device=generator.device)
    moved = patches.gather(1, draws.argsort(1))
    return patches.new_empty(count).index_copy_(0, patches.ravel(), moved.ravel())


def mask_features(features: NodeFeatures, rate: float, generator: torch.Generator) -> NodeFeatures:
    """Zero each feature column with probability `rate`."""
    if not rate:
        return features
    keep = keep_mask([features.shape[1]], rate, generator)
    return features.masked(collectives.step_group().broadcast(keep))  # One mask for all ranks.


def drop_features(features: NodeFeatures, rate: float, generator: torch.Generator) -> NodeFeatures:
    """Dropout on each value of the features."""
    matrix = replace(features.matrix, values=dropout(features.matrix.values, rate, generator))
    return NodeFeatures(matrix, features.gather, features.column_mask)


def add_noise(features: NodeFeatures, scale: float, generator: torch.Generator) -> NodeFeatures:
    """Add Gaussian noise whose deviation is `scale` times the features' root mean square."""
    values = features.to_dense()
    noise = torch.empty(values.shape, dtype=torch.float32, device=generator.device)
    noise.normal_(generator=generator)
    noise *= scale * at_least_float32(values).square().mean().sqrt()
    return NodeFeatures(DenseMatrix(values + noise.to(values.dtype)))


def drop_edges(adjacency: Adjacency, rate: float, generator: torch.Generator) -> Adjacency:
    """Drop each direction of each edge with probability `rate`."""
    return adjacency.keep_edges(keep_mask([adjacency.weights.cost], rate, generator), 1 - rate)


def add_edges(
    adjacency: Adjacency, graphs: Segments, rate: float, generator: torch.Generator
) -> Adjacency:
    """Give each graph random new edges, on average `rate` times as many as it has."""
    degrees = adjacency.weights.pattern.offsets.diff()[:, None] - 1.0
    expected = rate * graphs.mean(degrees)[graphs.owners, 0]
    return _toggle(adjacency, graphs, expected, generator, remove=False)


def flip_edges(
    adjacency: Adjacency, graphs: Segments, rate: float | None, generator: torch.Generator
) -> Adjacency:
    """Flip each pair of a graph's nodes with probability `rate`, or about one over their number."""
    sizes = graphs.sizes[graphs.owners].double()
    # Poisson draws at this intensity hit each pair, once or more, with probability `rate`.
    expected = torch.ones_like(sizes) if rate is None else -float(np.log1p(-rate)) * sizes
    return _toggle(adjacency, graphs, expected, generator, remove=True)


def _toggle(
    adjacency: Adjacency,
    graphs: Segments,
    expected: Tensor,
    generator: torch.Generator,
    remove: bool,
) -> Adjacency:
    """Link each node to about `expected` others of its graph, or unlink those that were linked."""
    weights, device = adjacency.weights, generator.device
    if expected.sum() > _MAX_NEW_EDGES:
        raise InputError(f"That rate would add over {_MAX_NEW_EDGES:,} edges a step: lower it.")
    counts = torch.poisson(expected / (2 if weights.symmetric else 1), generator)
    rows = torch.repeat_interleave(counts.long())
    owners = graphs.owners[rows]
    draws = torch.rand(len(rows), generator=generator, device=device, dtype=torch.float64)
    columns = graphs.starts[owners] + (draws * graphs.sizes[owners]).long()
    ends = torch.stack([rows, columns])[:, rows != columns].cpu().numpy()
    chosen = adjacency_of(ends[0], ends[1], weights.shape[0])
    chosen = chosen + chosen.T if weights.symmetric else chosen
    old = weights.to_scipy()
    # A new edge weighs what its ends' edges do on average, which is the weight of their self-loops.
    new = sparse.coo_array(chosen > old.astype(bool), dtype=old.dtype)
    new.data = (old.diagonal()[new.row] + old.diagonal()[new.col]) / 2
    result = sparse.csr_array((old - old.multiply(chosen) if remove else old) + new)
    changed = SparseMatrix.from_scipy(
        result, weights.values.dtype, device, symmetric=weights.symmetric
    )
    return Adjacency(changed, adjacency.dtype)
