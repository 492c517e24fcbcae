"""Categories, tag lists and free text. Each cell is a bag of terms, and each term a column."""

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
    FEW_ROWS,
    IDENTIFIER,
    Encoding,
    Keep,
    Unusable,
)
from selfgraph.features.matrices import one_hot
from selfgraph.graph import Array
from selfgraph.spelling import flags_as_digits

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""A letter of a script that puts no spaces between words."""

_SHARED = 0.2  # The share of filled cells that must have a term in common with another.


class Bags(NamedTuple):
    """Which terms each row holds."""

    holds: sparse.csr_array
    terms: pa.Array

    @classmethod
    def of(cls, cells: Cells) -> Self:
        """From lists of terms. Those that are the same once folded become one."""
        spelled = pc.list_flatten(cells.values).dictionary_encode()
        terms = _folded(spelled.dictionary).dictionary_encode()
        places = np.asarray(terms.indices.take(spelled.indices).fill_null(-1))
        lengths = np.asarray(pc.list_value_length(cells.values).fill_null(0))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[places >= 0]
        # The last row, which is empty, stands for gaps.
        shape = (len(lengths) + 1, max(1, len(terms.dictionary)))
        holds = sparse.csr_array((np.ones(len(rows), bool), (rows, places[places >= 0])), shape)
        return cls(holds[cells.codes].astype(np.float32), terms.dictionary)

    @property
    def counts(self) -> Array:
        return np.bincount(self.holds.indices, minlength=len(self.terms))

    @property
    def filled(self) -> int:
        return int(np.count_nonzero(np.diff(self.holds.indptr)))


@dataclass(frozen=True)
class Terms(Encoding):
    """Rows of TF-IDF weights with unit length. A term that was not seen at fit is passed over."""

    noun: ClassVar[str]
    most: ClassVar[int] = 2**14

    vocabulary: list[str]
    rarity: list[float]
    separator: str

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
        alike = np.count_nonzero(bags.holds @ shared.astype(np.float32))
        if filled >= FEW_ROWS and alike < _SHARED * filled and not keep.identifiers:
            raise Unusable(IDENTIFIER)
        lean = shared.any() and (len(counts) > cls.most or cls is Text)
        table = pa.table({"count": counts, "term": bags.terms, "place": np.arange(len(counts))})
        table = table.filter(shared) if lean else table
        table = table.sort_by([("count", "descending"), ("term", "ascending")])[: cls.most]
        places = np.asarray((table := table.sort_by("term"))["place"])
        rarity = TfidfTransformer().fit(bags.holds[:, places]).idf_
        kinds = {str(column.name): cls.noun}
        return cls(kinds, table["term"].to_pylist(), rarity.tolist(), separator)

    def encode(self, frame: pd.DataFrame) -> sparse.csr_array:
        holds, terms = self.bags(self.column(frame), self.separator)
        known = self.places(terms).fill_null(-1)
        rows = holds @ one_hot(np.asarray(known if len(known) else [-1]), len(self.vocabulary))
        rows.sort_indices()
        rows.data *= np.array(self.rarity, np.float32)[rows.indices]
        return sparse.csr_array(normalize(rows, copy=False)) if rows.nnz else rows

    def places(self, terms: pa.Array) -> pa.Array:
        return pc.index_in(terms, pa.array(self.vocabulary, terms.type))

    def blanks(self, frame: pd.DataFrame) -> dict[str, int]:
        empty = np.diff(self.encode(frame).indptr) == 0
        return dict.fromkeys(self.kinds, int(np.count_nonzero(empty)))


class Category(Terms):
    noun = "category"
    most = 2**10

    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        text, codes = as_text(column)
        return Bags.of(Cells(pa.ListArray.from_arrays(np.arange(len(text) + 1), text), codes))

    def places(self, terms: pa.Array) -> pa.Array:
        """If the categories are a yes, and at most a no and one other, any spelling finds them."""
        answers = flags_as_digits(pa.array(self.vocabulary, terms.type), initials=True)
        if "1" not in (found := answers.to_pylist()) or len({*found} - {"0", "1"}) > 1:
            return super().places(terms)
        respelled = pc.index_in(flags_as_digits(terms, initials=True), answers)
        return pc.coalesce(super().places(terms), respelled)


class Tags(Terms):
    noun = "tags"

    @staticmethod
    def bags(column: pd.Series, separator: str) -> Bags:
        return Bags.of(as_lists(column, separator))


class Text(Terms):
    noun = "text"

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


def _folded(terms: pa.Array) -> pa.Array:
    """One spelling for each term, whatever its case, its padding, or the type it was read as."""
    text = pc.utf8_lower(pc.utf8_upper(pc.utf8_normalize(terms.cast(pa.large_string()), "NFKD")))
    text = pc.utf8_trim(pc.replace_substring_regex(text, r"\s\s+|[\t\r\n]", " "), " '\"")
    text = flags_as_digits(pc.replace_substring_regex(text, r"^(-?)0*(\d+?)(?:\.0+)?$", r"\1\2"))
    return pc.if_else(pc.equal(text, ""), None, text)
