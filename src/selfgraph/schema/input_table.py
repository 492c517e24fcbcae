"""The main input, when it is a table: its header, and whether it holds edges or something else."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from selfgraph.cells.spelling import is_number, recurs
from selfgraph.errors import InputError, NoRowsError
from selfgraph.schema import molecules, names
from selfgraph.schema.grid import Grid
from selfgraph.schema.header import with_header
from selfgraph.schema.model import TableSchema
from selfgraph.schema.options import EDGE_KEYWORDS, Options
from selfgraph.schema.table import Table
from selfgraph.wording import listed

_LONG = 1000  # In this many rows, two words that never recur are names.


def saved_for(table: Table | Grid, options: Options) -> TableSchema:
    """The part of the given schema that is about the main input."""
    return options.saved(
        "graphs" if options.schema.molecules else "edges", table.schema, table.names
    )


def input_table(given: Table | Grid, options: Options, of_molecules: bool = False) -> Table:
    """The table with its columns named, and without a last row of totals."""
    table = given
    if isinstance(table, Grid):
        saved = saved_for(table, options)
        named = [c for keyword in (*EDGE_KEYWORDS, "smiles") for c in options.columns(keyword)]
        named += saved.having("source", "target", "smiles")
        expected = {names.plain(n) for n in named if isinstance(n, str) and not is_number(n)}

        def are_usual(row: list[str]) -> bool:
            asked_for = bool(expected) and expected <= {*map(names.plain, row)}
            smiles = molecules.named_smiles([name for name in row if name.count(" ") < 2])
            return asked_for or bool(smiles or names.usual_ends(row))

        header = saved.header if options.header is None else options.header
        of_molecules = of_molecules or options.smiles is not None
        table = with_header(
            table, header, are_usual, partial(_stands_out, table.title, of_molecules)
        )
        if (
            header is False
            and options.header is None
            and are_usual([*map(str, table.frame.iloc[0])])
        ):
            raise InputError(
                f"{table.title} seems to start with column names, but the schema has none: "
                "say which is right with `header=True` or `header=False`."
            )
    if not len(table):
        raise NoRowsError(f"{table.title} has no rows of data.")
    first_two = slice(table.n_index, table.n_index + 2)
    table.drop_total(lambda row: all(row.iloc[first_two].fillna("") != ""))
    return table


def holds_matrix(table: Table, options: Options) -> bool:
    """Whether it is an adjacency matrix, whose first two columns would pass for some edges."""
    said = saved_for(table, options)
    if options.matrix is not None or said.matrix or said.complete or options.source is not None:
        return bool(said.matrix if options.matrix is None else options.matrix)
    height, usual = len(table), names.usual_ends(table.names)
    if len(table.names) - table.n_index < 3 or (usual and len(table.names) < height):
        return False
    key = row_labels(table)
    columns = [name for name in table.names[table.n_index :] if name != key]
    if key and len(columns) == height and {*map(str, table.frame[key])} == {*columns}:
        return True
    top, width = table.frame[columns[:100]].head(100).to_numpy(str), len(columns)
    if usual or width < 3 or not all(map(is_number, top.ravel())):
        return False
    zeros = np.isin(top, ["0", "0.0"])
    if height == 2 and width > 4 and not table.named:
        raise InputError(
            f"{table.title} has a row for each end, but an edge table has one for each edge."
        )
    adjacent = width == height and (zeros.diagonal().all() or (top == top.T).all())
    flags = height > 2 and (zeros | np.isin(top, ["1", "1.0"])).all()
    if adjacent or flags or (width > 10 and zeros[:, :2].mean() > 0.5):
        raise InputError(
            f"{table.title} may be an adjacency matrix: read it with `matrix=True`, and with "
            "`bipartite=True` too if its rows and columns are different things; or, if it has a "
            "row for each edge, name their ends with `source=` and `target=`."
        )
    return False


def row_labels(table: Table) -> str | None:
    """The column with the ids of a matrix's rows, if it has one."""
    first, size = table.names[table.n_index], len(table.names) - table.n_index
    if first == names.UNNAMED or not all(is_number(str(cell)) for cell in table.frame[first][:100]):
        return first
    if table.named and size == len(table) + 1 and {*map(str, table.frame[first])} <= {*table.names}:
        return first
    return table.names[0] if table.n_index and table.named else None


def _stands_out(title: str, of_molecules: bool, row: list[str], below: pa.Table) -> bool:
    """Whether a first row of words is a header. It asks, if only the words' rarity says so."""
    top: pd.DataFrame = below.select(range(min(50, len(row))))[:200].to_pandas()
    if drawn := molecules.spelled_column(top):
        word = row[top.columns.get_loc(drawn)]  # type: ignore[index]
        if molecules.SMILES.fullmatch(word) or re.fullmatch(r"[A-Za-z_ ]{3,}", word):
            return not of_molecules and not molecules.SMILES.fullmatch(word)
    ends = below.select(range(min(3, len(row))))
    if of_molecules or not len(top) or any(map(is_number, row[:2])) or recurs(row[:3], ends):
        return False
    cells = top.iloc[:, :3].to_numpy(str).ravel()
    shapes = {*map(_shape, top.head(50).to_numpy(str).ravel())}
    if any("0" in shape and shape in shapes for shape in map(_shape, row[:2])):
        return False  # As `n1,n2` above `n3,n4`.
    ids = sum(len(words) > 1 and words[-1] in ("id", "name") for words in map(names.words_of, row))
    twins = any(names.twins(row, names.OPPOSITES | names.COUNTERS - {("a", "b"), ("x", "y")}))
    nouns = sum(names.plain(word) in names.PEOPLE | names.THINGS for word in row)
    if twins or ids > 1 or nouns > 1 or len(below) >= _LONG:
        return True
    # Where no id recurs at all, only its spelling can set the first row apart.
    if len(row) < 2 or (len({*cells}) == len(cells) and _shape(row[0]) in shapes):
        return False
    raise InputError(
        f"The first row of {title} ({listed(row, 3)}) may be column names or an edge: "
        "say which with `header=True` or `header=False`."
    )


def _shape(cell: str) -> str:
    """How a cell is spelled: `n12` is like `n7`, and `Ann` like `Bo`."""
    if re.search(r"\d", cell):
        return re.sub(r"\d+", "0", cell)
    return re.sub(r"[^\W\da-zA-Z]+", "é", re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", cell)))
