"""Cells as bags of terms: one category, some tags, or the words of a text."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from selfgraph.arrays import Array
from selfgraph.cells.numbers import flags_as_digits
from selfgraph.cells.text import UNSPACED, Cells, as_lists, as_text
from selfgraph.memory import require

_BYTES_PER_LETTER = 12


class Bags(NamedTuple):
    """A binary rows × terms matrix, and the terms."""

    matrix: sparse.csr_array
    terms: pa.Array

    @classmethod
    def of_categories(cls, column: pd.Series) -> Self:
        text, codes = as_text(column)
        return cls._of(Cells(pa.ListArray.from_arrays(np.arange(len(text) + 1), text), codes))

    @classmethod
    def of_tags(cls, column: pd.Series, separator: str) -> Self:
        return cls._of(as_lists(column, separator))

    @classmethod
    def of_words(cls, column: pd.Series) -> Self:
        text, codes = as_text(column)
        require(_BYTES_PER_LETTER * text.nbytes)
        return cls._of(Cells(_words(text), codes))

    @classmethod
    def _of(cls, cells: Cells) -> Self:
        spelled = pc.list_flatten(cells.values).dictionary_encode()
        terms = _normalized(spelled.dictionary).dictionary_encode()
        places = np.asarray(terms.indices.take(spelled.indices).fill_null(-1))
        lengths = np.asarray(pc.list_value_length(cells.values).fill_null(0))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[places >= 0]
        # The last row, which is empty, stands for a missing value.
        shape = (len(lengths) + 1, max(1, len(terms.dictionary)))
        matrix = sparse.csr_array((np.ones(len(rows), bool), (rows, places[places >= 0])), shape)
        return cls(matrix[cells.codes].astype(np.float32), terms.dictionary)

    @property
    def counts(self) -> Array:
        """How many rows hold each term."""
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    @property
    def filled(self) -> int:
        """How many rows hold any."""
        return int(np.count_nonzero(np.diff(self.matrix.indptr)))

    @property
    def shared(self) -> Array:
        return are_shared(self.counts, self.filled)


def are_shared(counts: Array, filled: int) -> Array:
    """Which terms make rows alike. One that every row has, as in "Customer 17", does not."""
    shared: Array = (counts > 1) & ((counts < filled) | (counts == filled).all())
    return shared


def _words(text: pa.Array) -> pa.Array:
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
