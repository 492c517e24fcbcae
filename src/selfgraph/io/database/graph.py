"""A database with its keys, as the tables of nodes and edges that the builder takes."""

from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.cells.ids import prefixed
from selfgraph.cells.keys import rows_of
from selfgraph.errors import InputError, warn
from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.io.database.times import (
    ByTable,
    Join,
    later_rows,
    own_times,
    row_times,
    without_later_dates,
)
from selfgraph.io.source import Source, edge_table
from selfgraph.schema import Options, Table
from selfgraph.schema.database.keys import check_unique, infer_keys
from selfgraph.schema.database.roles import infer_time, is_link_table
from selfgraph.schema.database.tables import Database, DatabaseTable
from selfgraph.schema.model import ForeignKey, type_of
from selfgraph.wording import counted, listed


class NoKeys(InputError):
    """Nothing joins the tables."""


def as_source(database: Database, options: Options) -> Source:
    _complete_keys(database, options)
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
    ids = [_ids(each).filter(kept[each]) for each in described]
    nodes = {each: np.full(len(each.table), -1) for each in kept}
    for each, ends in zip(described, pairwise(np.cumsum([0, *map(len, ids)])), strict=True):
        nodes[each][kept[each]] = np.arange(*ends)
    # A date that is a label must not become the edges' time.
    dates = row_times(
        {t: own for t, own in times.items() if t.roles.get(t.keys.time or "") != "label"}, joins
    )
    edges = [_edges(each, joins, nodes, kept[each], dates.get(each)) for each in database.tables]
    if not (tables := [table for some in edges for table in some if len(table)]):
        raise InputError(f"{database.title} has no two rows left that a key joins.")
    codes = np.arange(len(ids)).repeat([*map(len, ids)])
    names: Any = pd.Index([type_of(each.name) for each in described])
    notes = [_describe(each, kept[each]) for each in database.tables]
    notes += [*database.notes, *_unlinked(described, nodes, tables)]
    return Source(
        tables,
        [_node_table(each, nodes[each], options) for each in described],
        index=NodeIndex(np.asarray(pa.concat_arrays(ids)), pd.Categorical.from_codes(codes, names)),
        tables=[each.keys for each in database.tables],
        notes=notes,
    )


def labels_of(database: Database, options: Options) -> pd.DataFrame:
    """The labels under the names that they were asked for by. Only primary keys matter here."""
    if not options.label:
        raise InputError(f"{database.title} needs a `label=`, written as table.column.")
    database.follow(options)
    infer_keys(database, may_ask=False)
    columns = {}
    for wanted in map(str, options.label):
        each, name = database.column(wanted)
        is_key = any(name in key.columns for key in each.keys.foreign_keys)
        cells = _as_classes(each, name) if is_key else each.table.frame[name].array
        columns[wanted] = pd.Series(cells, pd.Index(np.asarray(_ids(each)), name="id"))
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
        keys.link = keys.link and "label" not in each.roles.values()
        keys.link = keys.link and all(map(each.makes_edges, keys.foreign_keys))
        if keys.link and len(keys.foreign_keys) != 2:
            raise InputError(f"To be a link table, {each.name} needs two foreign keys.")
        # Sources list keys in any order, and the graph should not depend on that.
        keys.foreign_keys.sort(key=attrgetter("columns"))


def _join(database: Database, child: DatabaseTable, key: ForeignKey) -> Join:
    parent, values = database.table(key.table), child.values(key.columns)
    check_unique(parent, key.references)
    rows = rows_of(values, parent.values(key.references))
    dangling = values.filter(rows < 0).drop_null()
    name = _relation(child, key)
    if values.null_count:
        database.notes.append(f"{name}: blank in {counted(values.null_count, 'row')}.")
    if len(dangling):
        lost = f"{counted(len(dangling), 'row')} with a key that {parent.name} lacks"
        examples = listed(dangling.unique()[:100].to_pylist(), 3)
        database.notes.append(warn(f"{name}: no edge for {lost} ({examples})."))
    return Join(child, key, parent, rows)


def _ids(each: DatabaseTable) -> pa.Array:
    """By its primary key, or else by its rows' numbers from 1."""
    values = pa.array(np.arange(1, len(each.table) + 1))
    if columns := each.keys.primary_key:
        check_unique(each, columns)
        values = each.values(columns)
        each.table.refuse(
            np.asarray(values.is_null()), f"has no value in its key {listed(columns)}"
        )
    return prefixed(values, type_of(each.name))


def _edges(
    each: DatabaseTable, joins: list[Join], nodes: ByTable, kept: Array, dates: Array | None
) -> list[Table]:
    """A relation for each of its foreign keys or, if it is a link table, one for its rows."""
    own = [join for join in joins if join.child is each and each.makes_edges(join.key)]
    parents = [np.append(nodes[join.parent], -1)[join.rows] for join in own]
    relations = {
        _relation(each, join.key): [nodes[each], ends]
        for join, ends in zip(own, parents, strict=True)
    }
    tables = []
    for name, pair in ({each.name: parents} if each.keys.link else relations).items():
        real = kept & (pair[0] >= 0) & (pair[1] >= 0)
        times = {} if dates is None else {"time": dates[real]}
        roles = dict.fromkeys(times, "time")
        tables.append(
            edge_table(name, np.array(pair)[:, real], times, relation=name, columns=roles)
        )
    return tables


def _node_table(each: DatabaseTable, nodes: Array, options: Options) -> Table:
    kept, table = nodes >= 0, each.table
    if options.until is not None:
        table = replace(table, frame=without_later_dates(each, kept, options.until))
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


def _relation(child: DatabaseTable, key: ForeignKey) -> str:
    return f"{child.name}.{'+'.join(key.columns)}"


def _describe(each: DatabaseTable, kept: Array) -> str:
    keys = each.keys
    ids = f"nodes with ids from {listed(keys.primary_key) or 'their row numbers'}"
    phrases = [f"{counted(kept.sum(), 'row')} as {'edges' if keys.link else ids}"]
    for key in keys.foreign_keys:
        unused = "" if each.makes_edges(key) else " (left out)"
        phrases.append(f"{listed(key.columns)} → {key.table}{unused}")
    return f"{each.name}: {'; '.join([*phrases, *[f'times in {keys.time!r}'] * bool(keys.time)])}."
