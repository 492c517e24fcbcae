"""Which two columns of a table are the ends of its edges, and whether a row names them."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Table
from selfgraph.io.tables.headers import GAPS, is_date, is_number, is_value, plain, words_of
from selfgraph.wording import listed

_STEMS = [
    *[("source", end) for end in ("target", "destination", "dest")],
    *[("src", end) for end in ("dst", "dest", "tgt", "trg", "target")],
    ("from", "to"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("head", "tail"),
    ("parent", "child"),
]
_USUAL = [
    *[(a + end, b + end) for end in ("", "id", "node", "nodeid", "name") for a, b in _STEMS],
    *[(noun + a, noun + b) for noun in ("id", "node", "nodeid") for a, b in ("12", "ab")],
    ("startid", "endid"),
]
# Names that differ in these words alone may be ends, as `from_account` and `to_account` are.
_OPPOSITES = {
    *_STEMS,
    *[("user", other) for other in ("friend", "item", "product", "movie")],
    *[(stem + "er", stem + "ee") for stem in ("follow", "call", "pay")],
    ("follower", "followed"),
    ("citing", "cited"),
    ("start", "end"),
    ("subject", "object"),
    ("ego", "alter"),
}
_COUNTERS = {("0", "1"), ("1", "2"), ("a", "b")}
_TIMES = {"date", "time", "timestamp", "ts", "year", "at", "valid"}
_ROW_NUMBERS = ["index", "edgeid", "row", "rowid", "rownames"]
_WIDE = 12  # Columns that are looked through for the ends.
_LONG = 1000  # In this many rows, two values that never recur are names.


class EdgeHeader:
    def __init__(self, options: Options) -> None:
        given = (options.source, options.target, options.weight, options.graph_column or None)
        names = (name for name in (*given, *options.edge_features) if isinstance(name, str))
        self.given = {plain(name) for name in names if not is_number(name)}

    def knows(self, names: list[str]) -> bool:
        asked_for = bool(self.given) and self.given <= set(map(plain, names))
        return asked_for or names_ends(names)

    def suspects(self, cells: pd.DataFrame) -> bool:
        row = list(cells.iloc[0])
        if any(map(is_number, row[:2])):
            return False
        likely = len(cells) >= _LONG or _look_like_names(row, cells.iloc[1:100])
        return likely and not cells.iloc[1:, :2].isin(row[:2]).any(axis=None)


def names_ends(names: list[str]) -> bool:
    """Whether two of these are usual names for the ends of edges."""
    present = set(map(plain, names))
    return any(a in present and b in present for a, b in _USUAL)


def hints_at_ends(names: list[str]) -> bool:
    """Whether two of these differ as `from_account` and `to_account`, or `drug1` and `drug2` do."""
    return any(_twins(names, _OPPOSITES)) or any(_twins(names[:2], _COUNTERS))


def find_ends(table: Table, options: Options, busy: list[str | None]) -> tuple[str, str]:
    """The named columns, else those with the usual names, else the likeliest two."""
    given = options.source, options.target
    chosen = [None if end is None else table.column(end) for end in given]
    usual = ((table.find([a]), table.find([b])) for a, b in _USUAL)
    pair = next((pair for pair in usual if None not in pair), ())
    spare = [name for name in table.names if name not in (*busy, UNNAMED)]
    if not pair and None in chosen:
        _refuse_matrix(table, spare)
        if len(spare) > 2:
            spare = _likeliest(table, spare, any(chosen) or bool(options.bipartite))
    for side in (0, 1):
        names = [*pair[side:], *pair, *spare]
        chosen[side] = chosen[side] or next((name for name in names if name not in chosen), None)
    if chosen[0] is None or chosen[1] is None or chosen[0] == chosen[1]:
        raise InputError(
            f"{table.title} needs two different columns for the ends of its edges, "
            f"besides any weight, but has {listed(table.names)}."
        )
    return chosen[0], chosen[1]


def _twins(names: list[str], contrasts: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Pairs of names that differ in one of these contrasts alone, and are not of times."""
    words = {words_of(name): name for name in names if not _TIMES & {*words_of(name)}}
    for own, name in words.items():
        for a, b in sorted(contrasts):
            twin = words.get(tuple(b if word == a else word for word in own))
            if a in own and twin is not None:
                yield name, twin


