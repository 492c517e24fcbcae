"""Encode categories, tags and free text. Each cell is a bag of terms, and each term a column."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from selfgraph.cells.numbers import flags_as_digits
from selfgraph.cells.terms import Bags
from selfgraph.cells.text import as_text
from selfgraph.features.columns.encoding import CONSTANT, Encoding, Unusable
from selfgraph.features.matrices import one_hot
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.schema.column_types import MAX_CATEGORIES, tag_separator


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
        bags = cls.bags(column, separator)
        counts, filled = bags.counts, bags.filled
        if not filled or ((counts == len(column)).all() and not keep_constant):
            raise Unusable(CONSTANT if filled else "blank")
        shared = bags.shared
        shared_only = shared.any() and (len(counts) > cls.max_terms or cls is Text)
        table = pa.table({"count": counts, "term": bags.terms, "index": np.arange(len(counts))})
        table = table.filter(shared) if shared_only else table
        table = table.sort_by([("count", "descending"), ("term", "ascending")])[: cls.max_terms]
        indices = np.asarray((table := table.sort_by("term"))["index"])
        idf = TfidfTransformer().fit(bags.matrix[:, indices]).idf_
        return cls({str(column.name): cls.kind}, table["term"].to_pylist(), idf, separator)

    def encode(self, frame: pd.DataFrame) -> sparse.csr_array:
        matrix, terms = self.bags(self.column(frame), self.separator)
        known = self.indices(terms).fill_null(-1)
        rows = matrix @ one_hot(np.asarray(known if len(known) else [-1]), len(self.vocabulary))
        rows.sort_indices()
        rows.data *= self.idf.astype(np.float32)[rows.indices]
        return sparse.csr_array(normalize(rows, copy=False)) if rows.nnz else rows

    def indices(self, terms: pa.Array) -> pa.Array:
        """Each term's index in the vocabulary, or null."""
        return pc.index_in(terms, pa.array(self.vocabulary, terms.type))

    def count_gaps(self, frame: pd.DataFrame) -> dict[str, int]:
        empty = np.diff(self.encode(frame).indptr) == 0
        return dict.fromkeys(self.columns, int(np.count_nonzero(empty)))


@dataclass(frozen=True, eq=False)
class Category(Terms, kind="category"):
    max_terms = MAX_CATEGORIES

    exact: bool = saved_as("exact", default=False)
    """Whether a value must be spelled as in the vocabulary, in the same letter case."""

    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        return Bags.of_categories(column)

    def encode(self, frame: pd.DataFrame) -> sparse.csr_array:
        if not self.exact:
            return super().encode(frame)
        text, codes = as_text(self.column(frame))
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
