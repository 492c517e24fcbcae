"""Which of the nodes' columns are labels, which are features, and which are neither."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from selfgraph.graph import Array
from selfgraph.io.options import Options
from selfgraph.io.tables import UNNAMED, Column, Table
from selfgraph.io.tables.columns import is_binary, is_nested, read_feature, read_label
from selfgraph.wording import listed

LABEL = re.compile(
    r"((.*[_ :])?(labels?|target)|(modularity[_ ])?class|(label|class|target)[_ ]name"
    r"|ground[_ ]?truth|y_true)(:\w+)?",
    re.IGNORECASE,
)
# Another system's id is a number, but measures nothing.
_OTHER_ID = re.compile(r"(.*[_ ])?(id|Id|ID)|.*[a-z](Id|ID)")
_SPLIT = re.compile(r"(train|val|valid|test)_masks?", re.IGNORECASE)
_FEW = 20  # In more rows than this, labels that never repeat are names.


class Described(NamedTuple):
    """A table of nodes, and what its source knows of its columns."""

    table: Table
    key: Sequence[str] = ()
    """The columns that identify a row."""
    labels: Sequence[str] = ()
    """Columns that are labels by the convention of their format."""
    drawing: Sequence[str] = ()
    """Columns that say how to draw a node."""
    rows: Array | None = None
    """The row that describes each of a network's nodes, or -1, if that is not simply its own."""


class Roles(NamedTuple):
    features: pd.DataFrame
    labels: pd.DataFrame
    notes: list[str]


def check_named(sources: Sequence[Described], options: Options) -> None:
    """Refuse a name that none of these tables has."""
    for name in (*options.label, *options.keep, *options.drop):
        if not any(source.table.get(name) for source in sources):
            sources[0].table.column(name)


def assign_roles(
    source: Described, options: Options, only: Sequence[Column] | None, subject: str = "Nodes"
) -> Roles:
    """`only`, unless it is None, names all the columns to make features of."""
    table = source.table
    named, dropped = (
        [found for name in names if (found := table.get(name))]
        for names in (options.label, [*options.drop, *options.barred])
    )
    # A kept column goes by the name it was asked for, which may be a fitted model's.
    kept = {found: name for name in only or () if (found := table.get(name))}
    others = [name for name in table.names if name not in (*source.key, UNNAMED, *named)]
    free = [name for name in others if name not in dropped]
    usual = [name for name in free if LABEL.fullmatch(name) or name in source.labels]
    if only is None:
        barred = {*usual, *source.drawing, *(name for name in free if is_binary(table.frame[name]))}
        wanted = [
            name
            for name in free
            if name not in barred and not _OTHER_ID.fullmatch(name) and not _SPLIT.fullmatch(name)
        ]
    else:
        wanted = [name for name in free if name in kept]
    labelled = named
    if not options.label:
        labelled = [name for name in usual if name not in wanted and not _are_names(source, name)]
    used = {*labelled, *wanted}
    roles = {
        "kept as labels, not as features": labelled,
        "left out": [name for name in others if name not in used],
    }
    asked = {name: as_ for name, as_ in kept.items() if str(as_).casefold() == name.casefold()}
    features = {asked.get(name, name): read_feature(table, name) for name in wanted}
    return Roles(
        pd.DataFrame(features, table.frame.index, copy=False),
        pd.DataFrame({name: read_label(table, name) for name in labelled}, table.frame.index),
        [f"{subject}: {listed(names, 10)} {role}." for role, names in roles.items() if names],
    )


def _are_names(source: Described, name: str) -> bool:
    """Whether a "label" is, as in Gephi, the text to show beside a node."""
    column = source.table.frame[name]
    if name.casefold() != "label" or is_nested(column):
        return False
    text = column.astype(str)
    if any(text.equals(source.table.frame[key].astype(str)) for key in source.key):
        return True
    words = read_label(source.table, name).dtype.kind not in "biuf"
    return words and len(text) > _FEW and text.nunique() > 0.9 * len(text)
