"""Random changes to a graph. Each draws from the generator it is given, on that one's device."""

import torch
from torch import Tensor

from selfgraph.sparse import Adjacency, FeatureMatrix, Operator, Permutation


def row_shuffle(count: int, generator: torch.Generator) -> Operator:
    """An operator that gives each of `count` nodes a random node's row."""
    return Permutation(torch.randperm(count, generator=generator, device=generator.device))


def mask_features(features: FeatureMatrix, rate: float, generator: torch.Generator) -> Operator:
    """Zero each feature column with probability `rate`."""
    if rate == 0:
        return features
    return features.keep_columns(_survivors(features.shape[1], rate, generator))


def drop_edges(adjacency: Adjacency, rate: float, generator: torch.Generator) -> Adjacency:
    """Drop each direction of each edge with probability `rate`."""
    return adjacency.keep_edges(_survivors(len(adjacency.weights.values), rate, generator))


def _survivors(count: int, rate: float, generator: torch.Generator) -> Tensor:
    return torch.rand(count, generator=generator, device=generator.device) >= rate
