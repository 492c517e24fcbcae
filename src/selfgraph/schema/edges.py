"""The roles of an edge table's columns, and the types of its ends."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.arrays import Array
from selfgraph.cells.dates import as_times
from selfgraph.cells.distinct import HASH_BYTES
from selfgraph.cells.ids import factorize_ids
from selfgraph.cells.numbers import as_numbers
from selfgraph.cells.spelling import is_number
from selfgraph.cells.text import CellError
from selfgraph.errors import InputError
from selfgraph.memory import require
from selfgraph.schema import names
from selfgraph.schema.ends import Sample, find_ends
from selfgraph.schema.options import EDGE_KEYWORDS, Options, finish
from selfgraph.schema.table import Table, is_position
from selfgraph.schema.times import are_years
from selfgraph.spill import blocks
from selfgraph.wording import listed

_FIRST_DATE = 18000101  # A column that is always this large holds dates or Unix times.


def infer_edges(table: Table, options: Options, alone: bool = True) -> None:
    """Complete the table's schema. Unless it is `alone`, another may have the named columns."""
    schema, by_ids = table.schema, table.nodes is None
    keywords = {*EDGE_KEYWORDS, "drop"} if table.groups else {*EDGE_KEYWORDS}
    if not alone and not all(map(table.get, options.columns("source") + options.columns("target"))):
        keywords -= {"source", "target"}  # They are another table's.
    options.apply(table, options.saved("edges", schema, table.names), *keywords)
    options.check_found([table], *(EDGE_KEYWORDS if alone else ()))
    if table.free and not schema.complete:
        _assign_by_name(table, options)
    if schema.column("graph"):  # The edges of a collection may hold the labels of their graphs.
        for name in options.label:
            if options.nodes is None or not is_position(name):
                schema.columns |= dict.fromkeys(options.select(table, "label", name), "label")
    if by_ids:
        find_ends(table)
        if not schema.complete:
            _assign_by_values(table)
            _refuse_absent_links(table)
        _assign_node_types(table, options)
    finish(table)


def _assign_by_name(table: Table, options: Options) -> None:
    """Usual names, and the headers that Neo4j and Gephi write."""
    schema, frame = table.schema, table.frame
    found = {role: table.find(usual) for role, usual in names.EDGE_COLUMNS.items()}
    found["relation"] = next((n for n in table.free if n in (":TYPE", "_type")), found["relation"])
    times = (table.find([usual]) for usual in names.EDGE_COLUMNS["time"])
    # `until` must not pass over a time that cannot be read, so the builder will name that cell.
    unreadable = None if options.until is None else found["time"]
    found["time"] = next((name for name in times if name and _are_times(frame[name])), unreadable)
    if table.nodes is None and options.graph_column is None:
        found["graph"] = table.find(names.GRAPHS)
    if kind := table.find(["type"]):
        words = {str(cell).lower() for cell in frame[kind].head(1000)}
        found["direction"] = kind if words <= {"directed", "undirected"} else None
    for role, name in found.items():
        needed = 0 if table.nodes is not None else 2 - len(schema.having("source", "target"))
        has_room = len({*table.free} - {names.UNNAMED}) > needed
        if not name or not has_room or schema.column(role) or getattr(schema, role, None):
            continue
        # These two may as well hold counts, scores or notes.
        if names.plain(name) not in ("interaction", "rel") or _are_few_words(frame[name]):
            schema.assign(name, role)


def _assign_by_values(table: Table) -> None:
    """Without a header, what follows the ends is a weight, a time or a relation."""
    schema, frame = table.schema, table.frame
    others = [name for name in table.free if name != names.UNNAMED]
    if table.named:
        name = table.find(names.LIKELY_WEIGHTS)
        follows = name and table.names.index(name) > table.names.index(str(schema.column("target")))
        if name and follows and not schema.column("weight") and _are_positive(frame[name]):
            schema.assign(name, "weight")
        return
    for name in others[:3]:
        numbers, role = _numbers(frame[name].head(100_000)), None
        if numbers is not None:
            role = "time" if are_years(numbers) or numbers.min() >= _FIRST_DATE else None
            role = role or ("weight" if name == others[0] else None)
        elif _are_times(frame[name]):
            role = "time"
        elif name == others[0] and _are_few_words(frame[name]):
            role = "relation"
        if role and not schema.column(role) and not getattr(schema, role, None):
            schema.assign(name, role)


def _numbers(column: pd.Series) -> Array | None:
    """Its numbers, if most cells are plain ones. A stray word is left for the builder to name."""
    cells = [str(cell) for cell in column.head(200).tolist()]
    if 2 * sum(map(is_number, cells)) <= len(cells):
        return None
    try:
        numbers = as_numbers(column)
    except CellError:
        return np.ones(1)
    return np.compress(~np.isnan(numbers), numbers)


