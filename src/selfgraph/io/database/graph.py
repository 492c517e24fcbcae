"""A database with its keys, as the tables of nodes and edges that the builder takes."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from selfgraph.cells.ids import prefixed
from selfgraph.cells.keys import rows_of
from selfgraph.errors import InputError, warn
from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.io.database.times import (
    ByTable,
    Join,
    KnownCells,
    known_cells,
    later_rows,
    own_times,
    row_times,
)
from selfgraph.io.source import Source, edge_table
from selfgraph.schema import Options, Table
from selfgraph.schema.database.keys import check_unique, infer_keys
from selfgraph.schema.database.names import noun_of, relation_name
from selfgraph.schema.database.roles import infer_time, is_link_table
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.model import FEATURE_TYPES, ForeignKey, type_of
from selfgraph.schema.names import person_and_thing
from selfgraph.schema.options import finish
from selfgraph.wording import counted, listed


class NoKeys(InputError):
    """Nothing joins the tables."""


def as_source(database: Database, options: Options) -> Source:
    _complete_keys(database, options)
    _move_link_columns(database, options)
    joins = [
        _join(database, each, key) for each in database.tables for key in each.keys.foreign_keys
    ]
    times = own_times(database, needed=options.until is not None)
    kept = {each: np.ones(len(each.table), bool) for each in database.tables}
    if options.until is not None:
        kept = {
            each: ~late for each, late in later_rows(database, times, joins, options.until).items()
        }
    described = [each for each in database.tables if not each.keys.link and kept[each].any()]
    ids = [_ids(database, each, times).filter(kept[each]) for each in described]
    nodes = {each: np.full(len(each.table), -1) for each in kept}
    for each, ends in zip(described, pairwise(np.cumsum([0, *map(len, ids)])), strict=True):
        nodes[each][kept[each]] = np.arange(*ends)
    # A date that is a label must not become the edges' time.
    dates = row_times(
        {t: own for t, own in times.items() if t.roles.get(t.keys.time or "") != "label"}, joins
    )
    known = partial(known_cells, times=times, until=options.until)
    edges = [
        _edges(each, joins, nodes, kept[each], dates.get(each), known) for each in database.tables
    ]
    if not (tables := [table for some in edges for table in some if len(table)]):
        raise InputError(f"{database.title} has no two rows left that a key joins.")
    codes = np.arange(len(ids)).repeat([*map(len, ids)])
    names: Any = pd.Index([type_of(each.name) for each in described])
    notes = [_describe(each, kept[each]) for each in database.tables]
    notes += [*database.notes, *_unlinked(described, nodes, tables)]
    return Source(
        tables,
        [_node_table(each, nodes[each], options, known) for each in described],
        index=NodeIndex(np.asarray(pa.concat_arrays(ids)), pd.Categorical.from_codes(codes, names)),
        tables=[each.keys for each in database.tables],
        notes=notes,
    )


def labels_of(database: Database, options: Options) -> pd.DataFrame:
    """The labels under the names that they were asked for by."""
    if not options.label:
        raise InputError(f"{database.title} needs a `label=`, written as table.column.")
    database.follow(options)
    infer_keys(database, may_ask=False)
    for each in (each for each in database.tables if not each.keys.primary_key):
        each.keys.time = infer_time(each, needed=False)  # It is part of their ids.
    times, columns = own_times(database, needed=False), {}
    for wanted in map(str, options.label):
        each, name = database.column(wanted)
        is_key = any(name in key.columns for key in each.keys.foreign_keys)
        cells = _as_classes(each, name) if is_key else each.table.frame[name].array
        ids = np.asarray(_ids(database, each, times))
        columns[wanted] = pd.Series(cells, pd.Index(ids, name="id"))
    return pd.DataFrame(columns).reset_index()


def _as_classes(each: DatabaseTable, name: str) -> Array:
    """A key as text, since it is a class however many values it has."""
    return np.asarray(each.values([name]).cast(pa.string()), object)


def _complete_keys(database: Database, options: Options) -> None:
    database.follow(options)
    if not options.schema.tables or options.keys:
        infer_keys(database, may_ask=not database.declares_keys)
    if not any(each.keys.foreign_keys for each in database.tables):
        raise NoKeys(
            f"{database.title} has no key that joins its tables: name one, as in "
            "`keys={'orders.buyer': 'customers'}`."
        )
    for each in database.tables:
        keys = each.keys
        if not options.schema.tables:
            keys.time = keys.time or infer_time(each, needed=options.until is not None)
            keys.link = is_link_table(each, database)
            _order_keys(each)
        keys.link = keys.link and "label" not in each.roles.values()
        keys.link = keys.link and all(map(each.makes_edges, keys.foreign_keys))
        if keys.link and len(keys.foreign_keys) != 2:
            raise InputError(f"To be a link table, {each.name} needs two foreign keys.")


def _order_keys(each: DatabaseTable) -> None:
    """The first is a link's source: as in an edge table, the person, or else the first column."""
    keys = each.keys.foreign_keys
    keys.sort(key=lambda key: [*map(each.table.names.index, key.columns)])
    for nouns in ([noun_of(key.table) for key in keys], [key.columns[0] for key in keys]):
        if pair := person_and_thing(nouns):
            keys.insert(0, keys.pop(nouns.index(pair[0])))
            return