def _look_like_names(row: list[str], below: pd.DataFrame) -> bool:
    """Such as `payer,payee` or `user_id,shop_id`; or `gene1,gene2`, unless `gene3` follows."""
    if any(_twins(row, _OPPOSITES)):
        return True
    if sum(len(words) > 1 and words[-1] in ("id", "name") for words in map(words_of, row)) > 1:
        return True
    stems = {words_of(name)[:-1] for name, _ in _twins(row, _COUNTERS)} - {()}
    cells = below.iloc[:, :4].to_numpy(object).ravel()
    return bool(stems) and stems.isdisjoint(words_of(cell)[:-1] for cell in cells)


def _likeliest(table: Table, names: list[str], hinted: bool) -> list[str]:
    """The first two columns, unless names or values speak for others. In doubt, the user says."""
    head = table.frame.head(_LONG)

    def cells(name: str) -> list[str]:
        return list(map(str, head[name]))

    def shared(a: str, b: str) -> set[str]:
        return {cell for cell in {*cells(a)} & {*cells(b)} if cell.casefold() not in GAPS}

    # Dates and amounts are no ends, unless the first two columns are such and lead to each other.
    measured = [name for name in names[:_WIDE] if are_measurements(head[name])]
    if len(names) - len(measured) > 1 and not (measured[:2] == names[:2] and shared(*names[:2])):
        names = [name for name in names if name not in measured]
    if len(names) > 2 and plain(names[0]) in _ROW_NUMBERS:
        names = names[1:]
    if len(names) < 3:
        return names
    first, second, third = names[:3]
    apart = not shared(first, second)
    numbers = cells(first)
    is_key = len({*numbers}) == len(numbers)
    for a, b in _twins(names, _OPPOSITES):
        # Names are weak evidence, so they must also explain the values better.
        after_key = is_key and second in (a, b)
        near = first in (a, b) or second in (a, b)
        near |= (is_key or len(words_of(a)) > 1) and not hinted
        if {a, b} == {first, second} or after_key or (apart and near and shared(a, b)):
            return [a, b]
    counts = len(numbers) > 2 and any(
        numbers == list(map(str, range(start, start + len(numbers)))) for start in (0, 1)
    )
    pairs = list(pairwise(names[1:_WIDE]))
    # Further along, a few small numbers may be shared by chance.
    pairs[1:] = [(a, b) for a, b in pairs[1:] if len(shared(a, b)) > _WIDE]
    alike = any(4 * len(shared(a, b)) >= len({*cells(a), *cells(b)}) for a, b in pairs)
    if (counts and shared(second, third)) or (is_key and apart and alike and not hinted):
        raise InputError(
            f"In {table.title}, {first!r} may be a row number or id, or where the edges start: "
            "name their ends with --source and --target."
        )
    for other in (first, second) if apart and not hinted else ():
        if not all(map(is_value, shared(other, third))):  # Numbers can equal ids by chance.
            raise InputError(
                f"In {table.title}, the columns {other!r} and {third!r} share ids, but the first "
                "two do not: name the ends of the edges with --source and --target."
            )
    return names


def are_measurements(column: pd.Series) -> bool:
    cells = list(map(str, column))
    fractions = sum(bool(re.fullmatch(r"-?\d+\.\d*[1-9]", cell)) for cell in cells)
    return 2 * fractions > len(cells) or all(map(is_date, cells))


def _refuse_matrix(table: Table, names: list[str]) -> None:
    """A matrix's first two columns would pass for the ends of a few edges."""
    frame, width = table.frame, len(names)
    square = len(frame) == width > 2
    found = square and UNNAMED in frame and list(map(str, frame[UNNAMED])) == names
    if not found and len(frame) in (2, width, width + 1) and width > 2:
        cells = frame[names].head(100).iloc[:, :100].to_numpy(str)
        wide = width > (4 if len(frame) == 2 and not table.named else 10)
        found = (wide or (square and (cells == cells.T).all())) and all(
            map(is_number, cells.ravel())
        )
    if found:
        kind = "has a row for each end" if len(frame) == 2 else "is an adjacency matrix"
        raise InputError(f"{table.title} {kind}, but an edge table has a row per edge.")
