"""Molecules from a table of SMILES or an SDF file. Atoms are nodes, and bonds are edges."""

import io
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.formats.collections import collect
from selfgraph.io.formats.ends import EdgeHeader, are_measurements, names_ends
from selfgraph.io.ids import IdColumn, match
from selfgraph.io.joining.nodes import refuse_repeats
from selfgraph.io.joining.roles import Described, assign_roles, check_named
from selfgraph.io.options import EDGE_TABLE, Options
from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import plain
from selfgraph.io.unpacking import read_text
from selfgraph.wording import counted, listed

SDF = (".sdf", ".sd", ".mol")
_IDS = [
    *(noun + "id" for noun in ("", "mol", "molecule", "compound", "c", "chembl", "moleculechembl")),
    *(noun + "name" for noun in ("", "mol", "molecule", "compound")),
]
_ATOM = r"(?:Cl|Br|[BCNOPSFIbcnops*]|\[\d*(?:[A-Z][a-z]?|[bcnops*]|se|as)[-+@H:\d]*\])"
_SMILES = re.compile(rf"{_ATOM}(?:[-=#$:/\\.(%]*(?:{_ATOM}|[\d)]))*")
_BRANCH_OR_RING = re.compile(r"[=#(]|[A-Za-z](\d)[A-Za-z]{2}.*\1|\[[A-Za-z][^]]*[-+@H]")


def _smiles_names(names: list[str]) -> list[str]:
    exact = [name for name in names if plain(name) == "smiles"]
    return exact or [name for name in names if plain(name).endswith("smiles")]


class InputHeader(EdgeHeader):
    """The header of a table that may hold edges or molecules."""

    def __init__(self, options: Options, molecules: bool) -> None:
        super().__init__(options)
        self.smiles, self.molecules = options.smiles, molecules

    def knows(self, names: list[str]) -> bool:
        one_word = [name for name in names if name.count(" ") < 2]
        named = (
            isinstance(self.smiles, str)
            and plain(self.smiles) in map(plain, names)
            and not self.smiles.isdigit()
        )
        return named or bool(_smiles_names(one_word)) or super().knows(names)

    def suspects(self, cells: pd.DataFrame) -> bool:
        drawn = _drawn_column(cells)
        molecules = self.molecules or (drawn and _SMILES.fullmatch(cells[drawn].iloc[0]))
        return not molecules and super().suspects(cells)  # No molecule recurs.


def smiles_column(table: Table, options: Options) -> str | None:
    if options.smiles is not None:
        return table.column(options.smiles)
    names = _smiles_names(table.names)
    edges = names_ends(table.names) or options.source is not None or options.target is not None
    if len(names) > 1 and not edges:
        raise InputError(
            f"{table.title} has SMILES in {listed(names)}: name one with --smiles, or name the "
            "ends of edges with --source and --target."
        )
    of_edges = options.given().keys() & {*EDGE_TABLE, "graph_column", "nodes"} - {"header"}
    if not table.named and not of_edges:
        return _drawn_column(table.frame)
    return names[0] if names and not edges else None


def _drawn_column(cells: pd.DataFrame) -> str | None:
    """The only column that is spelled as SMILES are. Ends of edges would be two, or would recur."""
    found = {}
    for name, column in cells.iloc[:200, :10].items():
        text = [cell for cell in map(str, column.dropna()) if cell]
        spelled = list(filter(_SMILES.fullmatch, text))
        drawn = sum(bool(_BRANCH_OR_RING.search(cell)) for cell in spelled)
        if len(spelled) > 0.8 * len(text) and 4 * drawn >= len(spelled):
            found[str(name)] = len({*spelled}) > 0.8 * len(text)
    return next(iter(found)) if list(found.values()) == [True] else None


def from_smiles(table: Table, column: str, options: Options) -> Collection:
    chem = _rdkit().Chem
    cells = table.frame[column].astype(object).fillna("")
    molecules = (chem.MolFromSmiles(str(cell), sanitize=False) for cell in cells)
    unit = "row" if table.separator is None else "line"
    places = [f"{unit} {row} ({str(cell)[:40]!r})" for row, cell in cells.items()]
    notes = [*table.notes, f"Molecules: from {column!r}."]
    return _collection(molecules, places, replace(table, notes=notes), [column], options)


