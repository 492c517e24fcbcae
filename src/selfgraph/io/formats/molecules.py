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
from selfgraph.graph import Array, RowNumbers
from selfgraph.io.formats.collections import collect, graph_column
from selfgraph.io.formats.ends import EdgeHeader, are_measurements, hints_at_ends, names_ends
from selfgraph.io.formats.objects import is_a
from selfgraph.io.ids import IdColumn, match, told_apart
from selfgraph.io.joining.nodes import refuse_repeats
from selfgraph.io.joining.roles import Described, assign_roles, check_named
from selfgraph.io.options import EDGE_TABLE, Options
from selfgraph.io.tables import Table
from selfgraph.io.tables.headers import plain
from selfgraph.io.unpacking import read_text
from selfgraph.wording import counted, listed

SDF = (".sdf", ".sd", ".mol")
MOLECULE_IDS = [
    noun + "id" for noun in ("", "mol", "molecule", "compound", "c", "chembl", "moleculechembl")
]
_NAMES = [noun + "name" for noun in ("", "mol", "molecule", "compound")]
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
        below = _drawn_column(cells.iloc[1:])
        top = cells[below].iloc[0] if below and not self.molecules else ""
        if re.fullmatch(r"[A-Za-z_ ]{3,}", top) and not _SMILES.fullmatch(top):
            return True  # A word above molecules names their column.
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
    if edges or names:
        return None if edges else names[0]
    if of_edges or hints_at_ends(table.names) or graph_column(table, options):
        return None
    spelled, own = _spelled_columns(table.frame), table.names[table.n_index :]
    if (only := _only_distinct(spelled)) is not None:
        return only
    if spelled and table.named and list(spelled) != own[:2]:
        raise InputError(
            f"{table.title} has SMILES in {listed(list(spelled))}: name the molecules with "
            "--smiles, or the ends of edges with --source and --target."
        )
    return None


def has_smiles(table: Table) -> bool:
    named = _smiles_names(table.names) or _spelled_columns(table.frame)
    return bool(named) and not names_ends(table.names)


def _drawn_column(cells: pd.DataFrame) -> str | None:
    return _only_distinct(_spelled_columns(cells))


def _only_distinct(spelled: dict[str, bool]) -> str | None:
    """The only column that is spelled as SMILES are. Ends of edges would be two, or would recur."""
    return next(iter(spelled)) if list(spelled.values()) == [True] else None


def _spelled_columns(cells: pd.DataFrame) -> dict[str, bool]:
    """Those that are spelled as SMILES are, and whether most of each one's cells differ."""
    found = {}
    for name, column in cells.iloc[:200, :50].items():
        text = [cell for cell in column.dropna() if isinstance(cell, str) and cell]
        spelled = list(filter(_SMILES.fullmatch, text))
        drawn = sum(bool(_BRANCH_OR_RING.search(cell)) for cell in spelled)
        if len(spelled) > 0.8 * len(text) and 4 * drawn >= len(spelled):
            found[str(name)] = len({*spelled}) > 0.8 * len(text)
    return found


def are_molecules(items: Any) -> bool:
    """Whether it is a list or series of SMILES or of RDKit's molecules, perhaps with gaps."""
    if not isinstance(items, list | tuple) and getattr(items, "ndim", None) != 1:
        return False
    given = [item for item in items if item is not None and item is not pd.NA]
    kinds = (isinstance(item, str | float) or is_a(item, "rdkit", "Mol") for item in given)
    return all(kinds) and not all(isinstance(item, float) for item in given)


def from_list(items: Any, options: Options) -> Collection:
    """A series' index gives the ids."""
    cells, mol = pd.Series(items, dtype=object), _rdkit().Chem.Mol
    frame = pd.DataFrame(index=range(len(cells)))
    if not cells.index.equals(frame.index):
        frame["id"] = cells.index.to_flat_index()
    # A molecule is copied, as finding its rings changes it.
    molecules = (mol(cell) if isinstance(cell, mol) else _parsed(cell) for cell in cells)
    places = [f"item {row}" for row in frame.index]
    return _collection(molecules, places, Table("The list of SMILES", frame), [], options)


def _parsed(cell: object) -> Any:
    return _rdkit().Chem.MolFromSmiles(cell, sanitize=False) if isinstance(cell, str) else None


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
    key, ids, origin = _ids(table, good, options, taken)
    notes.append(f"Molecules: ids from {origin}.")
    table = replace(table, frame=table.frame.iloc[good])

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
    graphs = collect(network, sizes[good], ids, rest, roles.labels)
    graphs.nodes.has_ids = False  # Atoms are known by their place in a molecule.
    return graphs


def _ids(
    table: Table, good: Array, options: Options, taken: list[str]
) -> tuple[str | None, Array, str]:
    """The column that holds the ids of the `good` rows, if one does; the ids; and their origin."""
    busy = {*taken, *map(table.get, (*options.label, *options.keep))}
    usual = [table.find([name]) for name in (*MOLECULE_IDS, *_NAMES)]
    if not table.named:  # A name may follow a molecule, and so may a measurement.
        second = table.names[table.n_index :][1:2]
        usual = [name for name in second if not are_measurements(table.frame[name].head(200))]
    names = [name for name in usual if name and name not in busy]
    key = next((name for name in names if _tells_apart(table.frame[name].iloc[good])), None)
    key = key if options.id_column is None else table.column(options.id_column)
    origin = repr(key)
    if key is None:
        # Row numbers would pass for the ids of a column with a replicate or a blank.
        names = [name for name in names if plain(name) in MOLECULE_IDS]
        key = next((name for name in names if table.frame[name].nunique() > 1), None)
        if key is None:
            return None, good.view(RowNumbers), "their rows, counted from 0"
        table = told_apart(table, key)
        origin = f"{key!r}, with #2, #3 and so on after a repeat, and #1 for the first blank"
    table = replace(table, frame=table.frame.iloc[good])
    column = IdColumn(table, key)
    ids, (places,) = match([column])
    refuse_repeats(table, column, places)
    return key, ids, origin


def _tells_apart(column: pd.Series) -> bool:
    return (
        not column.hasnans and column.astype(str).is_unique and not (column.astype(str) == "").any()
    )
