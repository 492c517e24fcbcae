"""A table from a file, a folder of parts or a data frame."""

import ast
import re
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError
from selfgraph.io.files import existing_file
from selfgraph.io.formats import frames, parquet
from selfgraph.io.formats.delimited import first_lines, parse_grid
from selfgraph.io.formats.sheets import SHEETS, read_sheet
from selfgraph.io.limits import check_size
from selfgraph.io.unpacking import decoded, format_of, parts_of, read_json, utf8
from selfgraph.schema import Table
from selfgraph.schema.grid import Grid
from selfgraph.wording import counted

_NO_TABLES = {
    *(".adjlist", ".dot", ".gexf", ".gml", ".graphml", ".gv", ".net", ".db", ".sqlite"),
    *(".h5ad", ".mat", ".mtx", ".npy", ".npz", ".ods", ".pickle", ".pkl", ".pt", ".rds", ".xls"),
    ".sif",
}
# A line of NetworkX's `write_edgelist`: two ids, which may be tuples, and a dictionary.
_ID = r"(\(.*?\)|(?:(?!\1).)+)"
_WITH_DICTIONARY = re.compile(rf"(?=.*?([ ,;\t])\{{['}}]){_ID}\1{_ID}\1(\{{(?:'.*)?\}})")


def open_table(given: Any, title: str, encoding: str | None) -> Table | Grid:
    """Text and sheets give a grid, whose header is yet to be found. `title` names a data frame."""
    if frames.is_frame(given):
        frame = frames.as_frame(given)
    elif not isinstance(given, str | PathLike):
        raise InputError(f"{title} must be a path or a data frame, not {type(given).__name__}.")
    else:
        path = Path(given).expanduser()
        kind = _kind(path)
        if kind in SHEETS:
            return read_sheet(path, title)
        if kind in parquet.PARQUET:
            frame = parquet.read_parquet(path)
        elif kind in (".feather", ".arrow"):
            frame = frames.read_feather(path)
        elif kind in (".jsonl", ".ndjson"):
            frame = frames.read_json_lines(path, encoding)
        elif kind == ".json":
            frame = frames.from_rows(path, read_json(path, encoding))
        else:
            return _read_text(path, encoding)
        title = str(path)
    check_size(title, rows=len(frame), columns=frame.shape[1])
    return Table.of(title, frame)


def _kind(path: Path) -> str:
    if parquet.is_parquet_folder(path):
        return ".parquet"
    if parts := parts_of(path):
        return ".jsonl" if format_of(parts[0]).startswith(".json") else ".csv"
    if (kind := format_of(existing_file(path))) in _NO_TABLES:
        raise InputError(f"{path} is not read as a table: save it as CSV, Parquet or xlsx.")
    return kind


def _read_text(path: Path, encoding: str | None) -> Table | Grid:
    data = utf8(path, encoding)
    top = first_lines(data[: 2**14], quotes=False)[:3]
    if top and all(line.endswith("}") and _WITH_DICTIONARY.fullmatch(line) for line in top):
        return _with_dictionaries(path, decoded(path, data))
    grid = parse_grid(path, data)
    check_size(path, rows=len(grid.cells))
    if path.is_dir():
        grid.notes.append(f"{path}: read {counted(len(parts_of(path)), 'part')} as one file.")
    return grid


def _with_dictionaries(path: Path, text: str) -> Table:
    @cache
    def attributes(spelled: str) -> dict[str, str]:
        found = ast.literal_eval(re.sub(r"\bnp\.\w+\(", "(", spelled))  # As in np.float64(2.5).
        return {str(name): str(value) for name, value in dict(found).items()}

    rows, comments = {}, 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if parts := _WITH_DICTIONARY.fullmatch(line.strip()):
                ends = {"source": parts[2], "target": parts[3]}
                rows[number] = ends | attributes(parts[4]) | ends
            elif line.startswith("#"):
                comments += 1
            elif line.strip():
                raise ValueError
        except ValueError, SyntaxError, TypeError:
            raise InputError(
                f"{path}, line {number}, is not two ids and a dictionary of plain values."
            ) from None
    # As in NetworkX, an edge without a weight weighs 1.
    frame = pd.DataFrame([*rows.values()], [*rows]).fillna({"weight": "1"}).fillna("")
    notes = [f"{path}: skipped {counted(comments, 'line')} of comments."] if comments else []
    return Table(str(path), frame.astype(pd.ArrowDtype(pa.string())), separator=" ", notes=notes)
