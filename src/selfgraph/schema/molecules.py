"""Which column of a table holds SMILES, and which the molecules' ids."""

import re

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.schema import names
from selfgraph.schema.ends import are_measurements
from selfgraph.schema.options import EDGE_KEYWORDS, Options
from selfgraph.schema.table import Table
from selfgraph.wording import listed

_ATOM = r"(?:Cl|Br|[BCNOPSFIbcnops*]|\[\d*(?:[A-Z][a-z]?|[bcnops*]|se|as)[-+@H:\d]*\])"
SMILES = re.compile(rf"{_ATOM}(?:[-=#$:/\\.(%]*(?:{_ATOM}|[\d)]))*")
_BRANCH_OR_RING = re.compile(r"[=#(]|[A-Za-z](\d)[A-Za-z]{2}.*\1|\[[A-Za-z][^]]*[-+@H]")


def smiles_column(table: Table, options: Options) -> str | None:
    """The column of molecules, or None if the table holds edges."""
    if options.smiles is not None:
        return table.column(options.smiles)
    saved = options.saved("graphs", table.schema, table.names).column("smiles")
    if saved and (found := table.get(saved)):
        return found
    of_edges = (
        any(map(options.columns, EDGE_KEYWORDS)) or options.bipartite or options.nodes is not None
    )
    of_edges = of_edges or any(each.complete for each in options.schema.edges)
    if names.usual_ends(table.names) or options.source is not None or options.target is not None:
        return None
    if len(columns := named_smiles(table.names)) == 1:
        return columns[0]
    if not columns:
        hints = [
            *names.twins(table.names[:50], names.OPPOSITES),
            *names.twins(table.names[:2], names.COUNTERS),
        ]
        if of_edges or (table.named and (hints or table.find(names.GRAPHS))):
            return None
        spelled = _spelled_columns(table.frame)
        if (columns := [*spelled]) and [*spelled.values()] == [True]:
            return columns[0]
        if not table.named or columns in ([], table.names[table.n_index :][:2]):
            return None
    raise InputError(
        f"{table.title} has SMILES in {listed(columns)}: name the molecules with `smiles=`, "
        "or the ends of edges with `source=` and `target=`."
    )


def named_smiles(columns: list[str]) -> list[str]:
    exact = [name for name in columns if names.plain(name) == "smiles"]
    return exact or [name for name in columns if names.plain(name).endswith("smiles")]


def has_smiles(table: Table) -> bool:
    found = named_smiles(table.names) or _spelled_columns(table.frame)
    return bool(found) and not names.usual_ends(table.names)


def spelled_column(cells: pd.DataFrame) -> str | None:
    """The only column that is spelled as SMILES are. Ends of edges would be two, or would recur."""
    spelled = _spelled_columns(cells)
    return next(iter(spelled)) if [*spelled.values()] == [True] else None


def molecule_id_column(table: Table) -> str | None:
    """A column with a usual name that tells the rows apart, or else an id column with repeats.

    Row numbers would pass for the ids of such a column, so it is used with its repeats numbered.
    """
    found = [table.find([name]) for name in (*names.MOLECULE_IDS, *names.MOLECULE_NAMES)]
    if not table.named:  # A name may follow a molecule, and so may a measurement.
        second = table.names[table.n_index :][1:2]
        found = [n for n in second if n in table.free and not are_measurements(table.frame[n])]
    usual = [name for name in found if name]
    ids = (
        n for n in usual if names.plain(n) in names.MOLECULE_IDS and table.frame[n].nunique() > 1
    )
    return next((name for name in usual if tells_apart(table.frame[name])), next(ids, None))


def tells_apart(column: pd.Series) -> bool:
    text = column.astype(str)
    return not column.hasnans and text.is_unique and not (text == "").any()


def _spelled_columns(cells: pd.DataFrame) -> dict[str, bool]:
    """Those that are spelled as SMILES are, and whether most of each one's cells differ."""
    found = {}
    for name, column in cells.iloc[:200, :50].items():
        text = [cell for cell in column.tolist() if isinstance(cell, str) and cell]
        spelled = list(filter(SMILES.fullmatch, text))
        drawn = sum(bool(_BRANCH_OR_RING.search(cell)) for cell in spelled)
        if len(spelled) > 0.8 * len(text) and 4 * drawn >= len(spelled):
            found[str(name)] = len({*spelled}) > 0.8 * len(text)
    return found
