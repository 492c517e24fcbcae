"""Labels from a table, matched by id to the rows of some vectors."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from selfgraph.cells.labels import as_labels
from selfgraph.errors import InputError, warn
from selfgraph.index import NodeIndex
from selfgraph.io.builder.numbering import read_ids
from selfgraph.io.formats import READERS
from selfgraph.io.formats.molecules import SMILES
from selfgraph.io.formats.tables import open_table
from selfgraph.io.formats.tu import is_tu
from selfgraph.io.prepared import is_prepared
from selfgraph.io.unpacking import format_of
from selfgraph.schema import Column
from selfgraph.schema.labels import infer_labels
from selfgraph.schema.molecules import has_smiles, named_smiles, spelled_column
from selfgraph.schema.names import UNNAMED
from selfgraph.wording import counted, listed

SPLIT_KEY = "\0split"
"""Beside the labels, the column that decides the split. No user's column has this name."""


def is_graph_file(path: str | PathLike[str]) -> bool:
    """Whether labels here are a graph's or a collection's, rather than columns of a table."""
    path = Path(path).expanduser()
    return (
        is_prepared(path) or is_tu(path) or format_of(path) in READERS.keys() - {".json", *SMILES}
    )


def leaked_labels(labels: Collection[object], features: Collection[str]) -> list[object]:
    """Vectors that were made from a column predict it, and prove nothing by that."""
    used = {str(name).casefold() for name in features}
    return [name for name in labels if str(name).casefold() in used]


def refuse_features(labels: Collection[object], features: Collection[str]) -> None:
    if leaked := leaked_labels(labels, features):
        raise InputError(
            f"These vectors were made with {listed(leaked)} as a feature, so scoring them on it "
            "would prove nothing: embed again with it as a `label=`."
        )


def read_label_table(
    source: Any,
    index: NodeIndex,
    label: Sequence[Column] = (),
    *,
    id_column: Column | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    features: Collection[str] = (),
    split_column: Column | None = None,
    with_smiles: bool = False,
) -> tuple[pd.DataFrame, NodeIndex, list[str]]:
    """The label columns, the id of each of their rows, and notes for the summary.

    `index` has the vectors' ids. A column among their `features` is refused. The `split_column`,
    or `with_smiles` the table's SMILES if it has some, is one more column, `SPLIT_KEY`.
    """
    if split_column is not None and not label:
        raise InputError("With `split_column=`, name the label too, with `label=`.")
    # The split's column is read as a label, or numbered groups could be taken for ids.
    columns = label if split_column is None else [*label, split_column]
    table = infer_labels(
        open_table(source, "The label table", encoding), index, columns, id_column, header
    )
    names, key = table.schema.having("label"), table.schema.column("id")
    if split_column is not None:
        names = [name for name in names if name in map(table.column, label)]
    # Positions name the same columns only in the table that the features came from.
    if table.named or {*features} <= {*table.names}:
        refuse_features(names, features)

    def read(name: str) -> pd.Series:
        with table.locating_errors(name):
            return as_labels(table.frame[name], table.separator is not None, table.decimal_comma)

    labels = {name: read(name) for name in names}
    if split_column is not None:
        labels[SPLIT_KEY] = read(table.column(split_column))
    elif with_smiles and has_smiles(table):
        smiles = next(iter(named_smiles(table.names)), None) or spelled_column(table.frame)
        if smiles is not None:
            labels[SPLIT_KEY] = table.frame[smiles]
    keys = NodeIndex.positions(len(table)) if key is None else NodeIndex(read_ids(table, "id").ids)
    origin = "their row numbers" if key is None else "the index" if key == UNNAMED else repr(key)
    return (
        pd.DataFrame(labels),
        keys,
        [*table.notes, f"Labels: {listed(names, 10)}, with ids from {origin}."],
    )


def align_labels(
    labels: pd.DataFrame, keys: NodeIndex, index: NodeIndex
) -> tuple[pd.DataFrame, list[str]]:
    """The labels indexed by the row of each one's vector, and a note of those that have none."""
    rows = index.align(keys, "The list of labels")
    if (rows < 0).all():
        raise InputError(
            f"The list of labels shares no id with the vectors: it has {listed(keys.ids[:3])}, "
            f"and they have {listed(index.ids[:3])}."
        )
    lost = pd.unique(keys.ids[rows < 0])
    note = f"Labels: {counted(len(lost), 'id')} without a vector, left out ({listed(lost, 3)})."
    return labels.set_axis(pd.Index(rows)).loc[rows >= 0], [warn(note)] if len(lost) else []
