"""RDKit's molecules as columns of atoms and bonds, none of which depends on the atoms' order."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem

from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.io.formats import chemistry
from selfgraph.io.source import Source, edge_table, node_table

_YES_NO = ("no", "yes").__getitem__
# Categories are read in any letter case, so r and s need names of their own.
_STEREO = ("none", "R", "S", "pseudo-r", "pseudo-s", "E", "Z").__getitem__
_ATOMS: dict[str, tuple[Any, Any]] = {
    "atom_element": (Chem.Atom.GetAtomicNum, Chem.GetPeriodicTable().GetElementSymbol),
    "atom_hydrogens": (Chem.Atom.GetTotalNumHs, int),
    "atom_charge": (Chem.Atom.GetFormalCharge, int),
    "atom_hybridization": (
        Chem.Atom.GetHybridization,
        lambda n: str(Chem.HybridizationType.values[n]),
    ),
    "atom_aromatic": (Chem.Atom.GetIsAromatic, _YES_NO),
    "atom_in_ring": (Chem.Atom.IsInRing, _YES_NO),
}
_BONDS: dict[str, Any] = {
    "begin": Chem.Bond.GetBeginAtomIdx,
    "end": Chem.Bond.GetEndAtomIdx,
    "type": Chem.Bond.GetBondType,
    "conjugated": Chem.Bond.GetIsConjugated,
}
_BUT_VALENCES = Chem.SanitizeFlags.SANITIZE_ALL ^ Chem.SanitizeFlags.SANITIZE_PROPERTIES
_LARGE_RING = 8  # Rings of this many atoms or more are one category.


def tabulate(molecules: Iterable[Any]) -> tuple[Source, Array, Array]:
    """The atoms and bonds; each molecule's size, 0 if unreadable; and those of odd valence."""
    atoms: dict[str, list[int]] = defaultdict(list)
    bonds: dict[str, list[int]] = defaultdict(list)
    numbers, counts, unusual = [np.zeros((0, len(chemistry.NUMBERS)), np.float32)], [], []
    for row, given in enumerate(molecules):
        molecule, usual = sanitized(given)
        counts.append((molecule.GetNumAtoms(), molecule.GetNumBonds()))
        if not usual:
            unusual.append(row)
        if counts[-1][0]:
            numbers.append(_append(molecule, atoms, bonds))
    sizes, n_bonds = np.array(counts, np.int64).reshape(-1, 2).T
    ends = np.array([bonds["begin"], bonds["end"]], np.int64)
    ends += np.repeat(sizes.cumsum() - sizes, n_bonds)
    categories = _atom_categories(atoms, np.bincount(ends.ravel(), minlength=sizes.sum()))
    columns = categories | dict(zip(chemistry.NUMBERS, np.vstack(numbers).T, strict=True))
    types = dict.fromkeys(categories, "category") | dict.fromkeys(chemistry.NUMBERS, "number")
    kinds, index = _bond_categories(bonds), NodeIndex.positions(sizes.sum())
    source = Source(
        [edge_table("The bonds", ends, kinds, columns=dict.fromkeys(kinds, "category"))],
        [node_table("The atoms", index.ids, columns, columns=types)],
        index=index,
        directed=False,
        molecules=True,
    )
    return source, sizes, np.array(unusual, np.int64)


def _append(molecule: Any, atoms: dict[str, list[int]], bonds: dict[str, list[int]]) -> Array:
    """Add the molecule's codes to those of `atoms` and `bonds`, and return its atoms' numbers."""
    count, rings = molecule.GetNumAtoms(), molecule.GetRingInfo()
    # Mapping RDKit's methods over a list is several times faster than its own iterators.
    own_atoms = list(map(molecule.GetAtomWithIdx, range(count)))
    own_bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
    for name, (getter, _) in _ATOMS.items():
        atoms[name] += map(getter, own_atoms)
    for name, getter in _BONDS.items():
        bonds[name] += map(getter, own_bonds)
    atoms["ring_size"] += map(rings.MinAtomRingSize, range(count))
    bonds["ring_size"] += map(rings.MinBondRingSize, range(len(own_bonds)))
    atoms["roles"] += chemistry.atom_roles(molecule)
    stereo = chemistry.stereo_labels(molecule, own_atoms + own_bonds)
    atoms["stereo"] += stereo[:count]
    bonds["stereo"] += stereo[count:]
    return chemistry.atom_numbers(molecule, atoms["atom_hydrogens"][-count:])


def _atom_categories(codes: dict[str, list[int]], degrees: Array) -> dict[str, Any]:
    roles = np.array(codes["roles"], np.int64)
    return {
        **{name: _categories(codes[name], spell) for name, (_, spell) in _ATOMS.items()},
        "atom_degree": _categories(degrees, int),
        "atom_ring_size": _ring_sizes(codes["ring_size"]),
        **{name: _categories(roles >> bit & 1, _YES_NO) for name, bit in chemistry.ROLES.items()},
        "atom_chirality": _categories(codes["stereo"], _STEREO),
    }


def _bond_categories(codes: dict[str, list[int]]) -> dict[str, Any]:
    return {
        "bond_type": _categories(codes["type"], lambda n: str(Chem.BondType.values[n]).lower()),
        "bond_conjugated": _categories(codes["conjugated"], _YES_NO),
        "bond_ring_size": _ring_sizes(codes["ring_size"]),
        "bond_stereo": _categories(codes["stereo"], _STEREO),
    }


def _ring_sizes(sizes: list[int]) -> pd.Categorical:
    return _categories(np.minimum(sizes, _LARGE_RING), int)


def sanitized(molecule: Any) -> tuple[Any, bool]:
    """It with its rings found and without hydrogen atoms, and whether its valences are usual."""
    if molecule is None:
        return Chem.Mol(), True
    failed = Chem.SanitizeMol(molecule, catchErrors=True)
    usual = failed != Chem.SanitizeFlags.SANITIZE_PROPERTIES
    if not usual:  # A drawing that breaks RDKit's rules of valence is still a graph.
        molecule.UpdatePropertyCache(strict=False)
        failed = Chem.SanitizeMol(molecule, _BUT_VALENCES, catchErrors=True)
    if failed:
        return Chem.Mol(), True
    if molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
        molecule = Chem.RemoveHs(molecule, sanitize=False, updateExplicitCount=True)
        molecule.UpdatePropertyCache(strict=False)
        Chem.SanitizeMol(molecule, _BUT_VALENCES, catchErrors=True)
    return molecule, usual


def _categories(values: Any, spell: Any) -> pd.Categorical:
    codes, distinct = pd.factorize(np.fromiter(values, np.int64, len(values)), sort=True)
    return pd.Categorical.from_codes(codes, pd.Index([spell(int(value)) for value in distinct]))
