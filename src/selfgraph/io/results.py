"""Writing a table of results, such as each node's neighbours."""

from os import PathLike

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from selfgraph.arrays import Array
from selfgraph.cells.formulas import escape_formulas
from selfgraph.cells.ids import spelled
from selfgraph.errors import InputError
from selfgraph.io.files import check_destination, replacing
from selfgraph.wording import counted


def suggestion_bytes(ids: Array) -> int:
    """What a row of two of these ids, a rank and a score takes, while it is made and written."""
    if ids.dtype.kind in "iu":
        return 100
    lengths = [len(str(each)) for each in ids[:: 1 + len(ids) // 100]]
    return 200 + 6 * sum(lengths) // len(lengths)


def check_table_file(path: str | PathLike[str]) -> str:
    """The extension, if `write_table` takes it."""
    if (suffix := check_destination(path).suffix.lower()) not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell the format of {path}: end it in .parquet or .csv.")
    return suffix


def write_table(path: str | PathLike[str], frame: pd.DataFrame) -> list[str]:
    """Write it whole or not at all, and return notes for the summary."""
    as_csv, columns, escaped = check_table_file(path) == ".csv", {}, 0
    for name, column in frame.items():
        if column.dtype.kind in "biuf":
            columns[name] = pa.array(column.to_numpy())
            continue
        text = spelled(column.to_numpy(object))
        columns[name], count = escape_formulas(text) if as_csv else (text, 0)
        escaped += count
    with replacing(path) as file:
        (pyarrow.csv.write_csv if as_csv else pyarrow.parquet.write_table)(pa.table(columns), file)
    note = f"Put an apostrophe before {counted(escaped, 'cell')} that a spreadsheet would run."
    return [note] if escaped else []
