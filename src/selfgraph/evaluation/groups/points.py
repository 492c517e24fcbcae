"""The points that are grouped: each vector's direction, moved towards its neighbours'."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from selfgraph.arrays import unit_rows
from selfgraph.cells.text import sample_rows
from selfgraph.graph import Array

_BLOCK_ROWS = 2**13
_BYTES_PER_ENTRY, _KEPT_BYTES_PER_ENTRY = 60, 12  # The adjacency is renumbered and normalised.
_BYTES_PER_POINT = 80  # Its row, its group, its cosine, and their order.
_FULL_AGREEMENT = 0.25  # Where linked vectors are this alike, the neighbours count in full.


@dataclass(frozen=True, eq=False)
class Points:
    """They have length one, and are made a block at a time, so the vectors are never copied."""

    vectors: Array
    rows: Array
    """The vectors to group. The others count only as neighbours."""
    neighbors: sparse.csr_array | None = None
    """Its product with the vectors is, for each of `rows`, what the neighbours add."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, some: Array | slice) -> Array:
        own = unit_rows(self.vectors[self.rows[some]])
        if self.neighbors is None:
            return own
        return unit_rows(own + self.neighbors[some] @ self.vectors)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(self), _BLOCK_ROWS):
            yield (block := slice(start, start + _BLOCK_ROWS)), self[block]

    def memory(self, adjacency: sparse.csr_array | None, work: float) -> float:
        """The most bytes that smoothing takes, or that `work` does beside what is kept of that."""
        entries = 0 if adjacency is None else adjacency.nnz
        most = max(_BYTES_PER_ENTRY * entries, _KEPT_BYTES_PER_ENTRY * entries + work)
        return most + _BYTES_PER_POINT * len(self.vectors)

    def smoothed(self, adjacency: sparse.csr_array, nodes: Array) -> Self:
        """With the mean of each one's neighbours. `nodes` has each vector's node, or −1.

        Edges count as far as they join vectors that are alike, so unrelated ones do no harm.
        """
        known = np.flatnonzero(nodes >= 0)
        shape = len(nodes), adjacency.shape[0]
        places = sparse.csr_array((np.ones(len(known), np.float32), (known, nodes[known])), shape)
        edges = places[self.rows] @ adjacency @ places.T.tocsr()
        if not edges.nnz:
            return self
        lengths = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors, dtype=np.float64))
        degrees = np.diff(edges.indptr)
        totals = np.repeat(edges.sum(axis=1), degrees)
        edges.data = edges.data / totals / np.where(lengths > 0, lengths, 1)[edges.indices]
        edges, linked = edges.astype(np.float32), np.flatnonzero(degrees)
        sample = linked[sample_rows(len(linked), 2_000)]
        agreement = _agreement(self[sample], edges[sample] @ self.vectors)
        edges.data *= min(1, agreement / _FULL_AGREEMENT)
        return replace(self, neighbors=edges) if agreement > 0 else self


def _agreement(own: Array, around: Array) -> float:
    """The mean cosine of linked vectors, scaled so that unrelated ones have 0 and equal ones 1."""
    chance = own.mean(axis=0, dtype=float) @ around.mean(axis=0, dtype=float)
    return float((np.vecdot(own, around).mean() - chance) / max(1 - chance, 1e-4))
