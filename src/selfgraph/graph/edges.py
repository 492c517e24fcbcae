"""Edges as a list, and as an adjacency matrix."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.arrays import Array
from selfgraph.errors import InputError
from selfgraph.graph.row_ranges import by_row_ranges
from selfgraph.memory import mapping_of, require, row_chunks
from selfgraph.spill import (
    block_rows,
    blocks,
    filtered,
    is_large,
    size_of,
    slices,
    spilled_frame,
    spooled,
)

_SORTED_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A row for each edge as it was listed. The adjacency merges those between the same nodes."""

    sources: Array
    targets: Array
    """The rows of each edge's two nodes."""
    weights: Array | None = None
    relations: pd.Categorical[str] | None = None
    times: Array | None = None
    """UTC timestamps, or numbers such as years."""
    features: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: Any) -> Self:
        parts = {name: part for name, part in vars(self).items() if part is not None}
        return type(self)(**{k: getattr(part, "iloc", part)[rows] for k, part in parts.items()})

    def is_bipartite(self, n_nodes: int) -> bool:
        """Whether there are edges, and no node is both a source and a target."""
        is_source = np.zeros(n_nodes, bool)
        for count in (min(10_000, len(self)), len(self)):  # The first edges often settle it.
            for rows in blocks(count):
                is_source[self.sources[rows]] = True
            if any(is_source[self.targets[rows]].any() for rows in blocks(count)):
                return False
        return len(self) > 0

    def where(self, kept: Array) -> Self:
        """The edges for which `kept` is true. A large list's arrays are in files."""

        def chosen(part: Any) -> Any:
            if isinstance(part, np.ndarray):
                return filtered(part, kept, block_rows())
            if isinstance(part, pd.DataFrame):
                require(2 * size_of(part) + 16 * len(self))
                return spilled_frame(part[kept]) if is_large(len(self)) else part[kept]
            return None if part is None else part[kept]

        return type(self)(**{name: chosen(part) for name, part in vars(self).items()})

    def among(self, rows: Array, n_nodes: int) -> Self:
        """The edges among these nodes, which are numbered anew in this order."""
        places = np.full(n_nodes, -1)
        places[rows] = np.arange(len(rows))
        edges = replace(self, sources=places[self.sources], targets=places[self.targets])
        return edges[(edges.sources >= 0) & (edges.targets >= 0)]

    @classmethod
    def concat(cls, lists: Sequence[Self]) -> Self:
        """One after the other. What only some have is missing in the rest, or for a weight 1."""
        if len(lists) == 1:
            return lists[0]
        starts = np.cumsum([0, *map(len, lists)])
        require(64 * starts[-1])
        joined: dict[str, Any] = {}
        for name in (each.name for each in fields(cls)):
            parts = {
                i: part for i, each in enumerate(lists) if (part := getattr(each, name)) is not None
            }
            if len(parts) == len(lists) and name in ("sources", "targets", "weights"):
                joined[name] = np.concatenate([*parts.values()])
            elif parts:
                frames = [
                    pd.DataFrame(p).set_axis(range(*starts[i : i + 2])) for i, p in parts.items()
                ]
                frame = stack_frames(frames).reindex(range(starts[-1]))
                column = frame.iloc[:, 0].fillna(1) if name == "weights" else frame.iloc[:, 0]
                values = column.array if name == "relations" else column.to_numpy()
                joined[name] = frame if name == "features" else values
        return cls(**joined)


def stack_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Pandas alone forgets that a column is categorical when the parts' categories differ."""
    categorical = dict.fromkeys(frames[0].select_dtypes("category"), "category")
    return pd.concat(frames).astype(categorical)