def _move_link_columns(database: Database, options: Options) -> None:
    """The columns that a schema gives a link table describe edges, even if listed under nodes."""
    links, schema = [each for each in database.tables if each.keys.link], options.schema
    for each in links:
        saved = next((t.columns for t in schema.edges if t.relation == each.name), {})
        each.roles = {name: saved[name] for name in each.table.names if name in saved} | each.roles
    types = {type_of(each.name) for each in links}
    options.schema = replace(schema, nodes=[t for t in schema.nodes if t.node_type not in types])


def _join(database: Database, child: DatabaseTable, key: ForeignKey) -> Join:
    parent, values = database.table(key.table), child.values(key.columns)
    check_unique(parent, key.references)
    rows = rows_of(values, parent.values(key.references))
    dangling = values.filter(rows < 0).drop_null()
    name = relation_name(child.name, key.columns)
    if values.null_count:
        database.notes.append(f"{name}: blank in {counted(values.null_count, 'row')}.")
    if len(dangling):
        lost = f"{counted(len(dangling), 'row')} with a key that {parent.name} lacks"
        examples = listed(dangling.unique()[:100].to_pylist(), 3)
        database.notes.append(warn(f"{name}: no edge for {lost} ({examples})."))
    return Join(child, key, parent, rows)


def _ids(database: Database, each: DatabaseTable, times: ByTable) -> pa.Array:
    if columns := each.keys.primary_key:
        check_unique(each, columns)
        values = each.values(columns)
        each.table.refuse(
            np.asarray(values.is_null()), f"has no value in its key {listed(columns)}"
        )
    else:
        values = _natural_key(database, each, times.get(each))
    return prefixed(values, type_of(each.name))


def _natural_key(database: Database, each: DatabaseTable, times: Array | None) -> pa.Array:
    """Each row's keys and time, and its number among the rows that share them.

    Unlike a row number, it stays the same when other rows are deleted or reordered.
    """
    keys = (key for table in database.tables for key in table.keys.foreign_keys)
    referenced = (name for key in keys if key.table == each.name for name in key.references)
    parts = [each.values([name]) for name in sorted({*referenced, *each.key_columns})]
    if times is not None:
        text = np.datetime_as_string(times, "auto") if times.dtype.kind == "M" else times
        parts.append(pa.array(text, mask=pd.isna(times)))
    heads = _with_commas([*parts, pa.nulls(len(each.table))])
    groups = rows_of(heads, heads)
    numbers = pd.Series(groups).groupby(groups).cumcount() + 1
    return _with_commas([*parts, pa.array(numbers)])


