"""Encode one node's cells. Plain values skip the column parsers, which take milliseconds to start.

Any other value goes to those parsers as a column of one cell, so the results are the same.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.cells.text import MISSING
from selfgraph.errors import InputError
from selfgraph.features.columns import TableEncoder
from selfgraph.features.columns.dates import Dates
from selfgraph.features.columns.encoding import Encoding
from selfgraph.features.columns.numbers import Numbers, apply_curves
from selfgraph.features.columns.terms import Category, Tags, Terms, Text
from selfgraph.features.columns.vectors import ColumnMatrix, SparseVector, Vector
from selfgraph.features.given import GivenFeatures
from selfgraph.features.matrices import as_dense
from selfgraph.graph import Array
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.methods.online.nodes import Row
from selfgraph.wording import counted

type EncodeRow = Callable[[Row], Array]

_NUMBERS, _LARGEST = (int, float, np.integer, np.floating), sys.float_info.max
_ACCENTS = r"\u0300-\u0344"
_LATIN = re.compile(rf"[ -~{_ACCENTS}\u2010-\u2027]*")  # With dashes and quotation marks.
_WORD = re.compile(rf"[a-z0-9{_ACCENTS}]+")
_RESPELLED = re.compile(r"""-?0.*|1|.*\.0+|[tfyn]|true|false|yes|no|[ '"].*|.*[ '"]|.*  .*|""")
"""Terms that the parsers spell in another way, or that may be flags."""
_CACHED_CELLS = 2**16


def row_encoder(part: GivenFeatures | TableEncoder) -> EncodeRow:
    if isinstance(part, GivenFeatures):
        return partial(_vector, part, MATRIX_COLUMN)
    encoders = [_cell_encoder(part, encoding) for encoding in part.encodings]
    return lambda row: np.concatenate([each(row) for each in encoders]) * part.column_length


def _cell_encoder(table: TableEncoder, encoding: Encoding) -> EncodeRow:
    names = [*encoding.columns]

    def parsed(row: Row) -> Array:
        frame = pd.DataFrame(
            {name: pd.Series([row.get(name)], dtype=object) for name in table.columns}
        )
        return np.asarray(as_dense(encoding.encode(table.with_percentages(frame)))[0])

    def numbers(scale: Callable[[Array], Array], row: Row) -> Array:
        cells = [row.get(name) for name in names]
        if all(c is None or (isinstance(c, _NUMBERS) and -_LARGEST < c < _LARGEST) for c in cells):
            return np.asarray(scale(np.array([cells], float))[0])
        return parsed(row)

    def dates(encoding: Dates, row: Row) -> Array:
        days = _days(row.get(names[0]))
        return parsed(row) if days is None else encoding.encode_days(np.array([[days]]))[0]

    match encoding:
        case Numbers():
            return partial(numbers, partial(apply_curves, curves=encoding.curves))
        case ColumnMatrix():
            return partial(numbers, encoding.scaler.apply_to_dense)
        case Dates():
            return partial(dates, encoding)
        case Terms():
            return _TermEncoder(encoding)
        case SparseVector():
            places = {str(key): place for place, key in enumerate(encoding.keys)}
            return partial(_sparse_vector, encoding.scaler, names[0], places)
        case Vector():
            return lambda row: (
                parsed(row)
                if isinstance(row.get(names[0]), str)
                else _vector(encoding.scaler, names[0], row)
            )
    return parsed