def read_sdf(path: Path, options: Options) -> Collection:
    """A record's title is its column "name", and its properties are the others."""
    rdkit = _rdkit()
    with rdkit.rdBase.BlockLogs():
        data = io.BytesIO(re.sub(r"(?<=\$\$\$\$)\s+\Z", "\n", read_text(path)).encode())
        molecules = list(rdkit.Chem.ForwardSDMolSupplier(data, sanitize=False))
    rows = [
        {
            "name": one.GetProp("_Name").strip(),
            **{name: one.GetProp(name) for name in one.GetPropNames()},
        }
        if one is not None
        else {}
        for one in molecules
    ]
    frame = pd.DataFrame(rows, range(1, len(rows) + 1)).fillna("").astype("string[pyarrow]")
    places = [f"record {row}" for row in frame.index]
    return _collection(molecules, places, Table(str(path), frame, separator=","), [], options)


def _rdkit() -> Any:
    try:
        import rdkit.Chem
    except ImportError:
        raise InputError("Reading molecules needs RDKit: pip install 'selfgraph[chem]'.") from None
    return rdkit


def _collection(
    molecules: Iterable[Any], places: list[str], table: Table, taken: list[str], options: Options
) -> Collection:
    with _rdkit().rdBase.BlockLogs():
        from selfgraph.io.formats.atoms import tabulate

        network, sizes, unusual = tabulate(molecules)
    good = np.flatnonzero(sizes)
    if not len(good):
        raise InputError(f"{table.title} has no molecule that RDKit can read.")
    notes = list(table.notes)
    for what, rows in {
        "left out {} that RDKit cannot read": np.flatnonzero(sizes == 0),
        "kept {} with an unusual valence, as written": unusual,
    }.items():
        if len(rows):
            some = ", ".join(places[row] for row in rows[:20]) + " and more" * (len(rows) > 20)
            notes.append(f"Molecules: {what.format(counted(len(rows), 'row'))}: {some}.")
    table = replace(table, frame=table.frame.iloc[good])
    key, ids = _ids(table, options, taken)
    notes.append(f"Molecules: ids from {repr(key) if key else 'their rows, counted from 0'}.")

    assert network.attributes is not None
    atoms = network.attributes.table
    elsewhere = [
        name for name in options.label if options.graph_table is not None and not table.get(name)
    ]
    own = Described(table, [*taken, *filter(None, [key])])
    check_named([own, network.attributes], mine := options.without(elsewhere))
    roles = assign_roles(own, mine, options.needed or options.keep, "Molecules")
    for name, column in roles.features.items():
        atoms.frame[name] = column.array.repeat(sizes[good])
    rest = replace(
        options,
        label=elsewhere,
        keep=[name for name in atoms.names if name not in options.drop],
        drop=[],
    )
    network = replace(network, notes=notes + roles.notes)
    return collect(network, sizes[good], good if ids is None else ids, rest, roles.labels)


def _ids(table: Table, options: Options, taken: list[str]) -> tuple[str | None, Array | None]:
    """The named column; else one with a usual name, if it tells all the molecules apart."""
    if options.id_column is not None:
        names: Iterable[str | None] = [table.column(options.id_column)]
    else:
        busy = {*taken, *map(table.get, (*options.label, *options.keep))}
        usual = [table.find([name]) for name in _IDS]
        if not table.named:  # A name may follow a molecule, and so may a measurement.
            second = table.names[table.n_index :][1:2]
            usual = [name for name in second if not are_measurements(table.frame[name].head(200))]
        names = (
            name for name in usual if name and name not in busy and _tells_apart(table.frame[name])
        )
    for name in filter(None, names):
        column = IdColumn(table, name)
        ids, (places,) = match([column])
        refuse_repeats(table, column, places)
        return name, ids
    return None, None


def _tells_apart(column: pd.Series) -> bool:
    return (
        not column.hasnans and column.astype(str).is_unique and not (column.astype(str) == "").any()
    )
