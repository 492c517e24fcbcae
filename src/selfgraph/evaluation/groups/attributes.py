"""What is known of the grouped rows, in two forms: terms that a row has, and quantities."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from selfgraph.arrays import one_hot
from selfgraph.cells.dates import as_days
from selfgraph.cells.labels import as_labels
from selfgraph.cells.numbers import as_numbers
from selfgraph.cells.terms import Bags
from selfgraph.cells.text import BETWEEN_TAGS, CellError, Cells, as_arrow, as_lists, as_text
from selfgraph.evaluation.checks.targets import all_binary, holds_lists, is_quantity
from selfgraph.graph import Array, Graph, Items
from selfgraph.graph.features import MATRIX_COLUMN, inverse
from selfgraph.schema import Table
from selfgraph.schema.column_types import infer_types, tag_separator

_MAX_DENSE_COLUMNS = 32  # A wider dense matrix is an embedding, whose axes mean nothing.


@dataclass(frozen=True, eq=False)
class Terms:
    """Categories, tags or words. `rows` are those with a value, and `matrix` has a row for each."""

    name: str
    rows: Array
    matrix: sparse.csr_array
    terms: Array
    listed: bool = False
    """Whether several are named together without their shares, as words are."""
    numbered: bool = False
    """Whether the terms are only numbers of features, which tell a reader little."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """Numbers, or dates as days since 1970. `rows` are those with a value."""

    name: str
    rows: Array
    values: Array
    is_date: bool = False


type Attribute = Terms | Quantity


def of_labels(items: Items, rows: Array) -> Iterator[Attribute]:
    """The labels of the items at these rows, which are read as `evaluate` reads them."""
    if items.labels is None:
        return
    frame = pd.DataFrame(items.labels[rows].reshape(len(rows), -1)).infer_objects()
    names, width = [*items.label_names] or ["label"], frame.shape[1]
    if len(names) != width:  # A stored matrix has one name for all its columns.
        if all_binary(frame):
            yield from _of_matrix(names[0], frame.to_numpy(np.float32), listed=False)
            return
        names = [f"{names[0]} {place}" for place in range(width)]
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        try:
            column = as_labels(cells) if cells.dtype.kind != "M" else cells
        except CellError:
            column = cells
        if len(known := column.dropna()):
            kind = "number" if is_quantity(known) else "tags" if holds_lists(known) else "category"
            yield from of_column(name, column, "date" if cells.dtype.kind == "M" else kind)


def of_nodes(graph: Graph, nodes: Array) -> Iterator[Attribute]:
    """The features of these nodes. Each type's are its own, whatever their names."""
    for node_type, features in graph.features_by_type.items():
        own = inverse(graph.index.rows_of_type(node_type), graph.n_nodes)[nodes]
        if not len(rows := np.flatnonzero(own >= 0)):
            continue
        if isinstance(features, pd.DataFrame):
            found = _of_frame(features.iloc[own[rows]], graph.schema.node_features(node_type))
        else:
            found = _of_matrix(MATRIX_COLUMN, features[own[rows]])
        prefix = f"{node_type} " if node_type and len(rows) < len(nodes) else ""
        for each in found:
            yield replace(each, name=prefix + each.name, rows=rows[each.rows])


def of_graphs(collection: Graph, rows: Array) -> Iterator[Attribute]:
    """These graphs' sizes, the terms that any of their nodes has, and their nodes' means."""
    sizes = collection.graphs.sizes[rows]
    yield Quantity("nodes", np.arange(len(rows)), sizes.astype(float))
    owners = np.repeat(np.arange(len(rows)), sizes)
    nodes = (collection.graphs.starts[rows] - sizes.cumsum() + sizes)[owners]
    for each in of_nodes(collection, nodes + np.arange(len(nodes))):
        known, places = np.unique(owners[each.rows], return_inverse=True)
        if isinstance(each, Terms):
            yield replace(each, rows=known, matrix=(one_hot(places).T @ each.matrix > 0).tocsr())
        else:
            means = np.bincount(places, each.values) / np.bincount(places)
            name = each.name if np.allclose(means[places], each.values) else f"mean {each.name}"
            yield Quantity(name, known, means, each.is_date)


