"""The `sampled` strategy: a batch is some nodes and a sample of their neighbours."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from selfgraph.memory import mapping_of
from selfgraph.sparse import NeighborSampler, NodeFeatures, Segments
from selfgraph.training.batch import Batch
from selfgraph.training.encoded import EncodedGraph


class BatchSampler:
    """It reads only the edges and the features of the nodes that it draws."""

    def __init__(self, encoded: EncodedGraph, dtype: torch.dtype) -> None:
        self._encoded, self._dtype = encoded, dtype
        self._sampler, self._whole = NeighborSampler(encoded.edges, dtype), None
        if mapping_of(encoded.features) is None:
            self._whole = NodeFeatures.from_matrix(encoded.features, dtype, encoded.store.device)

    def neighbors(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> Batch:
        """These nodes and a sample of their neighbourhoods."""
        block = self._sampler.sample(centres, fanouts, generator)
        return Batch(self._features(block.nodes), block, Segments.shard(centres))

    def subgraph(
        self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator
    ) -> Batch:
        """The subgraph induced by these nodes and a sample of their neighbourhoods."""
        nodes = self._sampler.sample(centres, fanouts, generator).nodes
        return Batch(self._features(nodes), self._sampler.subgraph(nodes), Segments.shard(nodes))

    def patches(self, centres: Tensor, fanouts: Sequence[int], generator: torch.Generator) -> Batch:
        """A separate sampled tree for each of these nodes."""
        block = self._sampler.patches(centres, fanouts, generator)
        bounds = pairwise([0, *block.weights.pattern.layer_rows[::-1], len(block.nodes)])
        levels = [
            torch.arange(*span, device=centres.device).view(len(centres), -1) for span in bounds
        ]
        features = self._features(block.nodes)
        return Batch(features, block, Segments.shard(centres), torch.cat(levels, 1))

    def _features(self, nodes: Tensor) -> NodeFeatures:
        if self._whole is not None:
            return self._whole.select(nodes)
        distinct, places = nodes.unique(return_inverse=True)
        rows = self._encoded.store.read_matrix(self._encoded.features, distinct.cpu().numpy())
        return NodeFeatures.from_matrix(rows, self._dtype, nodes.device).select(places)