def adjacency_of(
    sources: Array, targets: Array, size: int, both_ways: bool = False
) -> sparse.csr_array:
    """The adjacency of these pairs, in which a repeated pair counts once, and a loop not at all."""
    if (
        len(sources)
        and not 0 <= min(sources.min(), targets.min()) <= max(sources.max(), targets.max()) < size
    ):
        raise InputError(f"The ends of edges must be node numbers from 0 to {size - 1:,}.")
    # Sorting each pair as one 64-bit number is faster than SciPy's scattering of them into rows.
    pairs = np.empty((1 + both_ways, len(sources), 2), "<i4")
    for half, ends in zip(pairs, [(targets, sources), (sources, targets)], strict=False):
        half[:, 0], half[:, 1] = ends
    keys = pairs.view("<i8").ravel()
    keys.sort()
    columns, rows = pairs.reshape(-1, 2).T
    surplus = rows == columns
    surplus[1:] |= keys[1:] == keys[:-1]
    lasts = np.flatnonzero(np.append(rows[1:] != rows[:-1], len(rows) > 0))
    degrees = np.zeros(size + 1, np.int64)
    degrees[rows[lasts] + 1] = np.diff(lasts, prepend=-1)
    starts = (degrees - np.bincount(rows[surplus] + 1, minlength=size + 1)).cumsum(dtype=np.int32)
    columns = columns[np.logical_not(surplus, out=surplus)]
    ones = keys.view(np.float64)[: len(columns)]  # New memory costs more than the sort did.
    ones.fill(1)
    return sparse.csr_array((ones, columns, starts), (size, size))


def weight_range(matrix: sparse.csr_array) -> tuple[float, float]:
    """The least and the greatest weight, or ones if there are no entries."""
    ends = [end for some in row_chunks(matrix.data) for end in (some.min(), some.max())] or [1]
    return float(min(ends)), float(max(ends))


def edges_at_once(adjacency: sparse.csr_array) -> int:
    """How many of a graph's edges to sort at a time: all, unless they are mapped from files."""
    is_mapped = mapping_of(adjacency.indices) is not None
    return max(_SORTED_AT_ONCE, adjacency.shape[0] // 2) if is_mapped else sys.maxsize


def mirrored(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Each edge both ways. One that was given both ways takes the larger weight."""
    return _reordered(adjacency, keep=True)


def transposed(adjacency: sparse.csr_array) -> sparse.csr_array:
    return _reordered(adjacency, keep=False)


def _reordered(adjacency: sparse.csr_array, keep: bool) -> sparse.csr_array:
    """The reversed edges, and if `keep` the given ones. If large and mapped, it stays mapped."""
    size, step = adjacency.shape[0], edges_at_once(adjacency)
    if adjacency.nnz <= step:
        return sparse.csr_array(adjacency.maximum(adjacency.T) if keep else adjacency.T)

    def sources(entries: slice) -> Array:
        counts = np.diff(adjacency.indptr.clip(entries.start, entries.stop))
        return np.arange(size, dtype=np.int32).repeat(counts)

    def build(rows: Array, columns: Array, weights: Array) -> sparse.csr_array:
        reverse = sparse.csr_array((weights, (rows, columns)), (size, size))
        return mirrored(reverse) if keep else reverse

    columns = adjacency.indices, spooled(map(sources, slices(adjacency.nnz, step))), adjacency.data
    return by_row_ranges(build, columns, size, keep, step)


def checked_adjacency(matrix: Any, directed: bool) -> sparse.csr_array:
    """A copy of a user's matrix, in the form that a `Graph` holds."""
    try:
        if np.iscomplexobj(matrix):  # A cast would drop the imaginary parts.
            raise TypeError("complex ones cannot be weights")
        adjacency = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"The adjacency is not a matrix of numbers ({error}).") from None
    if adjacency.ndim != 2 or adjacency.shape[0] != adjacency.shape[1]:
        raise InputError(f"The adjacency must be square, not {adjacency.shape}.")
    if max(adjacency.shape[0], adjacency.nnz) < 2**31:
        adjacency.indices, adjacency.indptr = sparse.safely_cast_index_arrays(adjacency, np.int32)
    adjacency.sum_duplicates()
    rows = adjacency.tocoo(copy=False).row
    if (bad := np.flatnonzero(~np.isfinite(adjacency.data) | (adjacency.data < 0))).size:
        raise InputError(
            "Edge weights must be finite and not negative, but entry "
            f"({rows[bad[0]]}, {adjacency.indices[bad[0]]}) is {adjacency.data[bad[0]]}."
        )
    adjacency.data[rows == adjacency.indices] = 0
    adjacency.eliminate_zeros()
    return adjacency if directed else mirrored(adjacency)
