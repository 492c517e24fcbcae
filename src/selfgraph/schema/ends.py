"""Which two columns are the ends of the edges. If two readings are possible, it asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NoReturn, Self

import pandas as pd

from selfgraph.cells.distinct import HASH_BYTES
from selfgraph.cells.spelling import is_date, is_number
from selfgraph.cells.text import MISSING, sample_rows
from selfgraph.errors import InputError
from selfgraph.memory import require
from selfgraph.schema import names
from selfgraph.schema.table import Table
from selfgraph.spill import blocks
from selfgraph.wording import listed

_MAX_COLUMNS = 24
_FEW = 20
_PREDICATE = re.compile(r"[a-z]*(?:[_/:][a-z]+|(?<=[a-z])[A-Z][a-z]+)+")  # born_in, worksFor
_LIST_OF_CODES = re.compile(r"([A-Za-z_]+)\d+(?: \1\d+)+")  # t1 t2


@dataclass(frozen=True)
class Sample:
    """Some of a column's cells."""

    name: str
    cells: list[str]
    values: frozenset[str]

    @classmethod
    def of(cls, column: pd.Series, count: int) -> Self:
        drawn, cells = sample_rows(len(column), count), list[str]()
        for rows in blocks(len(column)):
            own = drawn[(rows.start <= drawn) & (drawn < rows.stop)] - rows.start
            cells += map(str, column.iloc[rows].iloc[own].tolist())
        values = frozenset(cell for cell in {*cells} if cell.casefold() not in MISSING)
        return cls(str(column.name), cells, values)

    @property
    def is_words(self) -> bool:
        return not any(map(is_number, self.cells[:100]))

    @property
    def is_prose(self) -> bool:
        return sum(cell.count(" ") for cell in self.cells) > 3 * len(self.cells)

    @property
    def is_key(self) -> bool:
        return len(self.values) == len(self.cells)

    def shared(self, other: Sample) -> int:
        return len(self.values & other.values)


def find_ends(table: Table) -> None:
    """Give two columns the roles of source and target, unless they have been named."""
    schema = table.schema
    ends = [schema.column("source"), schema.column("target")]
    if None in ends:
        taken = {*schema.columns, names.UNNAMED} - {*ends}
        free = [name for name in table.names if name not in taken]
        pair = _in_order_of_types(_named_ends(table, free) or _likely_ends(table, free), table)
        for side, role in enumerate(("source", "target")):
            ends[side] = ends[side] or next(n for n in (*pair[side:], *pair) if n not in ends)
            schema.assign(str(ends[side]), role)
            _refuse_cut_ids(table, str(ends[side]))
    if _are_swapped(str(ends[0]), str(ends[1]), table):
        raise InputError(
            f"{table.title} has edges from the type {schema.source_type!r} to "
            f"{schema.target_type!r}, so they cannot lead from {ends[0]!r} to {ends[1]!r}."
        )


def are_measurements(column: pd.Series) -> bool:
    """Whether its first cells are dates, or mostly fractions."""
    cells = list(map(str, column.head(200).tolist()))
    fractions = sum(bool(re.fullmatch(r"-?\d+[.,]\d*[1-9]", cell)) for cell in cells)
    return 2 * fractions > len(cells) or all(map(is_date, cells))


def _are_swapped(source: str, target: str, table: Table) -> bool:
    """Whether an end is named after the other end's type."""
    first, second = table.schema.source_type, table.schema.target_type
    return first != second and (names.entity(source) == second or names.entity(target) == first)


def _in_order_of_types(pair: tuple[str, str], table: Table) -> tuple[str, str]:
    """Where the types are given, their names tell which end is which, or else the table's order."""
    first, second = table.schema.source_type, table.schema.target_type
    if first != second and pair == names.person_and_thing(pair):
        person_first = first in names.PEOPLE or second in names.THINGS
        thing_first = first in names.THINGS or second in names.PEOPLE
        if person_first == thing_first:
            thing_first = table.names.index(pair[1]) < table.names.index(pair[0])
        pair = pair[::-1] if thing_first else pair
    return pair[::-1] if _are_swapped(*pair, table) else pair


