"""Molecules from SMILES or an SDF file. Atoms are nodes, and bonds are edges."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.cells.ids import with_repeats_numbered
from selfgraph.errors import InputError, missing_extra, warn
from selfgraph.graph import Membership
from selfgraph.index import NodeIndex
from selfgraph.io.builder.numbering import distinct_ids
from selfgraph.io.formats.delimited import parse_grid
from selfgraph.io.formats.objects import is_a
from selfgraph.io.source import COLLECTION_OPTIONS, Source
from selfgraph.io.unpacking import read_text
from selfgraph.memory import require
from selfgraph.schema import Options, Table
from selfgraph.schema.input_table import input_table
from selfgraph.schema.molecules import smiles_column, tells_apart
from selfgraph.schema.nodes import infer_molecules
from selfgraph.wording import counted

SDF = (".sdf", ".sd", ".mol")
SMILES = (".smi", ".smiles")

_BYTES_PER_MOLECULE = 6000  # For about 25 atoms.


def are_molecules(items: Any) -> bool:
    """Whether it is a list or series of SMILES or of RDKit's molecules, perhaps with gaps."""
    if not isinstance(items, list | tuple) and getattr(items, "ndim", None) != 1:
        return False
    given = [item for item in items if item is not None and item is not pd.NA]
    kinds = (isinstance(item, str | float) or is_a(item, "rdkit", "Mol") for item in given)
    return all(kinds) and not all(isinstance(item, float) for item in given)


def from_list(items: Any, options: Options) -> Source:
    """A series' index gives the ids."""
    options.allow_only("a list of molecules", *COLLECTION_OPTIONS)
    cells = pd.Series(items, dtype=object)
    frame = pd.DataFrame(index=range(len(cells)))
    if not cells.index.equals(frame.index):
        frame["id"] = cells.index.to_flat_index()
    places = [f"item {row} ({str(cell)[:40]!r})" for row, cell in enumerate(cells)]
    return _collection([*cells], places, Table("The list of SMILES", frame), options)


def read_smiles(path: Path, options: Options) -> Source:
    """All that follows the first blank is the name, but for the `|...|` block of CXSMILES."""
    text = re.sub(r"(?m)^(\S+)[ \t]+\|[^|\n]*\|", r"\1", read_text(path, options.encoding))
    if "\t" not in text and len({len(line.split()) for line in text.split("\n")} - {0}) > 1:
        text = re.sub(r"(?m)^(\S+) *", r"\1\t", text)
    table = input_table(parse_grid(path, text.encode()), options, of_molecules=True)
    return from_smiles(table, smiles_column(table, options) or table.names[0], options)


def from_smiles(table: Table, column: str, options: Options) -> Source:
    options.allow_only(
        f"{table.title}, a table of SMILES", *COLLECTION_OPTIONS, "smiles", "id_column", "header"
    )
    table.schema.assign(column, "smiles")
    cells, unit = (
        table.frame[column].astype(object).fillna(""),
        "row" if table.separator is None else "line",
    )
    places = [f"{unit} {row} ({str(cell)[:40]!r})" for row, cell in cells.items()]
    return _collection([*cells], places, table, options)


def read_sdf(path: Path, options: Options) -> Source:
    """A record's title is its column "name", and its properties are the others."""
    options.allow_only(f"{path}, a file of molecules", *COLLECTION_OPTIONS, "id_column")
    rdkit, text = _rdkit(), read_text(path, options.encoding)
    with rdkit.rdBase.BlockLogs():
        data = io.BytesIO(re.sub(r"(?<=\$\$\$\$)\s+\Z", "\n", text).encode())
        molecules = list(rdkit.Chem.ForwardSDMolSupplier(data, sanitize=False))
    rows = [{} if molecule is None else _properties(molecule) for molecule in molecules]
    frame = pd.DataFrame(rows, range(1, len(rows) + 1)).fillna("").astype("string[pyarrow]")
    places = [f"record {row}" for row in frame.index]
    return _collection(molecules, places, Table(str(path), frame, separator=","), options)


def parsed_molecules(smiles: Iterable[object]) -> Iterator[Any]:
    """RDKit's molecules, as the readers take them. One that is unreadable has no atoms."""
    with _rdkit().rdBase.BlockLogs():
        from selfgraph.io.formats.atoms import sanitized

        for cell in smiles:
            yield sanitized(_parsed(cell))[0]


def _as_smiles(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    (molecule,) = parsed_molecules([cell])
    return str(_rdkit().Chem.MolToSmiles(molecule))


def _properties(molecule: Any) -> dict[str, str]:
    others = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
    return {"name": molecule.GetProp("_Name").strip(), **others}


def _parsed(cell: object) -> Any:
    """A molecule is copied, as finding its rings changes it."""
    chem = _rdkit().Chem
    if isinstance(cell, str):
        return chem.MolFromSmiles(cell, sanitize=False)
    return chem.Mol(cell) if isinstance(cell, chem.Mol) else None


def _rdkit() -> Any:
    try:
        import rdkit.Chem
    except ImportError:
        raise missing_extra("Reading molecules needs RDKit", "chem") from None
    return rdkit


def _collection(cells: list[Any], places: list[str], table: Table, options: Options) -> Source:
    """`cells` are SMILES or molecules, and `places` says where each is, for messages."""
    require(_BYTES_PER_MOLECULE * len(cells))
    with _rdkit().rdBase.BlockLogs():
        from selfgraph.io.formats.atoms import tabulate

        source, sizes, unusual = tabulate(map(_parsed, cells))
        good, bad = np.flatnonzero(sizes), np.flatnonzero(sizes == 0)
        smiles = np.array([_as_smiles(cells[row]) for row in good], object)

    def some(rows: Any) -> str:
        return ", ".join(places[row] for row in rows[:20]) + " and more" * (len(rows) > 20)

    if not len(good):
        raise InputError(f"{table.title} has no molecule that RDKit can read: {some(bad)}.")
    if len(bad) and options.every_row:
        raise InputError(
            f"RDKit cannot read {some(bad)}, and every row must get a vector: correct or remove "
            "it, or leave such rows out with selfgraph.read_graphs."
        )
    if len(bad):
        lost = f"left out {counted(len(bad), 'row')} that RDKit cannot read: {some(bad)}"
        source.notes.append(warn(f"Molecules: {lost}."))
    if len(unusual):
        kept = f"kept {counted(len(unusual), 'row')} with an unusual valence, as written"
        source.notes.append(f"Molecules: {kept}: {some(unusual)}.")
    readable = table.take(good)
    infer_molecules(readable, options)
    index, key = NodeIndex(good, positional=True), readable.schema.column("id")
    if key is None:
        source.notes.append("Molecules: ids from their rows, counted from 0.")
    else:
        if options.id_column is None and not tells_apart(readable.frame[key]):
            readable.frame[key] = with_repeats_numbered(table.frame[key]).iloc[good]
            source.notes.append("Molecules: a repeated id gets #2, #3 and so on, and a blank #1.")
        index = NodeIndex(distinct_ids(readable))
    readable.nodes = np.arange(len(good))
    source.graphs = [readable]
    source.membership = Membership(index, sizes=sizes[good], smiles=smiles)
    return source
