"""Random changes to a graph. Each draws from the generator it is given, on that one's device."""

import torch
from torch import Tensor

from selfgraph.sparse import Adjacency, NodeFeatures


def shuffle_features(
    features: NodeFeatures, generator: torch.Generator
) -> tuple[NodeFeatures, NodeFeatures]:
    """The features, and their corruption in which each node has a random node's row."""
    order = torch.randperm(features.shape[0], generator=generator, device=generator.device)
    return features.with_shuffled(order)


def mask_features(features: NodeFeatures, rate: float, generator: torch.Generator) -> NodeFeatures:
    """Zero each feature column with probability `rate`."""
    return features.masked(_survivors(features.shape[1], rate, generator)) if rate else features


def drop_edges(adjacency: Adjacency, rate: float, generator: torch.Generator) -> Adjacency:
    """Drop each direction of each edge with probability `rate`."""
    return adjacency.keep_edges(_survivors(len(adjacency.weights.values), rate, generator))


def _survivors(count: int, rate: float, generator: torch.Generator) -> Tensor:
    return torch.rand(count, generator=generator, device=generator.device) >= rate