def _named_ends(table: Table, free: list[str]) -> tuple[str, str] | None:
    by_type = {names.entity(name): name for name in free}
    source, target = (
        by_type.get(str(t)) for t in (table.schema.source_type, table.schema.target_type)
    )
    if source and target and source != target:
        return source, target
    pair = names.usual_ends(free)
    # In `person,company,from,to`, the usual names are those of times.
    if pair and len(free) > 3 and not {*pair} & {*free[:2]}:
        cells = map(str, table.frame[pair[0]].head(200))
        return None if all(is_date(c) or re.fullmatch(r"(19|20)\d\d", c) for c in cells) else pair
    return pair


def _likely_ends(table: Table, free: list[str]) -> tuple[str, str]:
    """The first two columns that can hold ids, unless names or values speak for others."""
    frame, columns = table.frame, free[:_MAX_COLUMNS]
    if len(table.names) - table.n_index > 2:
        columns = [name for name in columns if names.plain(name) not in names.ROW_NUMBERS]
        measured = [name for name in columns if are_measurements(frame[name])]
        # Ids may look like amounts or dates, if they come first and lead to each other.
        are_ids = measured[:2] == columns[:2] != [] and _overlap(frame.head(2000), *columns[:2])
        if len(columns) - len(measured) > 1 and not are_ids:
            columns = [name for name in columns if name not in measured]
    if len(columns) < 2:
        raise InputError(
            f"{table.title} needs two different columns for the ends of its edges, but has "
            f"{listed(table.names[table.n_index :])}: name them with `source=` and `target=`."
        )
    samples = [Sample.of(frame[name], 5000 if len(columns) > 2 else 500) for name in columns]
    first, second = samples[:2]
    if pair := _twin_ends(first, second, columns, free):
        return pair
    if pair := names.person_and_thing(columns):
        ends = [each for each in samples if each.name in pair]
        start = samples.index(ends[0])
        # Only keys may stand before them, as in `order_id,customer_id,product_id`.
        if samples[start + 1] is not ends[1] or not all(each.is_key for each in samples[:start]):
            _ask(table, f"{listed(pair)} are not its first columns", [samples[:2], ends])
        return pair
    if len(samples) == 3 and (pair := _ends_of_triples(table, samples)):
        return pair
    _refuse_other_readings(table, samples)
    return first.name, second.name


def _twin_ends(
    first: Sample, second: Sample, columns: list[str], free: list[str]
) -> tuple[str, str] | None:
    """Two columns that are named alike, such as `from_dock` and `to_dock`, or `u1` and `u2`."""
    opposites = [*names.twins(columns, names.OPPOSITES)]
    is_series = len({re.sub(r"\d+", "", name) for name in free[:3]}) == 1  # As V1, V2, V3.
    counters = [] if is_series else [*names.twins(columns[:3], names.COUNTERS)]
    for pair in opposites + counters:
        # Further along, such names count only after a key: `ride,bike,from_dock,to_dock`.
        after_key = first.is_key and not first.shared(second) and len(opposites) < 2
        follows = second.name in pair and (pair in opposites or not first.shared(second))
        if {*pair} == {*columns[:2]} or follows or after_key:
            return pair
    return None


def _overlap(frame: pd.DataFrame, first: str, second: str = "") -> bool:
    return second in frame and bool(frame[first].astype(str).isin(frame[second].astype(str)).any())


def _ends_of_triples(table: Table, samples: list[Sample]) -> tuple[str, str] | None:
    """The head and the tail, if a relation stands between them or before them."""
    first, second, tail = samples
    for relation, head in (second, first), (first, second):
        count, middle = len(relation.values), relation is second
        if not relation.is_words or relation.shared(head) or relation.shared(tail):
            continue
        if head.is_words != tail.is_words or count > min(len(head.values), len(tail.values)):
            continue
        predicates = sum(bool(_PREDICATE.fullmatch(word)) for word in relation.values)
        linked = head.shared(tail) and (middle or not relation.is_key)
        if linked or (middle and 2 * predicates > count):
            if not table.schema.column("relation") and table.schema.relation is None:
                table.schema.assign(relation.name, "relation")
            return head.name, tail.name
    return None


