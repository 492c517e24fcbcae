"""Short random walks, which stand in for the edges while the default model is fitted."""

import math
from functools import cached_property

import torch

from selfgraph.graph import Array
from selfgraph.sparse import Adjacency, NeighborSampler, SampledAdjacency

_MAX_WALKS = 2**16
_WALKS_PER_NODE = 16
_FANOUT = 25  # The sampled neighbours that stand for all of a node's.


class Walks:
    """Draws from one generator, so a seed gives the same walks on every rank.

    It keeps no `NeighborSampler` between calls, as one takes memory for every edge.
    """

    def __init__(self, edges: Adjacency, seed: int, device: torch.device) -> None:
        self.edges, self.n_nodes, self.device = edges, edges.weights.shape[0], device
        self.generator = torch.Generator(device).manual_seed(seed + 2**31)

    @cached_property
    def starts(self) -> Array:
        """Random nodes to walk from."""
        count = min(_MAX_WALKS, _WALKS_PER_NODE * self.n_nodes)
        drawn = torch.randint(self.n_nodes, (count,), generator=self.generator, device=self.device)
        return drawn.cpu().numpy()

    def ends(self, starts: Array, length: int) -> Array:
        """Where a walk from each start is after `length` steps. A step may stay in place."""
        sampler, nodes = NeighborSampler(self.edges), torch.from_numpy(starts).to(self.device)
        for _ in range(length):
            nodes = sampler.step(nodes, self.generator)
        return nodes.cpu().numpy()

    def neighborhoods(self, nodes: Array, max_rows: float) -> SampledAdjacency:
        """Sampled neighbours of as many of the nodes as give at most about `max_rows` nodes."""
        stride = 1 if self.n_nodes <= max_rows else math.ceil(len(nodes) * _FANOUT / max_rows)
        centres = torch.from_numpy(nodes[::stride]).to(self.device)
        return NeighborSampler(self.edges).sample(centres, [_FANOUT], self.generator)
