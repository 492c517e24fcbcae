"""Encode categories, tags and free text. Each cell is a bag of terms, and each term a column."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.arrays import one_hot
from selfgraph.cells.numbers import flags_as_digits
from selfgraph.cells.terms import Bags, are_shared
from selfgraph.cells.text import as_text
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.memory import return_freed_memory
from selfgraph.schema.column_types import MAX_CATEGORIES, tag_separator
from selfgraph.spill import slices

_BLOCK_BYTES = 2**23  # Text takes over ten times its size while it is split into words.
_BLOCK_ROWS = 2**20


def _in_blocks(column: pd.Series) -> Iterator[pd.Series]:
    step = min(1 + _BLOCK_BYTES * len(column) // max(1, column.nbytes), _BLOCK_ROWS)
    return (column.iloc[rows] for rows in slices(len(column), step))


@dataclass(frozen=True, eq=False)
class Terms(Encoding):
    """Rows of TF-IDF weights with unit length. A term that was not seen at fit is ignored."""

    max_terms: ClassVar[int] = 2**14
    """The largest size of the vocabulary."""

    vocabulary: list[str] = saved_as("vocabulary")
    idf: Array = saved_as("idf")
    separator: str = saved_as("separator")

    @staticmethod
    @abstractmethod
    def bags(column: pd.Series, separator: str) -> Bags: ...

    @classmethod
    def fit(cls, column: pd.Series, keep_constant: bool = False) -> Self:
        separator = tag_separator(column) if cls is Tags else ""
        table, filled = cls._count(column, separator)
        counts = np.asarray(table["count"])
        if not filled or ((counts == len(column)).all() and not keep_constant):
            raise Unusable(CONSTANT if filled else "blank")
        shared = are_shared(counts, filled)
        shared_only = shared.any() and (len(counts) > cls.max_terms or cls is Text)
        table = table.filter(shared) if shared_only else table
        table = table.sort_by([("count", "descending"), ("term", "ascending")])[: cls.max_terms]
        table = table.sort_by("term")
        idf = np.log((len(column) + 1) / (np.asarray(table["count"], np.float32) + 1)) + 1
        return cls({str(column.name): cls.kind}, table["term"].to_pylist(), idf, separator)

    @classmethod
    def _count(cls, column: pd.Series, separator: str) -> tuple[pa.Table, int]:
        """How many rows hold each term, and how many hold any."""
        tables, filled = [], 0
        for cells in _in_blocks(column):
            bags = cls.bags(cells, separator)
            tables.append(pa.table({"term": bags.terms, "count": bags.counts}))
            filled += bags.filled
        totals = pa.concat_tables(tables).group_by("term", False).aggregate([("count", "sum")])
        return totals.rename_columns({"count_sum": "count"}), filled

    def encode(self, frame: pd.DataFrame) -> sparse.csr_array:
        blocks = [*map(self._encode_cells, _in_blocks(self.column(frame)))]
        if len(blocks) == 1:
            return blocks[0]
        matrix = sparse.vstack(blocks, format="csr")
        del blocks
        return_freed_memory()
        return matrix

    def _encode_cells(self, cells: pd.Series) -> sparse.csr_array:
        matrix, terms = self.bags(cells, self.separator)
        known = self.indices(terms).fill_null(-1)
        rows = matrix @ one_hot(np.asarray(known if len(known) else [-1]), len(self.vocabulary))
        rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows, np.int32)
        rows.sort_indices()
        rows.data *= self.idf.astype(np.float32)[rows.indices]
        return sparse.csr_array(normalize(rows, copy=False)) if rows.nnz else rows

    def indices(self, terms: pa.Array) -> pa.Array:
        """Each term's index in the vocabulary, or null."""
        return pc.index_in(terms, pa.array(self.vocabulary, terms.type))

    def count_gaps(self, frame: pd.DataFrame) -> dict[str, int]:
        return dict.fromkeys(self.columns, int(self._gaps(self.column(frame)).sum()))

    def unseen_shares(self, frame: pd.DataFrame) -> dict[str, float]:
        column = self.column(frame)
        if not (gaps := self._gaps(column)).any():
            return {}
        table, filled = self._count(column[gaps], self.separator)
        counts, rows = np.asarray(table["count"]), max(1, filled + int((~gaps).sum()))
        # The vocabulary may have had no room for a rare value, which is then not new.
        common = counts[counts > max(1, rows / MAX_CATEGORIES)]
        return dict.fromkeys(self.columns, min(filled, int(common.sum())) / rows)

    def _gaps(self, column: pd.Series) -> Array:
        """A mask of the cells without a known term."""
        blocks = map(self._encode_cells, _in_blocks(column))
        return np.concatenate([np.zeros(0, bool), *(np.diff(b.indptr) == 0 for b in blocks)])


@dataclass(frozen=True, eq=False)
class Category(Terms, kind="category"):
    max_terms = MAX_CATEGORIES

    exact: bool = saved_as("exact", default=False)
    """Whether a value must be spelled as in the vocabulary, in the same letter case."""

    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        return Bags.of_categories(column)

    def _encode_cells(self, cells: pd.Series) -> sparse.csr_array:
        if not self.exact:
            return super()._encode_cells(cells)
        text, codes = as_text(cells)
        whole = pc.replace_substring_regex(text, r"\.0$", "")  # A gap makes floats of integers.
        indices = pc.coalesce(super().indices(text), super().indices(whole), -1)
        return one_hot(np.append(indices, -1).astype(int)[codes], len(self.vocabulary))

    def indices(self, terms: pa.Array) -> pa.Array:
        """In a column of yes, no and at most one other value, any spelling of a flag matches."""
        answers = flags_as_digits(pa.array(self.vocabulary, terms.type), initials=True)
        if "1" not in (found := answers.to_pylist()) or len({*found} - {"0", "1"}) > 1:
            return super().indices(terms)
        respelled = pc.index_in(flags_as_digits(terms, initials=True), answers)
        return pc.coalesce(super().indices(terms), respelled)


class Tags(Terms, kind="tags"):
    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        return Bags.of_tags(column, separator)


class Text(Terms, kind="text"):
    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        return Bags.of_words(column)

    def unseen_shares(self, frame: pd.DataFrame) -> dict[str, float]:
        """Any later text has new words, and the vocabulary leaves out even some common ones."""
        return {}
