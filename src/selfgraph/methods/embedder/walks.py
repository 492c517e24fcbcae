"""Short random walks, which stand in for the edges while the default model is fitted."""

import math

import torch
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.sparse import Adjacency, NeighborSampler, SampledAdjacency

_MOST_WALKS = 2**16
_WALKS_A_NODE = 16
_GROUP = 256  # As many as the loss contrasts with one another.
_DRAWS = 25  # The neighbours that stand for all of a node's.


class Walks:
    """One seed gives the same walks on every rank."""

    def __init__(self, edges: Adjacency, seed: int, device: torch.device) -> None:
        self.generator = torch.Generator(device).manual_seed(seed + 2**31)
        self.sampler, self.count, self.device = (
            NeighborSampler(edges),
            edges.weights.shape[0],
            device,
        )

    @property
    def can_move(self) -> bool:
        return bool(self.sampler.degrees.any())

    @property
    def enough(self) -> int:
        """How many a step needs: two a node, in whole groups. More would repeat one another."""
        return _GROUP * math.ceil(2 * self.count / _GROUP)

    def starts(self) -> Array:
        count = min(_MOST_WALKS, _WALKS_A_NODE * self.count)
        drawn = torch.randint(self.count, (count,), generator=self.generator, device=self.device)
        return drawn.cpu().numpy()

    def ends(self, starts: Array, length: int) -> Array:
        nodes = self._on_device(starts)
        for _ in range(length):
            nodes = self.sampler.step(nodes, self.generator)
        return nodes.cpu().numpy()

    def neighborhoods(self, nodes: Array, room: float) -> SampledAdjacency:
        """Those of as many of the nodes as give at most about `room` rows."""
        stride = 1 if self.count <= room else math.ceil(len(nodes) * _DRAWS / room)
        centres = self._on_device(nodes[::stride])
        return self.sampler.sample(centres, [_DRAWS], self.generator)

    def _on_device(self, nodes: Array) -> Tensor:
        return torch.from_numpy(nodes).to(self.device)