def _are_few_words(column: pd.Series) -> bool:
    sample = Sample.of(column, 1000)
    return sample.is_words and len(sample.values) <= max(20, len(sample.cells) / 4)


def _are_positive(column: pd.Series) -> bool:
    """A weight that was not asked for must not remove an edge, or stop a run."""
    with suppress(CellError):
        numbers = as_numbers(column)
        parts = (numbers[rows] for rows in blocks(len(numbers)))
        return all((np.isfinite(part) & (part > 0)).all() for part in parts)
    return False


def _are_times(column: pd.Series) -> bool:
    """A time that was not asked for must not stop a run, so it counts only if it all parses."""
    with suppress(CellError):
        return not pd.isna(as_times(column)).all()
    return False


def _refuse_absent_links(table: Table) -> None:
    """Surveys and benchmarks list unlinked pairs too, with a 0 beside them."""
    if table.schema.column("weight"):
        return
    source, target = (table.frame[name] for name in table.schema.having("source", "target"))
    for name in [name for name in table.free if name != names.UNNAMED][:10]:
        words = {
            str(cell).lower().removesuffix(".0")
            for cell in table.frame[name].iloc[:: 1 + len(table) // 1000]
        }
        if words not in ({"0", "1"}, {"false", "true"}, {"no", "yes"}):
            continue
        require(3 * (source.nbytes + target.nbytes))
        count = pd.concat([source, target]).nunique()
        if names.LINK_FLAG.fullmatch(name) or len(table) >= count * (count - 1) / 2 > 3:
            raise InputError(
                f"{table.title}: a 0 in {name!r} may mean that there is no edge: if so, read it "
                f"with `weight={name!r}`, and if not, with `types={{{name!r}: 'ignore'}}`."
            )


def _assign_node_types(table: Table, options: Options) -> None:
    schema = table.schema
    source, target = str(schema.column("source")), str(schema.column("target"))
    said = schema.bipartite if options.bipartite is None else options.bipartite
    schema.bipartite = None
    if options.bipartite is False and schema.source_type != schema.target_type:
        schema.source_type = schema.target_type = None
    sides = [bool(getattr(schema, r) or schema.column(r)) for r in ("source_type", "target_type")]
    if sides[0] != sides[1]:
        raise InputError(f"{table.title} needs a type for both ends of its edges, or for neither.")
    may_infer = table.named and not schema.complete and not schema.column("graph")
    if all(sides) or said is False or not (said or may_infer):
        return
    types = names.entity(source), names.entity(target)
    first, second = (table.find([names.plain(end) + "type"]) for end in types)
    spaces = names.id_space(source), names.id_space(target)
    if first and second:
        if not said:
            _refuse_split_nodes(table, {source: first, target: second})
        schema.columns |= {first: "source_type", second: "target_type"}
    elif all(spaces) and spaces[0] != spaces[1]:
        schema.source_type, schema.target_type = spaces
    elif said or _are_two_types(table, source, target):
        named = table.named and types[0] != types[1]
        schema.source_type, schema.target_type = types if named else ("source", "target")


def _refuse_split_nodes(table: Table, type_columns: dict[str, str]) -> None:
    """If many text ids come with several types, those may describe the edges instead."""
    top = table.frame.head(10_000).astype(dict.fromkeys(type_columns, str))
    ids = pd.concat([top[name] for name in type_columns])
    types = pd.concat([top[name] for name in type_columns.values()])
    counts = types.astype(str).str.lower().groupby(ids.to_numpy()).nunique()
    if (counts > 1).mean() > 0.1 and not all(map(is_number, counts.index[:100])):
        raise InputError(
            f"{table.title}: {counts.idxmax()!r} has several types in "
            f"{listed(type_columns.values())}: read it with `bipartite=False` if it is one node, "
            "or with `bipartite=True` if those are different nodes."
        )


def _filled(column: pd.Series) -> pd.Series:
    return column.dropna() if column.hasnans else column


def _are_two_types(table: Table, source: str, target: str) -> bool:
    """Whether user 1 and film 1 are two nodes. Text ids that never coincide need no types."""
    if not names.may_be_two_types(source, target):
        return False
    ends = [factorize_ids(_filled(table.frame[name]), True)[0] for name in (source, target)]
    integers = all(pa.types.is_integer(ids.type) for ids in ends)
    first, second = (ids if integers else ids.cast(pa.large_string()) for ids in ends)
    require(HASH_BYTES * len(second) / 2)
    common = first.filter(pc.is_in(first, second))
    if names.person_and_thing([source, target]):
        return integers or len(common) > 0
    if integers and len(common):
        raise InputError(
            f"{table.title}: {common[0]} is in both {source!r} and {target!r}, and may be one "
            "node or two: read it with `bipartite=False` if the ends are of one type, or with "
            "`bipartite=True` if they are different things."
        )
    return False