def _with_commas(parts: list[pa.Array]) -> pa.Array:
    text = pa.large_string()
    cells = (part.cast(text).fill_null("") for part in parts)
    return pc.binary_join_element_wise(*cells, pa.scalar(",", text))


def _edges(
    each: DatabaseTable,
    joins: list[Join],
    nodes: ByTable,
    kept: Array,
    dates: Array | None,
    known: KnownCells,
) -> list[Table]:
    """A relation for each of its foreign keys or, if it is a link table, one for its rows."""
    own = [join for join in joins if join.child is each and each.makes_edges(join.key)]
    parents = [np.append(nodes[join.parent], -1)[join.rows] for join in own]
    relations = {
        relation_name(each.name, join.key.columns): [nodes[each], ends]
        for join, ends in zip(own, parents, strict=True)
    }
    tables = []
    for name, pair in [(each.name, parents)] if each.keys.link else sorted(relations.items()):
        real = kept & (pair[0] >= 0) & (pair[1] >= 0)
        times = {} if dates is None else {"time": dates[real]}
        roles = dict.fromkeys(times, "time")
        table = edge_table(name, np.array(pair)[:, real], times, relation=name, columns=roles)
        if each.keys.link:
            _add_own_columns(table, each, real, known)
        tables.append(table)
    return tables


def _add_own_columns(table: Table, each: DatabaseTable, rows: Array, known: KnownCells) -> None:
    """Give a link table's edges its features and its weight."""
    used, taken = (*FEATURE_TYPES, "feature", "weight", "weight+number"), each.key_columns
    roles = {
        name: role
        for name, role in each.roles.items()
        if role in used and name not in (*taken, each.keys.time, *table.names)
    }
    if roles:
        frame = known(each, rows)
        table.frame = table.frame.assign(**{name: frame[name].array for name in roles})
        table.schema.columns |= roles
        finish(table)


def _node_table(each: DatabaseTable, nodes: Array, options: Options, known: KnownCells) -> Table:
    kept, table = nodes >= 0, each.table
    if options.until is not None:
        table = replace(table, frame=known(each, kept))
    table.nodes, table.notes = (
        nodes[kept],
        [n for n in table.notes if not n.endswith("the header.")],
    )
    table.schema.columns |= dict.fromkeys(each.key_columns, "key")
    for key in each.keys.foreign_keys:
        for name in (name for name in key.columns if each.roles.get(name) == "label"):
            table.frame[name] = _as_classes(each, name)[kept]
    return table


def _unlinked(described: list[DatabaseTable], nodes: ByTable, edges: list[Table]) -> list[str]:
    """A note of the rows that have no edge, such as drivers who had not yet raced by `until`."""
    ends = np.concatenate([np.ravel(np.asarray(table.nodes)) for table in edges])
    degrees = np.bincount(ends, minlength=1 + max(rows.max() for rows in nodes.values()))
    alone = {each: np.sum(degrees[nodes[each][nodes[each] >= 0]] == 0) for each in described}
    counts = ", ".join(f"{count:,} of {each.name}" for each, count in alone.items() if count)
    return [f"Rows without edges, which only their columns describe: {counts}."] if counts else []


def _describe(each: DatabaseTable, kept: Array) -> str:
    keys = each.keys
    ids = f"nodes with ids from {listed(keys.primary_key) or 'their keys'}"
    phrases = [f"{counted(kept.sum(), 'row')} as {'edges' if keys.link else ids}"]
    for key in keys.foreign_keys:
        unused = "" if each.makes_edges(key) else " (left out)"
        phrases.append(f"{listed(key.columns)} → {key.table}{unused}")
    return f"{each.name}: {'; '.join([*phrases, *[f'times in {keys.time!r}'] * bool(keys.time)])}."
