"""Which line of a text file, if any, names its columns."""

import re
from typing import Protocol

import pandas as pd

GAPS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n"})
"""How a missing number is spelled. Among words an id is never a gap: `NA` is Namibia."""

_NUMBER = re.compile(r"[+-]?\d[\d.,]*(e[+-]?\d+)?|[+-]?\.\d+", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}([ T][\d:.+Z-]+)?")
_DECORATION = re.compile(r"(?<=\w) ?\([^()]*\)$|:(?:int|long|float|double|string)$|^\w+(?=:ID\b)")
TITLE_LINES = 50


class HeaderRule(Protocol):
    """What a header looks like in one kind of table."""

    def knows(self, names: list[str]) -> bool:
        """Whether these are the usual names, which mark a header even below a title."""

    def suspects(self, cells: pd.DataFrame) -> bool:
        """Whether the first row stands out from the rest for a reason other than its types."""


def plain(name: str) -> str:
    """A column's name without case, spacing, punctuation, a unit or one of Neo4j's types.

    >>> plain("Source ID"), plain("Weight (kg)"), plain("age:int"), plain("person:ID(People)")
    ('sourceid', 'weight', 'age', 'id')
    """
    return re.sub(r"[\W_]+", "", _DECORATION.sub("", name)).casefold()


def words_of(name: str) -> tuple[str, ...]:
    """A name's words and numbers.

    >>> words_of("fromAccount_2")
    ('from', 'account', '2')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def find_header(
    top: pd.DataFrame, rows: pd.DataFrame, rule: HeaderRule, forced: bool
) -> int | None:
    """The header's line, given the first lines, and all lines that are not comments."""
    cells = top.to_numpy(object)
    complete = (cells != "").all(axis=1) & top.index.isin(rows.index[: len(top)])
    for line, row, seen in zip(top.index, cells, complete.cumsum(), strict=True):
        if rule.knows(list(row)):
            return int(line)
        if is_number(row[0]) or seen > 2:  # Titles are a few rows of words, so this is data.
            break
    # A spreadsheet pads a title with empty cells, but one name may follow an index's blank corner.
    full = ((cells != "").sum(axis=1) > 1) | (cells[:, -1] != "")
    rows = rows.loc[top.index[int(full.argmax())] :]
    if not len(rows):
        return None
    # A title with a comma in it can be as wide as the table.
    if " " in str(rows.iloc[0, 0]) and _types_differ(rows.iloc[1:100]):
        return int(rows.index[1])
    if forced or _types_differ(rows.head(100)) or _is_pandas_default(rows) or rule.suspects(rows):
        return int(rows.index[0])
    return None


def _types_differ(rows: pd.DataFrame) -> bool:
    """Whether some column is a word in the first row, and numbers or dates below it."""
    for first, *rest in rows.to_numpy(object).T if len(rows) else ():
        values = [cell for cell in rest if cell.casefold() not in GAPS]
        word = not is_value(first) and first.casefold() not in GAPS | {"inf", "-inf"}
        if word and values and all(map(is_value, values)):
            return True
    return False


def _is_pandas_default(rows: pd.DataFrame) -> bool:
    """Whether the first row has a blank corner above an index, or is 0, 1, … above words."""
    first, *rest = rows.head(100).to_numpy(object)
    if len(first) > 2 and not first[0] and all(first[1:]):
        return all(row[0] for row in rest)
    counting = list(first) == [str(position) for position in range(len(first))]
    return counting and bool(rest) and not any(is_number(row[0]) for row in rest)
