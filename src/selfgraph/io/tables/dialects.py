"""Text that other programs write, in which the lines do not all have the same fields."""

import ast
import re
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

from selfgraph.errors import InputError


def edge_with_dictionary(line: str) -> tuple[str, str, str] | None:
    """The parts of a line of NetworkX's `write_edgelist`, or None for any other line.

    >>> edge_with_dictionary("ann bo {'weight': 2}")
    ('ann', 'bo', "{'weight': 2}")
    """
    head, brace, rest = line.strip().partition("{")
    if not (head.endswith((*" ,;\t",)) and rest.startswith(("'", "}")) and rest.endswith("}")):
        return None
    ends = head[:-1].split(head[-1])
    return (ends[0], ends[1], brace + rest) if len(ends) == 2 else None


def spread_dictionaries(path: Path, text: str) -> pd.DataFrame:
    """Such lines as named columns of text, indexed by line number."""

    @cache
    def attributes(spelled: str) -> dict[str, str]:
        found = ast.literal_eval(re.sub(r"\bnp\.\w+\(", "(", spelled))  # As in np.float64(2.5).
        return {str(name): str(value) for name, value in dict(found).items()}

    rows = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("# "):
            continue
        try:
            if not (parts := edge_with_dictionary(line)):
                raise ValueError
            ends = {"source": parts[0], "target": parts[1]}
            rows[number] = ends | attributes(parts[2]) | ends
        except (ValueError, SyntaxError, TypeError):
            raise InputError(
                f"{path}, line {number}, is not two ids and a dictionary of plain values."
            ) from None
    frame = pd.DataFrame(list(rows.values()), list(rows))
    # As in NetworkX, an edge without a weight weighs 1.
    return frame.fillna({"weight": "1"}).fillna("").astype(pd.ArrowDtype(pa.string()))


def has_row_names(lines: list[str], separator: str) -> bool:
    """Whether the lines below the first start as R's `write.table` has them start."""
    names = [line.partition(separator)[0] for line in lines[1:]]
    quoted = all(line.startswith('"') for line in lines) and len({*names}) == len(names)
    counted = names == [str(row) for row in range(1, len(lines))]
    return quoted or (counted and not re.match(r"\d", lines[0]))


def tab_after_smiles(data: bytes) -> bytes:
    """In a .smi file, all that follows the first blank is the molecule's name."""
    return re.sub(rb"(?m)^(\S+) *", rb"\1\t", data)
