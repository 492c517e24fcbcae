"""Labels from a table, matched by id to the rows of some vectors."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from selfgraph.errors import InputError
from selfgraph.graph import Array, RowNumbers, as_text
from selfgraph.io.arrays import ARRAYS
from selfgraph.io.formats.attributed import ATTRIBUTED
from selfgraph.io.formats.collections import GRAPH_COLUMNS
from selfgraph.io.formats.molecules import MOLECULE_IDS, SDF, has_smiles
from selfgraph.io.formats.tu import is_tu
from selfgraph.io.ids import IdColumn, Ids, find_rows, refuse_mixed_numbering, told_apart
from selfgraph.io.joining.keys import ID_NAMES, KeyedHeader, Known, may_hold_ids
from selfgraph.io.joining.roles import LABEL
from selfgraph.io.prepared import is_prepared
from selfgraph.io.tables import UNNAMED, Column, Source, Table, read_table
from selfgraph.io.tables.columns import is_nested, read_target
from selfgraph.io.unpacking import format_of
from selfgraph.wording import counted, listed

_IDS = [*ID_NAMES, *GRAPH_COLUMNS, *MOLECULE_IDS]


def is_graph_file(path: str | PathLike[str]) -> bool:
    """Whether labels here are a graph's or a collection's, rather than columns of a table."""
    path = Path(path).expanduser()
    return is_prepared(path) or is_tu(path) or format_of(path) in (*ARRAYS, *ATTRIBUTED, *SDF)


def refuse_features(labels: Collection[object], features: Collection[str]) -> None:
    """Vectors that were made from a column predict it, and prove nothing by that."""
    used = {str(name).casefold() for name in features}
    if leaked := [name for name in labels if str(name).casefold() in used]:
        raise InputError(
            f"These vectors were made with {listed(leaked)} as a feature, so scoring them on it "
            "would prove nothing: embed again with it as a --label."
        )


def read_labels(
    source: Source,
    ids: Array,
    label: Sequence[Column] = (),
    *,
    id_column: Column | None = None,
    header: bool | None = None,
    features: Collection[str] = (),
    bare: bool = False,
) -> tuple[pd.DataFrame, list[str]]:
    """The label columns, indexed by each id's row in `ids`, and notes for the summary.

    A column among `features`, those that the vectors were made from, is refused. If the
    vectors are `bare` of ids, so is a table that has some.
    """
    known = Known(ids)
    rule = KeyedHeader(known, [*_IDS, "label", *label, id_column])
    table = read_table(source, "The label table", rule, header)
    names = list(dict.fromkeys(map(table.column, label)))
    key = _id_name(table, ids, known, names) if id_column is None else table.column(id_column)
    names = names or [_label_name(table, key)]
    # Positions name the same columns only in the table that the features came from.
    if table.named or {*features} <= {*table.names}:
        refuse_features(names, features)
    column = Ids.of(np.arange(len(table.frame))) if key is None else _keys(table, key, ids)
    if bare and key is not None:
        raise InputError(
            f"The labels have ids ({listed(column.distinct[:3].to_pylist())}), but the vectors "
            "have none: pass pandas.DataFrame(vectors, graph.ids), or labels as an array in the "
            "vectors' order."
        )
    if bare and len(ids) != len(table.frame):
        raise unequal(ids, table.frame)
    if key is not None:
        refuse_mixed_numbering(table.title, column, ids)
    keys, rows = column.values, find_rows(column, Ids.of(ids))
    if (rows < 0).all():
        raise InputError(
            f"{table.title} shares no id with the vectors: it has "
            f"{listed(keys[:3].to_pylist())}, and they have {listed(ids[:3])}."
        )
    origin = "their row numbers" if key is None else "the index" if key == UNNAMED else repr(key)
    notes = [*table.notes, f"Labels: {listed(names, 10)}, with ids from {origin}."]
    if len(unmatched := keys.filter(rows < 0).unique()):
        notes.append(
            f"Labels: {counted(len(unmatched), 'id')} without a vector, left out "
            f"({listed(unmatched, 3)})."
        )
    labels = pd.DataFrame({name: read_target(table, name) for name in names})
    return labels.set_axis(pd.Index(rows)).loc[rows >= 0], notes


def unequal(ids: Array, labels: pd.DataFrame) -> InputError:
    """The error for labels that go by position, but are more or fewer than the vectors."""
    return InputError(f"There are {counted(len(ids), 'vector')} but {len(labels):,} labels.")


def _keys(table: Table, key: str, ids: Array) -> Ids:
    """The column's ids, spelled as they were if repeats among them were told apart."""
    marked = ids.dtype.kind != "i" and pc.match_substring_regex(as_text(ids), r"#\d+$").true_count
    return IdColumn(told_apart(table, key) if marked and has_smiles(table) else table, key)


def _id_name(table: Table, ids: Array, known: Known, labels: list[str]) -> str | None:
    """The column that holds most of the ids, or None if the ids are the table's row numbers."""
    frame, usual = table.frame, table.find(_IDS)
    options = [name for name in table.names if name not in labels and not is_nested(frame[name])]
    width = len(table.names)
    index = table.n_index and options[:1] == [UNNAMED]
    if index and np.array_equal(frame[UNNAMED], np.arange(len(frame))):
        options, width = options[1:], width - 1  # A default index is no more than the row numbers.

    def matches(name: str) -> int:
        distinct = frame[name].dropna().drop_duplicates()
        # A flag's 0 and 1 are no ids, though they equal two.
        return known.count(distinct) if name == usual or 10 * len(distinct) > len(frame) else 0

    numbered = isinstance(ids, RowNumbers)
    by_row = ids.dtype.kind == "i" and ids.min() >= 0 and ids.max() < len(frame)
    by_row = by_row and len(ids) >= 0.9 * len(frame) and (numbered or (np.diff(ids) > 0).all())
    # A column with repeats cannot have given an id to every row.
    unfit = usual in options and (numbered or len(ids) == len(frame)) and not frame[usual].is_unique
    if by_row and (unfit or usual not in options) and has_smiles(table):
        return None  # As they were read, whatever else counts them.
    if usual in options and (frame[usual].dtype.kind == "f" or matches(usual)):
        return usual
    by_row = by_row and usual not in options and (numbered or ids[0] == 0)
    found = {name: matches(name) for name in may_hold_ids(table, options) if width > 1}
    if any(found.values()):
        return max(found, key=found.__getitem__)
    # A first column of distinct values holds ids, though of other things.
    first = frame[options[0]] if options and width > 1 else None
    if by_row and (first is None or first.dtype.kind == "f" or not first.is_unique):
        return None
    if not options or width == 1:
        raise InputError(
            f"{table.title} has no column of ids, and its {counted(len(frame), 'row')} cannot be "
            f"matched by position to {counted(len(ids), 'vector')} with ids {listed(ids, 3)}: "
            "add such a column."
        )
    return usual if usual in options else options[0]


def _label_name(table: Table, key: str | None) -> str:
    others = [name for name in table.names if name not in (key, UNNAMED)]
    if len(others) == 1:
        return others[0]
    if len(usual := [*filter(LABEL.fullmatch, others)]) == 1:
        return usual[0]
    if not others:
        raise InputError(f"{table.title} has ids, but no column of labels.")
    raise InputError(f"Name the label with --label: {table.title} has {listed(others, 10)}.")
