"""Encode categories, tags and free text. Each cell is a bag of terms, and each term a column."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from selfgraph.features.columns.cells import Cells, as_lists, as_text
from selfgraph.features.columns.encoding import (
    CONSTANT,
    IDENTIFIER,
    Encoding,
    Keep,
    Unusable,
)
from selfgraph.features.matrices import FEW_ROWS, one_hot
from selfgraph.features.state import saved_as
from selfgraph.graph import Array
from selfgraph.spelling import flags_as_digits

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""A letter of a script that puts no spaces between words."""

_MIN_SHARED_FRACTION = 0.2  # If fewer cells share a term with another, they are identifiers.


class Bags(NamedTuple):
    """A binary rows × terms matrix, and the terms."""

    matrix: sparse.csr_array
    terms: pa.Array

    @classmethod
    def of(cls, cells: Cells) -> Self:
        """From lists of terms. Those that differ only in spelling become one."""
        spelled = pc.list_flatten(cells.values).dictionary_encode()
        terms = _normalized(spelled.dictionary).dictionary_encode()
        indices = np.asarray(terms.indices.take(spelled.indices).fill_null(-1))
        lengths = np.asarray(pc.list_value_length(cells.values).fill_null(0))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[indices >= 0]
        # The last row, which is empty, stands for gaps.
        shape = (len(lengths) + 1, max(1, len(terms.dictionary)))
        matrix = sparse.csr_array((np.ones(len(rows), bool), (rows, indices[indices >= 0])), shape)
        return cls(matrix[cells.codes].astype(np.float32), terms.dictionary)

    @property
    def counts(self) -> Array:
        """How many rows have each term."""
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    @property
    def filled(self) -> int:
        """How many rows have any term."""
        return int(np.count_nonzero(np.diff(self.matrix.indptr)))


@dataclass(frozen=True, eq=False)
class Terms(Encoding):
    """Rows of TF-IDF weights with unit length. A term that was not seen at fit is ignored."""

    most: ClassVar[int] = 2**14
    """The largest size of the vocabulary."""

    vocabulary: list[str] = saved_as("vocabulary")
    idf: Array = saved_as("idf")
    separator: str = saved_as("separator")

    @staticmethod
    @abstractmethod
    def bags(column: pd.Series, separator: str) -> Bags: ...

    @classmethod
    def fit(cls, column: pd.Series, keep: Keep, separator: str = "") -> Self:
        bags = cls.bags(column, separator)
        counts, filled = bags.counts, bags.filled
        if not filled or ((counts == len(column)).all() and not keep.constant):
            raise Unusable(CONSTANT if filled else "blank")
        # A word that every cell has, as in "Customer 17", makes no two of them alike.
        shared = (counts > 1) & ((counts < filled) | (counts == filled).all())
        sharing = np.count_nonzero(bags.matrix @ shared.astype(np.float32))
        if filled >= FEW_ROWS and sharing < _MIN_SHARED_FRACTION * filled and not keep.identifiers:
            raise Unusable(IDENTIFIER)
        shared_only = shared.any() and (len(counts) > cls.most or cls is Text)
        table = pa.table({"count": counts, "term": bags.terms, "index": np.arange(len(counts))})
        table = table.filter(shared) if shared_only else table
        table = table.sort_by([("count", "descending"), ("term", "ascending")])[: cls.most]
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
    most = 2**10

    exact: bool = saved_as("exact", default=False)
    """Whether a value must be spelled as in the vocabulary, in the same letter case."""

    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        text, codes = as_text(column)
        return Bags.of(Cells(pa.ListArray.from_arrays(np.arange(len(text) + 1), text), codes))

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
        return Bags.of(as_lists(column, separator))


class Text(Terms, kind="text"):
    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        text, codes = as_text(column)
        return Bags.of(Cells(words(text), codes))


def words(text: pa.Array) -> pa.Array:
    """Each cell's words. Where a script has no spaces: its letters, and their pairs."""
    text = pc.utf8_normalize(text, "NFKD")
    if pc.string_is_ascii(text).false_count:
        text = pc.replace_substring_regex(text, rf"(?:{UNSPACED}\pM*)+", r" \0 ")
        # Each letter ends one pair, stands alone, and starts the next: "ab" is "a a ab b b".
        text = pc.replace_substring_regex(text, rf"{UNSPACED}\pM*", r"\0 \0 \0")
    return pc.utf8_split_whitespace(pc.replace_substring_regex(text, r"[^\pL\pM\pN ]+", " "))


def _normalized(terms: pa.Array) -> pa.Array:
    """One spelling for each term, whatever its case, its padding, or the type it was read as."""
    text = pc.utf8_lower(pc.utf8_upper(pc.utf8_normalize(terms.cast(pa.large_string()), "NFKD")))
    text = pc.utf8_trim(pc.replace_substring_regex(text, r"\s\s+|[\t\r\n]", " "), " '\"")
    text = flags_as_digits(pc.replace_substring_regex(text, r"^(-?)0*(\d+?)(?:\.0+)?$", r"\1\2"))
    return pc.if_else(pc.equal(text, ""), None, text)
