"""The distinct values of a column of ids, which may be too long to hash at once."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.memory import require
from selfgraph.spill import Spool, blocks, is_large

HASH_BYTES = 250  # Arrow's hash tables grow fourfold, and are at most half full.
_MAX_SPREAD = 4  # Integers up to this many times their count are looked up in a plain array.


def factorize(count: int, read: Callable[[slice], pa.Array]) -> tuple[pa.Array, Array]:
    """The distinct values as they first appear, and each row's place among them.

    `read` gives some of the `count` rows. If only some blocks are integers, all become text.
    """
    if not is_large(count, HASH_BYTES):
        return _encode(read(slice(0, count)))
    known, spool = pa.array([], pa.int64()), Spool()
    for rows in blocks(count, HASH_BYTES):
        require(HASH_BYTES * (rows.stop - rows.start) + known.nbytes)
        distinct, codes = _encode(read(rows))
        if distinct.type != known.type:
            known, distinct = known.cast(pa.large_string()), distinct.cast(pa.large_string())
        places = _places(distinct, known)
        is_new = places < 0
        places[is_new] = len(known) + np.arange(np.count_nonzero(is_new))
        known = pa.concat_arrays([known, distinct.filter(is_new)])
        spool.append(places[codes])
    return known, spool.finish()


def _encode(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Array]:
    encoded = pc.dictionary_encode(values)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    return encoded.dictionary, np.asarray(encoded.indices)


def _places(distinct: pa.Array, known: pa.Array) -> Array:
    """Each value's place among the known ones, or −1. Only the block's values are hashed."""
    if pa.types.is_integer(known.type) and len(known):
        new, old = np.asarray(distinct), np.asarray(known)
        size = int(max(new.max(), old.max())) + 1
        if min(new.min(), old.min()) >= 0 and size <= _MAX_SPREAD * len(old):
            table = np.full(size, -1, np.int32)
            table[old] = np.arange(len(old), dtype=np.int32)
            return np.asarray(table[new])
    places, found = np.full(len(distinct), -1, np.int32), pc.index_in(known, distinct)
    places[np.asarray(found.drop_null())] = np.flatnonzero(found.is_valid())
    return places
