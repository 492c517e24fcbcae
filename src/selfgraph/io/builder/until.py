"""The input as of `until`: without later edges, later nodes and the dates of later events."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.cells.dates import as_times, without_words
from selfgraph.cells.text import CellError
from selfgraph.errors import InputError, warn
from selfgraph.graph import Array
from selfgraph.graph.features import inverse
from selfgraph.io.builder.edges import edge_times
from selfgraph.io.builder.numbering import renumbered
from selfgraph.io.source import Source
from selfgraph.memory import require
from selfgraph.schema import Table
from selfgraph.schema.times import (
    are_years,
    creation_times,
    date_and_year_columns,
    is_planned,
    marks_creation,
)
from selfgraph.schema.values import read_times
from selfgraph.spill import size_of
from selfgraph.wording import counted, listed

_MAX_EARLY_SHARE = 0.1  # Of the nodes with a later date, those that already have an edge.


def cut_edges(tables: list[Table], until: Any) -> list[Table]:
    """The tables without the edges that are later than `until`, or whose time is missing."""
    if not any(table.schema.column("time") for table in tables):
        raise InputError("`until=` needs the edges' times: name their column with `time=`.")
    cut = []
    for table in tables:
        if (times := edge_times(table)) is not None:
            kept, unknown = times <= last_moment(until, times), pd.isna(times).sum()
            later = len(table) - kept.sum() - unknown
            table.notes.append(f"Edges: left out {counted(later, 'row')} after {until}.")
            if unknown:
                table.notes.append(
                    warn(f"Edges: left out {counted(unknown, 'row')} without a time.")
                )
            require(2 * size_of(table.frame))
            table = table.take(kept)
        else:
            table.notes.append(f"{table.title} has no times, so only a later node removes a row.")
        cut.append(table)
    if not any(map(len, cut)):
        raise InputError(f"No edge is as early as {until}.")
    return cut


def cut_nodes(source: Source, n_nodes: int, lookups: list[Array], until: Any) -> Array:
    """Take later nodes out of the edges, and blank later dates. Returns a mask of those that stay.

    `lookups` has each node table's row for every node, or −1.
    """
    timed = [table for table in source.edges if table.schema.column("time")]
    names = [str(table.schema.column("time")) for table in timed]
    on_calendar = all(map(is_on_calendar, map(read_times, timed, names, strict=True)))
    step_column = None if on_calendar else names[0]
    active, later = _in_edges(timed, n_nodes), np.zeros(n_nodes, bool)
    for table, rows in zip(source.nodes, lookups, strict=True):
        later |= _later_nodes(table, rows, active, until, step_column)
    for table, rows in zip(source.nodes, lookups, strict=True):
        _blank_features(table, until, step_column, left_out=rows[later & (rows >= 0)])
    for table in source.edges:
        _blank_features(table, until, step_column)
    if not later.any():
        return ~later
    require(
        2 * sum(size_of(table.frame) + np.asarray(table.nodes).nbytes for table in source.edges)
    )
    edges = [table.take(~later[table.nodes].any(axis=0)) for table in source.edges]
    # A node that only a later one's edges name, such as a new film's director, is later too.
    listed_nodes = np.any([rows >= 0 for rows in lookups], axis=0) | (source.index is not None)
    kept = ~later & (listed_nodes | _in_edges(edges, n_nodes))
    if not kept.any():
        raise InputError(f"No node is as early as {until}.")
    numbers = inverse(np.flatnonzero(kept), n_nodes)
    for table in edges:
        table.nodes = renumbered([(numbers, ends) for ends in np.asarray(table.nodes)])
    source.edges = edges
    _keep_in_graphs(source, kept)
    return kept


def _blank_features(
    table: Table, until: Any, step_column: str | None, left_out: Array | None = None
) -> None:
    dates = [name for name in date_and_year_columns(table) if name in table.schema.features]
    table.frame = blank_later_dates(table, dates, until, step_column, left_out)


def blank_later_dates(
    table: Table,
    columns: Sequence[str],
    until: Any,
    step_column: str | None,
    left_out: Array | None = None,
) -> pd.DataFrame:
    """Its frame, in which a date such as `shipped_at` is blank if it was still to come.

    If `until` is a value of `step_column`, which holds no dates, they cannot be compared with it.
    The rows `left_out` are not counted.
    """
    frame = table.frame.copy(deep=False)
    if step_column is not None:
        if columns:
            lost = f"{listed(columns)} may reveal later events, as {step_column!r} holds no dates"
            table.notes.append(warn(f"{table.title}: {lost}."))
        return frame
    for name in (name for name in columns if not is_planned(name)):
        # A word such as "never" goes too, as a blank among such words would reveal a later date.
        if (dates := without_words(frame[name])) is None:
            dates = frame[name]
        with table.locating_errors(name):
            times = as_times(dates)
        if not (later := _is_later(times, until)).any():
            continue
        frame[name] = dates.mask(later)
        try:
            as_times(frame[name])
        except CellError:  # Only the later dates showed whether the day or the month comes first.
            frame[name] = pd.Series(times, frame.index).mask(later)
        if count := later.sum() - (0 if left_out is None else later[left_out].sum()):
            blanked = f"blanked {counted(count, 'date')} after {until} in {name!r}"
            table.notes.append(f"{table.title}: {blanked}.")
    return frame


def last_moment(until: Any, times: Array) -> Any:
    """A year, a month or a day includes the whole of it."""
    text = str(until).strip().removesuffix(".0")
    if times.dtype.kind == "M" and re.fullmatch(r"\d{4}(-\d\d)?", text):
        after = np.datetime64(text) + np.timedelta64(1, "M" if "-" in text else "Y")
        return after - np.timedelta64(1, "ms")
    (moment,) = as_times(pd.Series([text], name="until"))
    if moment.dtype.kind != times.dtype.kind or pd.isna(moment):
        kind = "a date" if times.dtype.kind == "M" else "a number"
        raise InputError(f"`until=` must be {kind}, as the times are, not {text!r}.")
    if times.dtype.kind == "M" and ":" not in text and moment == moment.astype("datetime64[D]"):
        return moment + np.timedelta64(1, "D") - np.timedelta64(1, "ms")
    return moment


def _is_later(times: Array, until: Any) -> Array:
    """A mask of the dates, or years, that are after `until`."""
    moment = last_moment(until, np.zeros(0, "datetime64[ms]"))
    return np.asarray(times > (moment if times.dtype.kind == "M" else pd.Timestamp(moment).year))


def is_on_calendar(times: Array) -> bool:
    """Whether they are dates or years, and not, say, the steps of a simulation."""
    return times.dtype.kind == "M" or are_years(times[~np.isnan(times)])


def _in_edges(tables: list[Table], n_nodes: int) -> Array:
    found = np.zeros(n_nodes, bool)
    for table in tables:
        found[table.nodes] = True
    return found


def _later_nodes(
    table: Table, rows: Array, active: Array, until: Any, step_column: str | None
) -> Array:
    """A mask of the nodes that this table dates after `until`.

    An `active` node has an edge by then, so it existed whatever its date says. `step_column` is the
    edges' time column, if that is not on the calendar.
    """
    by_row = _later_rows(table, until, step_column)
    later = {name: np.append(mask, False)[rows] for name, mask in by_row.items()}
    if not (columns := table.schema.having("time")):
        plausible = [
            name
            for name, mask in later.items()
            if marks_creation(name) or (mask & active).sum() <= _MAX_EARLY_SHARE * mask.sum()
        ]
        subject = table.schema.node_type or Path(table.title).stem
        columns = creation_times(table, plausible, subject)
    if not columns:
        return np.zeros(len(rows), bool)
    found: Array = np.all([later[name] for name in columns], axis=0) & ~active
    dated = f"{counted(found.sum(), 'node')} with {listed(columns)} after {until}"
    table.notes.append(f"{table.title}: left out {dated}.")
    return found


def _later_rows(table: Table, until: Any, step_column: str | None) -> dict[str, Array]:
    """For each column that may say when a row was made, a mask of the rows after `until`."""

    def are_later(times: Array) -> Array:
        return times > last_moment(until, times) if step_column else _is_later(times, until)

    if stated := table.schema.column("time"):
        return {stated: are_later(read_times(table, stated))}
    usual = [table.get(step_column)] if step_column else [*date_and_year_columns(table)]
    later = {}
    for name in filter(None, usual):
        if name not in table.schema.having("label", "id", "graph"):
            with suppress(CellError):  # A column that was not asked for must not stop a run.
                times = as_times(table.frame[name])
                if not step_column or times.dtype.kind != "M":
                    later[name] = are_later(times)
    return later


def _keep_in_graphs(source: Source, kept: Array) -> None:
    """A collection's graphs lose their later nodes, and one that has no others is left out."""
    if (graphs := source.membership) is not None:
        sizes = np.bincount(graphs.owners[kept], minlength=len(graphs))
        source.membership = replace(graphs, sizes=sizes).select(np.flatnonzero(sizes))
