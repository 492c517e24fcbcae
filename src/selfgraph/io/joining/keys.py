"""A table with a row for each id: what its header looks like, and where its ids may be."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.graph import Array, as_text
from selfgraph.io.ids import decomposed
from selfgraph.io.tables import Column, Table
from selfgraph.io.tables.columns import is_nested
from selfgraph.io.tables.headers import is_number, plain

ID_NAMES = ["id", "nodeid", "node", "vertex", "vertexid"]


class Known:
    """The ids that a table's rows should have, with or without the prefix of their side."""

    def __init__(self, ids: Array, sides: Sequence[str] = ()) -> None:
        self.full = decomposed(as_text(ids))
        self.sides = {side: _without(self.full, f"{side}:") for side in sides}
        self.all = pa.concat_arrays([self.full, *self.sides.values()])

    def count(self, ids: "Sequence[object] | pd.Series", among: pa.Array | None = None) -> int:
        """How many of them are among these ids."""
        wanted = decomposed(pa.array(pd.Series(ids).astype(str).unique(), pa.large_string()))
        return int(pc.is_in(self.all if among is None else among, wanted).true_count)


class KeyedHeader:
    """`expected` are names that its columns may have, besides those of a node's id."""

    def __init__(self, known: Known, expected: Iterable[Column | None]) -> None:
        self.known = known
        named = [name for name in expected if isinstance(name, str) and not is_number(name)]
        sides = (plain(side) + end for side in known.sides for end in ("", "id"))
        self.usual = {*ID_NAMES, *map(plain, named), *sides}

    def knows(self, names: list[str]) -> bool:
        words = [name for name in names if name]
        # A lone "Node" above a wide table is a title, and a row that starts with a node is data.
        complete = len(words) > min(1, len(names) - 1)
        named = not self.usual.isdisjoint(map(plain, words))
        return complete and named and not self.known.count(names[:1])

    def suspects(self, cells: pd.DataFrame) -> bool:
        first = list(cells.iloc[0])
        # Pandas numbers the columns beside the ids. Beside anything else, a 0 is a value.
        counting = first[1:] == [str(position) for position in range(len(first) - 1)]
        counting = counting and len(first) > 1 and self.known.count(cells.iloc[1:, 0]) > 0
        words = not any(map(is_number, first)) or (counting and not is_number(first[0]))
        recurs = (cells.iloc[1:1000] == first).any(axis=None) and not counting
        return words and not recurs and not self.known.count(first[:1])


def may_hold_ids(table: Table, names: list[str]) -> list[str]:
    """Measurements can equal ids by chance, so past the first column only text may stand in."""
    texts = [name for name in names[1:] if not is_number(str(table.frame[name].iloc[0]))]
    return [name for name in (*names[:1], *texts) if not is_nested(table.frame[name])]


def _without(ids: pa.Array, prefix: str) -> pa.Array:
    """Those that have this prefix, less it."""
    prefix = decomposed(pa.array([prefix]))[0].as_py()
    return pc.utf8_slice_codeunits(ids.filter(pc.starts_with(ids, prefix)), len(prefix))
