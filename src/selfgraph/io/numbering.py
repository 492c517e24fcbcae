"""Numbering the distinct values of a long column, which is most of the work of reading edges.

An ordinary hash table waits for memory at every row. This one is probed for a whole block of rows
at a time, so those waits overlap. Its keys are the values' own bytes, so every match is exact.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.graph import Array

_BLOCK = 2**16  # Rows whose temporaries stay in the cache.
_LONGEST = 64  # Bytes. Padding every string to a longer one would cost more than it saves.
_FIRST_SLOTS = 4_000_000  # Growing is slow, and this many are quick to clear.
_ODD = np.uint64(0x9E3779B97F4A7C15)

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
    longest = 8
    if not pa.types.is_integer(values.type):
        longest = max(pc.max(pc.binary_length(block)).as_py() or 1 for _, block in blocks)
    if longest > _LONGEST:
        encoded = pa.chunked_array([block for _, block in blocks]).dictionary_encode()
        codes = np.concatenate([chunk.indices for chunk in encoded.chunks])
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
        return Numbering(_take(blocks, firsts), codes, firsts)

    table, codes = _Table(len(values), -(-longest // 8)), np.empty(len(values), np.int32)
    for rows, block in blocks:
        codes[rows] = table.look_up(_keys(block, table.keys.shape[1]), rows.start)
    # A key that had to look further for a slot was numbered late.
    order = table.firsts[: table.size].argsort(kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    for rows, _ in blocks:
        codes[rows] = ranks.take(codes[rows])
    return Numbering(_take(blocks, table.firsts[order]), codes, table.firsts[order])


class _Table:
    """Open addressing. A slot holds a place in `keys`, or -1."""

    def __init__(self, most: int, words: int) -> None:
        # Memory that is never written to is never taken.
        self.keys, self.firsts = np.empty((most, words), np.uint64), np.empty(most, np.int64)
        self.size = 0
        self._grow(min(3 * most + 1, _FIRST_SLOTS))

    def look_up(self, keys: Array, start: int) -> Array:
        """The places of these keys, which are added if they are new. `start` is the first's row."""
        if 3 * (self.size + len(keys)) > len(self.slots):
            self._grow(4 * (self.size + len(keys)))
        places, rows = np.empty(len(keys), np.int32), np.arange(len(keys))
        slots = self._homes(keys)
        while len(rows):
            found = self.slots.take(slots)
            if len(new := np.flatnonzero(found < 0)):
                first = new[self._claim(slots[new], new)]
                added = slice(self.size, self.size + len(first))
                self.keys[added], self.firsts[added] = keys.take(first, 0), start + rows[first]
                self.slots[slots[first]] = np.arange(added.start, added.stop)
                found[new], self.size = self.slots.take(slots[new]), added.stop
            places[rows] = found
            others = np.flatnonzero(reduce(np.logical_or, (self.keys.take(found, 0) != keys).T))
            keys, rows, slots = keys.take(others, 0), rows[others], self._next(slots[others])
        return places

    def _claim(self, slots: Array, claims: Array) -> Array:
        """Give each of these empty slots to its lowest claim, and tell which claims won."""
        self.slots[slots] = claims = claims.astype(np.int32)
        np.minimum.at(self.slots, slots, claims)
        won: Array = self.slots.take(slots) == claims
        return won

    def _grow(self, size: int) -> None:
        self.slots = np.full(2 ** size.bit_length(), -1, np.int32)
        places, slots = np.arange(self.size), self._homes(self.keys[: self.size])
        while len(places):
            free = self.slots.take(slots) < 0
            self.slots[slots[free]] = places[free]
            lost = self.slots.take(slots) != places
            places, slots = places[lost], self._next(slots[lost])

    def _homes(self, keys: Array) -> Array:
        hashes = np.zeros(len(keys), np.uint64)
        for word in keys.T:
            hashes += word
            hashes *= _ODD
            hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD
        hashes >>= np.uint64(65 - len(self.slots).bit_length())
        return hashes.view(np.int64)

    def _next(self, slots: Array) -> Array:
        following: Array = (slots + 1) & (len(self.slots) - 1)
        return following


def _keys(block: pa.Array, words: int) -> Array:
    """A row of 64-bit words for each value. Text is padded with 0xFF, which UTF-8 never has."""
    keys: Array
    if pa.types.is_integer(block.type) or not len(block):
        keys = np.asarray(block, np.int64).view(np.uint64).reshape(-1, words)
        return keys
    block = block.cast(pa.large_string())
    _, offsets, text = block.buffers()
    bounds, width = np.frombuffer(offsets, np.int64, len(block) + 1, 8 * block.offset), 8 * words
    padded = text[int(bounds[0]) : int(bounds[-1])].to_pybytes() + bytes(width)
    windows = np.ndarray(len(padded) - width + 1, f"V{width}", padded, strides=(1,))
    keys = np.asarray(windows[bounds[:-1] - bounds[0]]).view(np.uint64).reshape(-1, words)
    paddings = np.triu(np.full((width + 1, width), 0xFF, np.uint8)).view(np.uint64)
    keys |= paddings.take(np.diff(bounds), 0)
    return keys


def _blocks(values: pa.Array | pa.ChunkedArray) -> Iterator[Block]:
    start = 0
    for chunk in getattr(values, "chunks", [values]):
        for offset in range(0, len(chunk) or 1, _BLOCK):
            block = chunk[offset : offset + _BLOCK]
            yield slice(start, start + len(block)), block
            start += len(block)


def _take(blocks: list[Block], wanted: Array) -> pa.Array:
    """The values at these rising rows. Arrow's own `take` would first copy every chunk."""
    parts = np.split(wanted, wanted.searchsorted([rows.stop for rows, _ in blocks[:-1]]))
    pairs = zip(blocks, parts, strict=True)
    return pa.concat_arrays([block.take(part - rows.start) for (rows, block), part in pairs])
