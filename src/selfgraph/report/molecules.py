"""Molecules as atoms and bonds with coordinates, which the page draws.

RDKit's own SVG would be about ten times as large, and would be markup.
"""

from importlib.util import find_spec
from typing import Any

import numpy as np

from selfgraph.graph import Array
from selfgraph.io.formats.molecules import parsed_molecules

_MAX_MOLECULES = 50_000  # Each takes about a millisecond, and 600 bytes.
_MAX_ATOMS = 200  # Larger ones are slow to lay out, and unreadable on a card.
_UNITS_PER_ANGSTROM = 10


def sketches(smiles: Array | None) -> list[dict[str, Any] | None] | None:
    """Sketches of the first molecules, with None for any that cannot be drawn."""
    if smiles is None or not find_spec("rdkit"):
        return None
    return [_sketch(molecule) for molecule in parsed_molecules(smiles[:_MAX_MOLECULES])]


def _sketch(molecule: Any) -> dict[str, Any] | None:
    """`xy` has two numbers an atom, `bonds` two atoms and an order a bond, `text` some atoms'."""
    from rdkit import Chem
    from rdkit.Chem import rdDepictor

    if not 0 < molecule.GetNumAtoms() <= _MAX_ATOMS:
        return None
    try:
        molecule.UpdatePropertyCache(strict=False)
        Chem.KekulizeIfPossible(molecule)
        rdDepictor.Compute2DCoords(molecule)
    except ValueError, RuntimeError:
        return None
    places: Array = molecule.GetConformer().GetPositions()[:, :2] * _UNITS_PER_ANGSTROM
    orders: Array = np.triu(Chem.GetAdjacencyMatrix(molecule, useBO=True, force=True))
    ends = orders.nonzero()
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    return {
        "xy": places.round().astype(int).ravel().tolist(),
        "bonds": np.column_stack([*ends, orders[ends]]).astype(int).ravel().tolist(),
        "text": {place: text for place, atom in enumerate(atoms) if (text := _text(atom))},
    }


def _text(atom: Any) -> str:
    """As in "OH" or "NH₃⁺". By convention a bonded carbon has none."""
    symbol, charge = atom.GetSymbol(), atom.GetFormalCharge()
    if symbol == "C" and not charge and atom.GetDegree():
        return ""
    count = atom.GetTotalNumHs()
    hydrogens = ("", "H")[count] if count < 2 else f"H{chr(ord('₀') + count)}"
    digits = str(abs(charge)).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    sign = "" if not charge else (digits if abs(charge) > 1 else "") + "⁺⁻"[charge < 0]
    return f"{symbol}{hydrogens}{sign}"
