"""Which columns of a table say what its rows are called. That is apart from their roles."""

import pandas as pd

from selfgraph.cells.text import is_nested, sample_rows
from selfgraph.schema import names
from selfgraph.schema.model import FEATURE_TYPES
from selfgraph.schema.table import Table

_ROLES = (*(kind for kind in FEATURE_TYPES if kind not in ("date", "vector")), "ignore")
_MIN_DISTINCT = 0.8  # A job title or a city's name repeats more often than a row's own name.


def name_columns(table: Table) -> list[str]:
    """One column, or a first and a last name, or none. Classes are never among them."""
    # A name that is the id need not be kept twice, unless SMILES would be shown in its place.
    roles = (*_ROLES, "id") if table.schema.column("smiles") else _ROLES
    free = [name for name in table.schema.having(*roles) if name in table.frame]
    found = {names.plain(name): name for name in reversed(free)}
    own = names.plain(table.schema.node_type or "node")
    for usual in ([own + "name"], *names.DISPLAY_NAMES):
        if all(name in found and _is_text(table.frame[found[name]]) for name in usual):
            return [found[name] for name in usual]
    likely = [found[name] for name in names.LIKELY_NAMES if name in found]
    likely += [name for name in free if names.plain(name).endswith(("name", "title"))]
    if found_names := [name for name in likely if _are_names(table.frame[name])]:
        return found_names[:1]
    # In a small table, the text that Gephi shows beside a node passes for a class.
    labels = [
        n for n in table.schema.having("label") if n.casefold() == "label" and n in table.frame
    ]
    return [n for n in labels if _are_names(table.frame[n]) and table.frame[n].is_unique][:1]


def _is_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "biufcmM" and not is_nested(column) and column.count() > 0


def _are_names(column: pd.Series) -> bool:
    if not _is_text(column):
        return False
    cells = column.iloc[sample_rows(len(column), 2_000)].dropna().astype(str)
    cells = cells[cells != ""]
    return cells.nunique() > _MIN_DISTINCT * len(cells)
