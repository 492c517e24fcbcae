"""Short random walks, which stand in for the edges while the default model is fitted."""

import math
from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.sparse import SparseMatrix, StoredAdjacency

_MAX_WALKS = 2**16
_WALKS_PER_NODE = 16
_FANOUT = 25  # The sampled neighbours that stand for all of a node's.


class Walks:
    """Draws from one generator, so a seed gives the same walks on every rank."""

    def __init__(self, edges: StoredAdjacency, seed: int) -> None:
        self.edges, self.n_nodes, self.device = edges, edges.store.n_rows, edges.store.device
        self.generator = torch.Generator(self.device).manual_seed(seed + 2**31)

    @cached_property
    def starts(self) -> Array:
        """Random nodes to walk from."""
        count = min(_MAX_WALKS, _WALKS_PER_NODE * self.n_nodes)
        drawn = torch.randint(self.n_nodes, (count,), generator=self.generator, device=self.device)
        return drawn.cpu().numpy()

    def ends(self, starts: Array, length: int) -> Array:
        """Where a walk from each start is after `length` steps. A step may stay in place."""
        nodes = torch.from_numpy(starts).to(self.device)
        for _ in range(length):
            stays = self._random(len(nodes), torch.float32) * (self.edges.counts[nodes] + 1) < 1
            nodes = nodes.where(stays, self.edges.draw(nodes, self._random(len(nodes))))
        return nodes.cpu().numpy()

    def neighborhoods(self, nodes: Array, max_rows: float) -> tuple[Array, SparseMatrix]:
        """At most about `max_rows` nodes, and a matrix that averages their rows.

        It has a row for each of the given nodes, or for as many as that allows: the mean of the
        node and a sample of its neighbours.
        """
        stride = 1 if self.n_nodes <= max_rows else math.ceil(len(nodes) * _FANOUT / max_rows)
        centres = torch.from_numpy(nodes[::stride]).to(self.device)
        # Evenly spaced draws give a node with few neighbours all of them.
        spaced = self._random(len(centres))[:, None] + torch.arange(_FANOUT, device=self.device)
        drawn = self.edges.draw(centres.repeat_interleave(_FANOUT), spaced.ravel() / _FANOUT)
        members = torch.cat([centres[:, None], drawn.view(-1, _FANOUT)], 1).cpu().numpy()
        own = 1 / (self.edges.counts[centres, None].cpu().numpy() + 1)
        shares = np.hstack([own, np.tile((1 - own) / _FANOUT, _FANOUT)])
        distinct, columns = np.unique(members.ravel(), return_inverse=True)
        rows = np.arange(len(members)).repeat(_FANOUT + 1)
        means = sparse.csr_array((shares.ravel(), (rows, columns)))
        return distinct, SparseMatrix.from_scipy(means, device=self.device)

    def _random(self, count: int, dtype: torch.dtype = torch.float64) -> torch.Tensor:
        return torch.rand(count, generator=self.generator, device=self.device, dtype=dtype)
