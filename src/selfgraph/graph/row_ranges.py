"""An adjacency that is too large to sort in memory is built a range of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from selfgraph.arrays import Array
from selfgraph.memory import release
from selfgraph.spill import Spool, slices


def by_row_ranges(
    build: Callable[..., sparse.csr_array],
    columns: Sequence[Array],
    size: int,
    both_ways: bool,
    step: int,
) -> sparse.csr_array:
    """`build(*columns)`, which is mapped from files if there are more than `step` edges.

    The columns are the edges' sources, their targets, and anything else that `build` takes. It is
    given about `step` edges at a time: all that start in a range or, if `both_ways`, end there.
    """
    if len(columns[0]) <= step:
        return build(*columns)
    values, indices, starts = Spool(), Spool(), np.zeros(size + 1, np.int32)
    for (first, last), group in edges_by_range(columns, size, both_ways, step):
        part = build(*group)
        own = part.indptr[first : last + 1]
        values.append(part.data[own[0] : own[-1]])
        indices.append(part.indices[own[0] : own[-1]].astype(np.int32, copy=False))
        starts[first + 1 : last + 1] = starts[first] + own[1:] - own[0]
        del part, group  # Free them before the next are made.
    return sparse.csr_array((values.finish(), indices.finish(), starts), (size, size))


def edges_by_range(
    columns: Sequence[Array], size: int, both_ways: bool, step: int
) -> Iterator[tuple[tuple[int, int], list[Array]]]:
    """Each range's bounds, and the columns of the edges that `by_row_ranges` builds it from."""
    ranges, bounds = _ranges(columns[: 1 + both_ways], size, step)
    return zip(pairwise(bounds), _grouped(columns, ranges, both_ways, step), strict=True)


def _ranges(ends: Sequence[Array], size: int, step: int) -> tuple[Array, Array]:
    """Each node's range, and the ranges' bounds."""
    degrees = np.zeros(size, np.int64)
    for nodes in ends:
        for rows in slices(len(nodes), step):
            degrees += np.bincount(nodes[rows], minlength=size)
    is_first = np.diff((degrees.cumsum() - degrees) // step, prepend=-1) > 0
    bounds = np.append(np.flatnonzero(is_first), size)
    # NumPy sorts small integers by their digits, which is several times faster.
    return (is_first.cumsum() - 1).astype(np.min_scalar_type(len(bounds))), bounds


def _grouped(
    columns: Sequence[Array], ranges: Array, both_ways: bool, step: int
) -> Iterator[list[Array]]:
    """The columns of each range's edges. Blocks are sorted into files, and read back in pieces."""
    spools, counts, n_ranges = [Spool() for _ in columns], [], int(ranges[-1]) + 1
    for rows in slices(len(columns[0]), 1 + step // 2):
        keys = ranges[columns[0][rows]]
        edges = np.arange(len(keys), dtype=np.int32)
        if both_ways:
            others = ranges[columns[1][rows]]
            crosses = others != keys
            keys, edges = np.append(keys, others[crosses]), np.append(edges, edges[crosses])
        edges = edges[keys.argsort(kind="stable")]
        for spool, column in zip(spools, columns, strict=True):
            spool.append(column[rows][edges])
        counts.append(np.bincount(keys, minlength=n_ranges))
    files, offsets = [spool.finish() for spool in spools], np.append(0, np.cumsum(counts))
    for place in range(n_ranges):
        pieces = [
            *map(slice, offsets[place:-1:n_ranges], offsets[place + 1 :: n_ranges], strict=True)
        ]
        yield [_joined(file, pieces) for file in files]


def _joined(file: Array, pieces: list[slice]) -> Array:
    joined = np.concatenate([file[piece] for piece in pieces])
    release(file)
    return joined
