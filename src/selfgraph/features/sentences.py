"""Features from a text model: a vector for each cell of the nodes' text columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import torch

from selfgraph.cells.terms import Bags
from selfgraph.cells.text import as_text
from selfgraph.errors import InputError
from selfgraph.features.base import FeatureMap
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.matrices import spaced_rows
from selfgraph.features.state import Saved, saved_as
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.memory import check_budget
from selfgraph.sparse import BlockStore, RowIndex, baseline_memory
from selfgraph.wording import listed

_MAX_WIDTH = 128  # All of MiniLM's 384 axes scored no better on short texts.
# A block's length beside its TF-IDF's, by the words in a cell: a model makes less of a name.
_WORDS, _LENGTHS = (4, 8), (0.5, 1.0)
_BYTES_PER_VALUE = 16  # In a sparse feature matrix each has an index, and is copied once.
_MIN_PROSE_WORDS = 5


class TextColumn(NamedTuple):
    node_type: str | None
    name: str
    length: float = 1
    """The length that each of its table's columns has in a row of the feature matrix."""

    def __str__(self) -> str:
        return self.name if self.node_type is None else f"{self.node_type}.{self.name}"

    def cells(self, graph: Graph) -> tuple[Array, pd.Series]:
        """The nodes that have it, and their cells. A later graph may lack their type."""
        if self.node_type is not None and self.node_type not in graph.index.type_names:
            return np.zeros(0, int), pd.Series([], dtype="string")
        table = (
            graph.features if self.node_type is None else graph.features_by_type.get(self.node_type)
        )
        if not isinstance(table, pd.DataFrame) or self.name not in table:
            raise InputError(f"The model needs the columns {str(self)!r}, which this graph lacks.")
        return graph.index.rows_of_type(self.node_type), table[self.name]

    def mean_words(self, graph: Graph) -> float:
        """How many distinct words a cell has, in a sample of those that have any."""
        cells = self.cells(graph)[1].dropna()
        if cells.empty:
            return 0
        bags = Bags.of_words(cells.iloc[spaced_rows(len(cells))])
        return float(bags.matrix.nnz / max(1, bags.filled))


@dataclass(frozen=True, eq=False)
class SentenceAxes(Saved, kind="sentence axes"):
    """Centres one column's vectors, and projects them on their principal axes."""

    node_type: str | None = saved_as("node_type")
    name: str = saved_as("name")
    center: Array = saved_as("center")
    axes: Array = saved_as("axes")

    @classmethod
    def fit(cls, column: TextColumn, sample: Array, length: float) -> Self:
        """Projected rows get a mean squared length of `length` squared."""
        center = sample.mean(axis=0)
        centered = (sample - center).astype(np.float64)
        variances, axes = np.linalg.eigh(centered.T @ centered / len(sample))
        variances, axes = variances[::-1][:_MAX_WIDTH], axes[:, ::-1][:, :_MAX_WIDTH]
        # Models differ widely in how far apart they put texts. Equal ones are not magnified.
        scale = length / np.sqrt(variances.sum() if variances.sum() > 1e-8 else 1)
        return cls(column.node_type, column.name, center, (scale * axes).astype(np.float32))

    @property
    def column(self) -> TextColumn:
        return TextColumn(self.node_type, self.name)

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])


@dataclass(frozen=True, eq=False)
class SentenceFeatures(FeatureMap, kind="sentences"):
    """A block for each text column. Blank cells, and nodes of other types, get zeros in it.

    It reads all columns and types at once, so that a text that recurs anywhere is encoded once.
    """

    model: str = saved_as("model")
    revision: str = saved_as("revision")
    blocks: list[SentenceAxes] = saved_as("blocks", SentenceAxes)

    @classmethod
    def fit(cls, graph: Graph, columns: Sequence[TextColumn], encoder: TextEncoder) -> Self:
        texts, indices = _distinct_texts(graph, columns)
        _check_memory(graph, indices, encoder.store)
        vectors, store, blocks = encoder.encode(texts), encoder.store, []
        for column, index in zip(columns, indices, strict=True):
            sample = store.read(vectors, store.sample_of(index[index >= 0]))
            length = column.length * float(np.interp(column.mean_words(graph), _WORDS, _LENGTHS))
            blocks.append(SentenceAxes.fit(column, sample.cpu().numpy(), length))
        return cls(encoder.name, encoder.revision, blocks)

    @property
    def width(self) -> int:
        return sum(block.width for block in self.blocks)

    def transform(self, graph: Graph, encoder: TextEncoder | None = None) -> Matrix:
        if encoder is None:
            encoder = TextEncoder(self.model, BlockStore.in_memory(graph.n_nodes))
        encoder.require(self.model, self.revision)
        texts, indices = _distinct_texts(graph, [block.column for block in self.blocks])
        _check_memory(graph, indices, encoder.store)
        if not len(texts):
            return np.zeros((graph.n_nodes, self.width), np.float32)
        vectors, store = encoder.encode(texts), replace(encoder.store, n_rows=graph.n_nodes)

        def project(rows: RowIndex) -> torch.Tensor:
            parts = []
            for block, index in zip(self.blocks, indices[:, rows], strict=True):
                parts.append(np.zeros((len(index), block.width), np.float32))
                filled = store.read_matrix(vectors, index[index >= 0])
                parts[-1][index >= 0] = (filled - block.center) @ block.axes
            return torch.from_numpy(np.hstack(parts))

        return store.collect(project)

    def describe(self, graph: Graph) -> str:
        names = listed([block.column for block in self.blocks], 10)
        return f"{names} also read by the text model {self.model!r}"

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        return [
            ColumnGroup(
                f"{block.column} (text model)",
                block.width,
                node_type=block.node_type,
                from_text_model=True,
            )
            for block in self.blocks
        ]


def prose_hints(graph: Graph, columns: Sequence[TextColumn]) -> list[str]:
    """A sentence for the summary, if some columns hold more than names or short phrases."""
    prose = [column for column in columns if column.mean_words(graph) >= _MIN_PROSE_WORDS]
    hint = f"There is prose in {listed(prose)}, which `text_model=` would read for its meaning too."
    return [hint] * bool(prose)


def _check_memory(graph: Graph, indices: Array, store: BlockStore) -> None:
    """Refuse before the encoding, which may take hours, if its result would not fit."""
    needed = _BYTES_PER_VALUE * _MAX_WIDTH * np.count_nonzero(indices >= 0)
    check_budget(baseline_memory(graph) + needed, store.context.budget, ", or omit `text_model=`")


def _distinct_texts(graph: Graph, columns: Sequence[TextColumn]) -> tuple[pa.Array, Array]:
    """The texts, longest first, and for each column and node the index of its text, or −1."""
    nodes, cells = zip(*(column.cells(graph) for column in columns), strict=True)
    parsed = [as_text(each) for each in cells]
    texts = pc.unique(pa.chunked_array([each.values for each in parsed])).drop_null()
    texts = texts.take(pc.array_sort_indices(pc.binary_length(texts), "descending"))
    indices = np.full((len(columns), graph.n_nodes), -1, np.int32)
    for index, rows, (values, codes) in zip(indices, nodes, parsed, strict=True):
        index[rows] = np.concatenate([pc.index_in(values, texts).fill_null(-1), [-1]])[codes]
    return texts, indices