def of_column(name: str, column: pd.Series, kind: str) -> Iterator[Attribute]:
    """A column of one of the schema's types. Identifiers describe nothing."""
    if kind in ("number", "date"):
        values = as_days(column)[0] if kind == "date" else as_numbers(column)
        rows = np.flatnonzero(np.isfinite(values))
        yield Quantity(name, rows, values[rows], kind == "date")
    elif kind == "category":
        text, codes = as_text(column)
        yield _terms(name, Cells(pa.ListArray.from_arrays(np.arange(len(text) + 1), text), codes))
    elif kind == "tags":
        separator = tag_separator(column) if column.count() else BETWEEN_TAGS
        tags = _terms(name, as_lists(column, separator))
        numbered = name == MATRIX_COLUMN and all(map(str.isdigit, tags.terms))  # A JSON map.
        yield replace(tags, listed=numbered, numbered=numbered)
    elif kind == "text":
        yield _words(name, column)
    elif kind == "vector" and pa.types.is_map(getattr(column.dtype, "pyarrow_dtype", pa.null())):
        cells = as_arrow(column).cast(pa.list_(pa.struct({"key": pa.int64(), "value": "double"})))
        keys = pa.ListArray.from_arrays(cells.offsets, cells.values.field("key"))
        yield replace(_terms(name, Cells(keys, np.arange(len(keys)))), listed=True, numbered=True)


def _of_frame(frame: pd.DataFrame, types: dict[str, str]) -> Iterator[Attribute]:
    frame = frame.rename(columns=str)
    # A graph that was made by hand has no types.
    if unknown := [name for name in frame.columns if name not in types]:
        types = types | infer_types(Table("", frame[unknown]), unknown)
    numbers = frame[[name for name in frame.columns if types[name] == "number"]].select_dtypes(
        "number"
    )
    flags = numbers.loc[:, ((numbers == 0) | (numbers == 1)).all()]
    if flags.shape[1] > _MAX_DENSE_COLUMNS:  # So many are a bag of words.
        matrix = sparse.csr_array(flags.to_numpy(bool))
        yield Terms("columns", np.arange(len(flags)), matrix, flags.columns.to_numpy(), listed=True)
        frame = frame.drop(columns=flags.columns)
    for name in frame.columns:
        yield from of_column(name, frame[name], types[name])


def _of_matrix(name: str, matrix: Any, listed: bool = True) -> Iterator[Attribute]:
    """Its columns are known only by their numbers. Mostly zero, it is a bag of terms."""
    if listed and not sparse.issparse(matrix) and 2 * np.count_nonzero(matrix) > matrix.size:
        for place, column in enumerate(matrix.T if matrix.shape[1] <= _MAX_DENSE_COLUMNS else ()):
            yield from of_column(f"{name} {place}", pd.Series(column, dtype=float), "number")
        return
    held, terms = sparse.csr_array(matrix > 0), np.arange(matrix.shape[1]).astype(str)
    yield Terms(name, np.arange(matrix.shape[0]), held, terms, listed, numbered=listed)


def _terms(name: str, cells: Cells) -> Terms:
    """Unlike `Bags`, it keeps the spelling: the first one met, of those that differ in case."""
    spelled = pd.Series(pc.list_flatten(cells.values).cast(pa.large_string()), dtype="str")
    spelled = spelled.str.strip(" '\"").str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    # Co and CO are two things.
    keys = spelled.where(spelled.str.len() <= 2, spelled.str.lower()).mask(spelled == "")
    codes = pd.factorize(keys)[0]
    lengths = np.asarray(pc.list_value_length(cells.values).fill_null(0))
    owners, known = np.repeat(np.arange(len(lengths)), lengths), codes >= 0
    terms = spelled[known].groupby(codes[known]).first().to_numpy()
    # The last row, which is empty, stands for a missing value.
    shape = len(lengths) + 1, len(terms)
    matrix = sparse.csr_array((np.ones(known.sum(), bool), (owners[known], codes[known])), shape)
    return _filled(name, matrix[cells.codes], terms)


def _words(name: str, column: pd.Series) -> Terms:
    bags = Bags.of_words(column)
    shared = np.flatnonzero(bags.counts > 1)
    words = [unicodedata.normalize("NFC", word) for word in bags.terms.take(shared).to_pylist()]
    useful = np.array([len(word) > 1 and word not in ENGLISH_STOP_WORDS for word in words], bool)
    matrix, terms = bags.matrix[:, shared[useful]], np.array(words, object)[useful]
    rows = np.flatnonzero(np.diff(bags.matrix.indptr))
    return Terms(f"words in {name}", rows, matrix[rows], terms, listed=True)


def _filled(name: str, matrix: sparse.csr_array, terms: Array) -> Terms:
    rows = np.flatnonzero(np.diff(matrix.indptr))
    return Terms(name, rows, matrix[rows], terms)
