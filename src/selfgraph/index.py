"""Which node each row of a matrix belongs to."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.ids import normalized, spelled
from selfgraph.errors import InputError
from selfgraph.wording import listed

_MAX_SEARCHED = 50_000  # For the spelling of an unknown id.
_HASHED_AT_ONCE = 2**18  # Each id is then a Python string, which takes far more memory.


@dataclass(frozen=True, eq=False)
class NodeIndex:
    """An id for each node, or for each graph of a collection. The integer 7 and "7" are one id.

    >>> index = NodeIndex.typed(np.array(["user:1", "film:1", "user:2"]))
    >>> index.rows_of_type("user").tolist(), index.align(["film:1", "film:9"]).tolist()
    ([0, 2], [1, -1])
    """

    ids: Array
    types: pd.Categorical | None = None
    """Each node's type, if the graph has types. Its id then starts with that and a colon."""
    positional: bool = False
    """Whether the input had no ids, so that these only count its rows from 0."""

    @classmethod
    def of(cls, ids: Any) -> Self:
        """Ids from a user, which are checked."""
        if isinstance(ids, cls):
            return ids
        index = pd.Index(ids, tupleize_cols=False)
        if index.hasnans:
            raise InputError(f"The id of row {index.isna().argmax()} is missing.")
        names = index.astype(str) if index.dtype == object else index
        if not names.is_unique:
            repeated = listed(names[names.duplicated()])
            raise InputError(f"Ids must be distinct, but {repeated} repeats.")
        return cls(np.array(index))

    @classmethod
    def positions(cls, count: int) -> Self:
        return cls(np.arange(count), positional=True)

    @classmethod
    def typed(cls, ids: Array) -> Self:
        """From ids such as `film:31`."""
        names = pc.list_element(pc.split_pattern(spelled(ids), ":", max_splits=1), 0)
        return cls(ids, names.dictionary_encode().to_pandas().array)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Array | slice) -> NodeIndex:
        types = None if self.types is None else self.types[rows]
        return NodeIndex(self.ids[rows], types, self.positional)

    @property
    def type_names(self) -> list[str]:
        return [] if self.types is None else list(self.types.categories)

    @cached_property
    def text(self) -> pa.Array:
        """The ids as strings, in the form in which they are compared."""
        return normalized(spelled(self.ids))

    @cached_property
    def hashes(self) -> Array:
        """A 64-bit hash of each id. Saved models know nodes by it, so it must never change."""
        starts = range(0, len(self) or 1, _HASHED_AT_ONCE)
        chunks = (np.asarray(self[start : start + _HASHED_AT_ONCE].text) for start in starts)
        hashes = [pd.util.hash_array(ids, categorize=False) for ids in chunks]
        return np.concatenate(hashes).view(np.int64)

    @cached_property
    def bare(self) -> pa.Array:
        """Typed ids as strings without their types."""
        return pc.list_element(pc.split_pattern(self.text, ":", max_splits=1), 1)

    @property
    def is_enumeration(self) -> bool:
        """Whether the ids count up from about 0, as those of many unrelated graphs do."""
        # Failing to parse is slow, and the first few nearly always settle it.
        parts = (
            pd.to_numeric(pd.Series(ids), errors="coerce") for ids in (self.ids[:100], self.ids)
        )
        return all(numbers.between(0, 2 * len(self) + 1).all() for numbers in parts)

    def rows_of_type(self, name: str | None) -> Array:
        """The rows of one type's nodes. None is the only type of a graph without types."""
        if name is None:
            return np.arange(len(self))
        if name not in self.type_names:
            types = (
                f"the types are {listed(self.type_names)}" if self.type_names else "none has one"
            )
            raise InputError(f"No node has the type {name!r}: {types}.")
        return np.flatnonzero(self.types == name)

    def align(self, other: Any, title: str = "The table") -> Array:
        """The row here of each id in `other`, or −1. `other` is an index or ids, which may repeat.

        Row numbers could equal real ids by chance, so the two are matched only where the ids
        count rows as well. `title` names `other` in that error.
        """
        if other is self:
            return np.arange(len(self))
        if not isinstance(other, NodeIndex):
            other = NodeIndex(
                other if isinstance(other, np.ndarray) else np.fromiter(other, object)
            )
        elif len(self) and len(other):
            self._check_numbering(other, title)
        if self.ids.dtype.kind == other.ids.dtype.kind == "i":
            return pd.Index(self.ids).get_indexer(pd.Index(other.ids))
        return _positions(other.text, self.text)

    def find(self, ids: Any, noun: str, node_type: str | None = None) -> Array:
        """The rows of an id or of several, all of which must be here. They may lack `node_type`.

        The error for an unknown id says "There is no", the `noun`, and the id.
        """
        # A tuple is one id where ids are tuples, as in a NetworkX grid.
        if not pd.api.types.is_list_like(ids) or type(ids) is type(self.ids[0]) is tuple:
            ids = [ids]
        wanted = ids if isinstance(ids, np.ndarray) else np.fromiter(ids, object)
        rows = self.align(wanted := wanted.ravel())
        if node_type is not None and (absent := rows < 0).any():
            own = self.rows_of_type(node_type)
            found = pc.index_in(NodeIndex(wanted[absent]).text, self.bare.take(own)).fill_null(-1)
            rows[absent] = np.append(own, -1)[np.asarray(found)]
        if (missing := wanted[rows < 0]).size:
            names = {str(each).casefold(): each for each in self.ids[:_MAX_SEARCHED]}
            close = [names[name] for name in get_close_matches(str(missing[0]).casefold(), names)]
            usual = listed(self.ids[self.rows_of_type(node_type)], 3)
            hint = f"closest ids are {listed(close)}" if close else f"ids are {usual}"
            raise InputError(f"There is no {noun} {listed(pd.unique(missing))}; the {hint}.")
        return rows

    def align_bare(self, ids: Array) -> Array | None:
        """The rows of ids that lack their types, if each is that of exactly one node."""
        if self.types is None or len(pc.unique(self.bare)) < len(self):
            return None
        rows = pc.index_in(NodeIndex(ids).text, self.bare)
        return None if rows.null_count else np.asarray(rows)

    def could_be_rows(self, count: int) -> bool:
        """Whether the ids may be the numbers of a table's `count` rows, less a few left out."""
        ids = self.ids
        if ids.dtype.kind != "i" or ids.min() < 0 or ids.max() >= count:
            return False
        return self.positional or bool(len(ids) >= 0.9 * count and (np.diff(ids) > 0).all())

    def _check_numbering(self, other: NodeIndex, title: str) -> None:
        count = max(len(self), other.ids.max() + 1) if other.positional else 0
        if other.positional and not (self.positional or self.could_be_rows(count)):
            raise InputError(
                f"{title} has only row numbers, which cannot be matched to the ids "
                f"{listed(self.ids, 3)}: give it those ids, or pass an array in their order."
            )
        if other.positional or self.ids.dtype.kind != "i":
            return
        numbers = other.ids
        if numbers.dtype.kind != "i":
            digits = other.text.filter(pc.match_substring_regex(other.text, r"^\d{1,18}$"))
            numbers = np.asarray(digits.cast(pa.int64()))
        if not len(numbers):
            return
        first, last = numbers.min(), numbers.max()
        if self.positional:
            shifted = first not in (0, self.ids.min()) or last > max(self.ids.max(), len(other) - 1)
        else:  # A text file cannot say that its ids are row numbers, but these are one off.
            shifted = first > 0 and last == len(self) and self.could_be_rows(len(self))
        if shifted:
            raise InputError(
                f"{title} has the ids {listed(other.ids, 3)}, which cannot be matched to rows that "
                "are counted from 0: give the input the same ids, or put those row numbers in "
                "this table, starting with 0."
            )


def _positions(wanted: pa.Array, known: pa.Array) -> Array:
    """Each wanted id's row among the known, or −1."""
    if 4 * len(wanted) >= len(known):
        return np.array(pc.index_in(wanted, known).fill_null(-1), np.int64)
    # Filling a hash table takes several times as long as probing it, so only the few fill one.
    rows = np.flatnonzero(pc.is_in(known, wanted))
    return np.asarray(np.append(rows, -1)[pc.index_in(wanted, known.take(rows)).fill_null(-1)])
