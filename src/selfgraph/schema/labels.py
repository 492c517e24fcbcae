"""Which column of a table of labels holds the ids, and which the labels."""

from collections.abc import Sequence

import numpy as np

from selfgraph.cells.ids import with_repeats_numbered
from selfgraph.cells.text import fraction_matching, is_nested
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.schema import names
from selfgraph.schema.grid import Grid
from selfgraph.schema.keys import KnownIds, assign_node_type, find_id_column, keyed_table
from selfgraph.schema.molecules import has_smiles
from selfgraph.schema.table import Column, Table
from selfgraph.wording import counted, listed

_IDS = [*names.IDS, *names.GRAPHS, *names.MOLECULE_IDS]


def infer_labels(
    given: Table | Grid,
    index: NodeIndex,
    label: Sequence[Column],
    id_column: Column | None,
    header: bool | None,
) -> Table:
    """The table with those roles. If no column is the id, its rows follow the vectors'."""
    known = KnownIds(index)
    table = keyed_table(given, known, [*_IDS, "label", *label, id_column or ""], header)
    schema = table.schema
    schema.columns |= dict.fromkeys(map(table.column, label), "label")
    key = _id_column(table, known) if id_column is None else table.column(id_column)
    if key is not None:
        schema.assign(key, "id")
        if index.types is not None:
            assign_node_type(table, known)
        elif (
            index.ids.dtype.kind != "i"
            and has_smiles(table)
            and fraction_matching(index.text, r"#\d+$")
        ):
            table.frame[key] = with_repeats_numbered(table.frame[key])  # As they were read.
    if not label:
        schema.assign(_label_column(table), "label")
    return table


def _id_column(table: Table, known: KnownIds) -> str | None:
    frame, index = table.frame, known.index
    if table.n_index and np.array_equal(frame.get(names.UNNAMED, ()), np.arange(len(table))):
        table.schema.assign(names.UNNAMED, "ignore")  # A default index is just the row numbers.
    usual, by_row = table.find(_IDS), index.could_be_rows(len(table))
    if by_row and has_smiles(table) and not (usual and frame[usual].is_unique):
        return None  # Such molecules were numbered by row, whatever else counts them.
    alone = len(table.free) + len(table.schema.having("label")) == 1
    if not alone and (key := find_id_column(table, known, _IDS)):
        return key
    # A first column of distinct values holds ids, though of other things.
    first = (
        None if alone else next((name for name in table.free if not is_nested(frame[name])), None)
    )
    if by_row and (first is None or frame[first].dtype.kind == "f" or not frame[first].is_unique):
        return None
    if first is None:
        raise InputError(
            f"{table.title} has no column of ids, and its {counted(len(table), 'row')} cannot be "
            f"matched by position to {counted(len(index), 'vector')} with ids "
            f"{listed(index.ids, 3)}: add such a column."
        )
    return first


def _label_column(table: Table) -> str:
    others = [name for name in table.free if name != names.UNNAMED]
    usual = others if len(others) == 1 else [*filter(names.LABEL.fullmatch, others)]
    if len(usual) == 1:
        return usual[0]
    if not others:
        raise InputError(f"{table.title} has ids, but no column of labels.")
    raise InputError(f"Name the label with `label=`: {table.title} has {listed(others, 10)}.")
