"""Numbering the distinct values of a long column, which is most of the work of reading edges.

A hash table waits for memory at every row. Sorting the rows by a hash streams through it instead,
and is several times faster. Every match is then verified, so a weak hash costs only time.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.graph import Array

_BLOCK = 2**15  # Rows whose temporaries stay in the cache.
_ODD = np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93], np.uint64)

Block: TypeAlias = tuple[slice, pa.Array]


class Numbering(NamedTuple):
    distinct: pa.Array
    """The values, as they first appear."""
    codes: Array
    """Each row's place in `distinct`."""
    firsts: Array
    """The row at which each value first appears."""


def number(values: pa.Array | pa.ChunkedArray) -> Numbering:
    """`values` are int64 or strings, without nulls.

    >>> number(pa.array([7, 3, 7, 5])).codes.tolist()
    [0, 1, 0, 2]
    """
    blocks = list(_blocks(values))
    codes, firsts = _by_hash(blocks, len(values))
    guesses = _take(blocks, firsts)
    wrong = (
        np.flatnonzero(pc.not_equal(guesses.take(codes[rows]), block)) + rows.start
        for rows, block in blocks
    )
    if not len(strays := np.concatenate(list(wrong))):
        return Numbering(guesses, codes, firsts)
    exact = _take(blocks, strays).dictionary_encode().indices.to_numpy()
    codes[strays] = exact + len(firsts)
    firsts = np.concatenate([firsts, strays[np.unique(exact, return_index=True)[1]]])
    codes, firsts = _ranks(firsts)[codes], np.sort(firsts)
    return Numbering(_take(blocks, firsts), codes, firsts)


def _blocks(values: pa.Array | pa.ChunkedArray) -> Iterator[Block]:
    start = 0
    for chunk in getattr(values, "chunks", [values]):
        for offset in range(0, len(chunk) or 1, _BLOCK):
            block = chunk[offset : offset + _BLOCK]
            yield slice(start, start + len(block)), block
            start += len(block)


def _take(blocks: list[Block], wanted: Array) -> pa.Array:
    """The values at these rising rows. Arrow's own `take` would first copy every chunk."""
    parts = np.split(wanted, wanted.searchsorted([rows.stop for rows, _ in blocks]))
    taken = (
        block.take(part - rows.start) for (rows, block), part in zip(blocks, parts, strict=False)
    )
    return pa.concat_arrays(list(taken))


def _by_hash(blocks: list[Block], size: int) -> tuple[Array, Array]:
    """Codes and first rows, if equal hashes meant equal values."""
    low = np.uint64(2 ** size.bit_length() - 1)
    # With its row in a key's low bits, a plain sort does the work of a far slower argsort.
    keys = np.empty(size, np.uint64)
    for rows, block in blocks:
        keys[rows] = _hashes(block) & ~low | np.arange(rows.start, rows.stop, dtype=np.uint64)
    keys.sort()
    places = keys.astype(np.int32)
    places &= np.int32(low)
    keys |= low
    starts = np.flatnonzero(np.concatenate([[size > 0], keys[1:] != keys[:-1]]))
    del keys
    firsts, codes = places[starts], np.empty(size, np.int32)
    codes[places] = _ranks(firsts).repeat(np.diff(starts, append=size))
    return codes, np.sort(firsts).astype(np.int64)


def _ranks(rows: Array) -> Array:
    ranks = np.empty(len(rows), np.int32)
    ranks[rows.argsort()] = np.arange(len(rows), dtype=np.int32)
    return ranks


def _hashes(values: pa.Array) -> Array:
    """Of an integer; or of a string's length and its first and last eight bytes."""
    hashes: Array
    if pa.types.is_integer(values.type):
        hashes = values.to_numpy().view(np.uint64) * _ODD[0]
        return hashes
    values = values.cast(pa.large_string())
    _, offsets, text = values.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    padded = text[int(bounds[0]) : int(bounds[-1])].to_pybytes() + bytes(8)
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, lengths = bounds[:-1] - bounds[0], np.diff(bounds)
    beyond = (8 * np.maximum(8 - lengths, 0)).view(np.uint64)  # The bits of the next string.
    hashes = lengths.astype(np.uint64)
    for places, odd in zip((starts, starts + np.maximum(lengths - 8, 0)), _ODD, strict=True):
        word = words[places] << beyond
        hashes = (hashes + (word ^ word >> np.uint64(32))) * odd
    return hashes
