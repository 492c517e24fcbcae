"""Results on stdout, for people or as JSON, and summaries on stderr."""

import json
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from selfgraph.cli.flags import as_flags

if TYPE_CHECKING:
    from pandas import DataFrame

_IDS = {"id", "neighbor", "candidate", "because", "label"}
_NUMERIC = re.compile(r"[-\d. ±]+|failed")


def tell(lines: Iterable[str], quiet: bool) -> None:
    if not quiet:
        print(*map(as_flags, lines), sep="\n", file=sys.stderr)


def print_json(name: str, table: DataFrame, **more: Any) -> None:
    """One object, with the table's rows under `name`, and its notes. A gap is null."""
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    names = list(table.columns)
    rows = [dict(zip(names, row, strict=True)) for row in cells]
    notes = [*map(as_flags, table.attrs["notes"])]
    print(json.dumps({name: rows, **more, **table.attrs, "notes": notes}, default=str))


def print_table(table: DataFrame, decimals: int = 1) -> None:
    """Aligned columns. Users' text shows its control characters, and cannot steer the terminal."""
    columns = []
    for name, values in table.items():
        known = values.astype(object).where(values.notna(), "-")
        cells = [_cell(value, decimals) for value in [name, *known.tolist()]]
        width, numeric = max(map(len, cells)), all(map(_NUMERIC.fullmatch, cells[1:]))
        numeric = numeric and name not in _IDS
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def with_spread(table: DataFrame) -> DataFrame:
    """Each `score` as text with its `std`, and any `trivial` one as text to match."""
    rows = table.to_dict("records")
    for row in rows:
        # An error is in the label's own unit, however small that is.
        decimals = 4 if row["metric"] == "mae" and row["trivial"] < 10 else 1
        spread = f"{_cell(row['score'], decimals)} ± {_cell(row['std'], decimals)}"
        row["score"] = "failed" if isinstance(row.get("error"), str) else spread
        row["trivial"] = _cell(row.get("trivial"), decimals)
    return type(table)(rows)


def _cell(value: object, decimals: int) -> str:
    if not isinstance(value, float):
        return text if (text := str(value)).isprintable() else repr(text)
    return "-" if value != value else f"{value:.{decimals}f}"
