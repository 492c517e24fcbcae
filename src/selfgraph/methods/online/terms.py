"""Encode one cell of a category, of tags or of text. Only unusual spellings need the parsers."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.cells.text import MISSING
from selfgraph.features.columns.terms import Category, Tags, Terms, Text
from selfgraph.graph import Array
from selfgraph.methods.online.nodes import Row

_ACCENTS = r"\u0300-\u0344"
_LATIN = re.compile(rf"[ -~{_ACCENTS}\u2010-\u2027]*")  # With dashes and quotation marks.
_WORD = re.compile(rf"[a-z0-9{_ACCENTS}]+")
_FLAGS = ("0", "1", *"tfyn", "true", "false", "yes", "no")
_RESPELLED = re.compile(r"""|-?0.*|.*\.0+|[ '"].*|.*[ '"]|.*  .*""")
"""Terms that the parsers spell in another way: empty, or with spare zeros, spaces or quotes."""
_CACHED_CELLS = 2**14


class TermEncoder:
    def __init__(self, encoding: Terms) -> None:
        self.encoding, (self.name,) = encoding, encoding.columns
        self.places = {term: place for place, term in enumerate(encoding.vocabulary)}
        self.parsed = lru_cache(_CACHED_CELLS, typed=True)(self._parsed)
        self.flags = {word: self._parsed(word) for word in _FLAGS}

    def __call__(self, row: Row) -> Array:
        encoded, cell = np.zeros(len(self.places), np.float32), row.get(self.name)
        if cell is not None and (places := [*self._places(cell)]):
            weights = self.encoding.idf[places]
            encoded[places] = weights / np.linalg.norm(weights)
        return encoded

    def _places(self, cell: Any) -> set[int]:
        """Those of the cell's terms in the vocabulary."""
        is_list = pd.api.types.is_list_like(cell)
        terms = None
        match self.encoding:
            case Text() if not is_list:
                return self._words(_folded(cell))
            case Category(exact=False) if not is_list:
                terms = [_folded(cell)]
            case Tags() if is_list:
                terms = [*map(_folded, cell)]
            case Tags() if (text := _folded(cell).strip()) not in MISSING and text[0] not in "[{(":
                terms = [tag.strip() for tag in re.split(self.encoding.separator, text)]
        if terms is None or not all(map(_is_plain, terms)):
            return self.parsed(tuple(cell) if is_list else cell)
        return {place for term in terms for place in self._term(term)}

    def _words(self, text: str) -> set[int]:
        chunks = [text] if _LATIN.fullmatch(text) else text.split()
        unusual = [chunk for chunk in chunks if not _LATIN.fullmatch(chunk)]
        places = set(self.parsed(" ".join(unusual))) if unusual else set()
        for word in _WORD.findall(" ".join(filter(_LATIN.fullmatch, chunks))):
            places.update(self._term(word.lstrip("0") or "0" if word.isdigit() else word))
        return places

    def _term(self, term: str) -> set[int]:
        return {self.places[term]} if term in self.places else self.flags.get(term, set())

    def _parsed(self, cell: Any) -> set[int]:
        return {*self.encoding.encode(pd.Series([cell]).to_frame(self.name)).indices}


def _folded(cell: Any) -> str:
    return unicodedata.normalize("NFKD", str(cell)).lower()


def _is_plain(term: str) -> bool:
    return bool(_LATIN.fullmatch(term)) and not _RESPELLED.fullmatch(term)