class _TermEncoder:
    def __init__(self, encoding: Terms) -> None:
        self.encoding, (self.name,) = encoding, encoding.columns
        self.places = {term: place for place, term in enumerate(encoding.vocabulary)}
        self.exact = isinstance(encoding, Category) and encoding.exact
        self.parsed = lru_cache(_CACHED_CELLS, typed=True)(self._parsed)
        flags = ["0", "1", *"tfyn", "true", "false", "yes", "no"] * isinstance(encoding, Text)
        self.flags = {word: self._parsed(word) for word in flags}

    def __call__(self, row: Row) -> Array:
        encoded, cell = np.zeros(len(self.places), np.float32), row.get(self.name)
        if cell is not None and (places := [*self._places(cell)]):
            weights = self.encoding.idf[places]
            encoded[places] = weights / np.linalg.norm(weights)
        return encoded

    def _places(self, cell: Any) -> set[int]:
        is_list = pd.api.types.is_list_like(cell)
        if isinstance(self.encoding, Text) and not is_list:
            return self._words(_folded(cell))
        terms = [_folded(tag) for tag in cell] if is_list else [_folded(cell)]
        if isinstance(self.encoding, Tags) and not is_list:
            whole = terms[0].strip()
            is_plain = whole not in MISSING and whole[0] not in "[{("
            terms = (
                [*map(str.strip, re.split(self.encoding.separator, whole))] if is_plain else [""]
            )
        fits = isinstance(self.encoding, Tags) or not (is_list or self.exact)
        if not (fits and all(map(_is_plain, terms))):
            return self.parsed(tuple(cell) if is_list else cell)
        return {self.places[term] for term in terms if term in self.places}

    def _words(self, text: str) -> set[int]:
        places, unusual = set[int](), []
        for chunk in [text] if _LATIN.fullmatch(text) else text.split():
            if not _LATIN.fullmatch(chunk):
                unusual.append(chunk)
                continue
            for word in _WORD.findall(chunk):
                if word in self.places:
                    places.add(self.places[word])
                elif word in self.flags:
                    places |= self.flags[word]
                elif word[0] == "0" and word.isdigit():
                    places |= self._words(word.lstrip("0") or "0")
        return places | self.parsed(" ".join(unusual)) if unusual else places

    def _parsed(self, cell: Any) -> set[int]:
        return {*self.encoding.encode(pd.Series([cell]).to_frame(self.name)).indices}


def _folded(cell: Any) -> str:
    return unicodedata.normalize("NFKD", str(cell)).lower()


def _is_plain(term: str) -> bool:
    return bool(_LATIN.fullmatch(term)) and not _RESPELLED.fullmatch(term)


def _days(cell: Any) -> float | None:
    """Days since 1970, or None if the cell is neither a date nor one in ISO's spelling."""
    if cell is None:
        return np.nan
    try:
        time = datetime.fromisoformat(cell.isoformat() if isinstance(cell, date) else cell)
    except TypeError, ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() / 86_400


def _vector(scaler: GivenFeatures, name: str, row: Row) -> Array:
    if (cell := row.get(name)) is None:
        return np.zeros(len(scaler.scale), np.float32)
    return np.asarray(scaler.apply_to_dense(as_numbers(cell, scaler.width, name)[None])[0])


def _sparse_vector(scaler: GivenFeatures, name: str, places: dict[str, int], row: Row) -> Array:
    """The cell maps keys to numbers, or lists pairs of them, or lists the keys that are 1."""
    if (cell := row.get(name)) is None:
        return _vector(scaler, name, {})
    if sparse.issparse(cell) or isinstance(cell, np.ndarray):
        numbers = as_numbers(cell, None, name)
        cell = {key: numbers[key] for key in np.flatnonzero(numbers)}
    values = np.zeros(len(places))
    for item in cell.items() if isinstance(cell, Mapping) else cell:
        key, value = item if isinstance(item, tuple) else (item, 1)
        if (place := places.get(str(key))) is not None:
            values[place] = value
    return _vector(scaler, name, {name: values})


def as_numbers(cell: Any, width: int | None, name: str) -> Array:
    """A list, a vector or a matrix of one row, as a vector."""
    try:
        values = np.asarray(cell.toarray() if sparse.issparse(cell) else cell, float)
    except TypeError, ValueError:
        raise InputError(f"{name!r} must be a row of numbers, not {cell!r:.60}.") from None
    if width is not None and values.shape not in ((width,), (1, width)):
        raise InputError(
            f"{name!r} must be one row of {counted(width, 'number')}, not of shape {values.shape}."
        )
    if np.isinf(values).any():
        raise InputError(f"Features must be finite, but {name!r} has an infinite value.")
    return values.ravel()