def _refuse_other_readings(table: Table, samples: list[Sample]) -> None:
    first, second, *rest = samples
    shared, columns = first.shared(second), [table.frame[each.name] for each in (first, second)]
    top = list(map(str, columns[0].head(100)))
    counts_rows = len(top) > 2 and is_number(top[0]) and top == _counting_from(top[0], len(top))
    if rest and counts_rows and second.shared(rest[0]):
        _ask(table, f"{first.name!r} may be a row number or id", [samples[:2], samples[1:3]])
    for a, b in combinations(samples, 2):
        sizes, common = (len(a.values), len(b.values)), a.shared(b)
        # Small numbers, such as counts and ratings, equal ids and one another by chance.
        alike = 4 * common >= max(sizes) and (common > 1 or a is not first)
        numerous = 2 * min(sizes) >= min(len(first.values), len(second.values))
        if common > 2 * shared and (a.is_words or (alike and numerous)):
            _ask(
                table,
                f"{a.name!r} and {b.name!r} share more ids than the first two columns",
                [(first, second), (a, b)],
            )
    if rest and not shared:
        _refuse_words_as_end(table, first, second, rest)
        _refuse_words_as_end(table, second, first, rest)
    if len(table) > _FEW and first.is_key and _is_unique(columns[0]):
        if not _overlap(table.frame, first.name, second.name):
            _ask(table, "no row would lead to another, as in a table of nodes", [samples[:2]])
        if names.plain(first.name) in names.IDS and not names.REFERENCE.fullmatch(second.name):
            _ask(table, f"each {first.name!r} has one row, as in a table of nodes", [samples[:2]])


def _is_unique(column: pd.Series) -> bool:
    """The first rows of a long table nearly always settle it."""
    if not column.head(100_000).is_unique:
        return False
    require(column.nbytes + HASH_BYTES * len(column) / 2, ", or pass `source=` and `target=`")
    return column.is_unique


def _refuse_words_as_end(table: Table, end: Sample, other_end: Sample, rest: list[Sample]) -> None:
    """A column of words may describe the edges, if a later one could be the end in its place."""
    if not end.is_words:
        return
    few, pair = min(_FEW, len(table) / 2), (other_end, end)
    if len(end.values) <= few and table.frame[end.name].nunique() <= few:
        _ask(table, f"{end.name!r} holds a few repeated words", [(other_end, rest[0]), pair])
    for later in rest:
        could_be_ids = not later.is_prose if later.is_words else not other_end.is_words
        if could_be_ids and 3 * len(later.values) >= 2 * len(end.values):
            reason = f"{later.name!r} may hold ids as well as {end.name!r}"
            _ask(table, reason, [pair, (other_end, later)])


def _counting_from(start: str, count: int) -> list[str]:
    return [str(int(start) + row) for row in range(count)] if start in ("0", "1") else []


def _refuse_cut_ids(table: Table, name: str) -> None:
    cells = [cell for cell in table.frame[name].head(100).tolist() if isinstance(cell, str)]
    if cells and table.separator and all(c.count("(") != c.count(")") for c in cells):
        reason = "ids that were cut at a separator: put them in quotes"
    elif cells and 2 * sum(bool(_LIST_OF_CODES.fullmatch(cell)) for cell in cells) >= len(cells):
        reason = "lists of ids: write a row for each edge"
    else:
        return
    raise InputError(
        f"{table.title}: cells such as {cells[0]!r} may be {reason}, or take them as they are "
        "with `source=` and `target=`."
    )


def _ask(table: Table, reason: str, pairs: list[Sequence[Sample]]) -> NoReturn:
    ordered = (sorted((end.name for end in pair), key=table.names.index) for pair in pairs)
    readings = ", or ".join(f"`source={a!r}` `target={b!r}`" for a, b in ordered)
    raise InputError(
        f"{table.title}: the ends of the edges are unclear, as {reason}: "
        f"name them, for example with {readings}."
    )
