"""RDKit's molecules as columns of atoms and bonds, none of which depends on the atoms' order."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem

from selfgraph.graph import Array
from selfgraph.index import NodeIndex
from selfgraph.io.source import Source, edge_table, node_table

_YES_NO = ("no", "yes").__getitem__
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
_BONDS: tuple[Any, ...] = (
    Chem.Bond.GetBeginAtomIdx,
    Chem.Bond.GetEndAtomIdx,
    Chem.Bond.GetBondType,
)
_BUT_VALENCES = Chem.SanitizeFlags.SANITIZE_ALL ^ Chem.SanitizeFlags.SANITIZE_PROPERTIES


def tabulate(molecules: Iterable[Any]) -> tuple[Source, Array, Array]:
    """The atoms and bonds; each molecule's size, 0 if unreadable; and those of odd valence."""
    atoms: list[list[int]] = [[] for _ in _ATOMS]
    bonds: list[list[int]] = [[] for _ in _BONDS]
    counts, unusual = [], []
    for row, given in enumerate(molecules):
        molecule, usual = _sanitized(given)
        counts.append((molecule.GetNumAtoms(), molecule.GetNumBonds()))
        if not usual:
            unusual.append(row)
        # Mapping RDKit's methods over a list is several times faster than its own iterators.
        members = list(map(molecule.GetAtomWithIdx, range(counts[-1][0])))
        for values, (getter, _) in zip(atoms, _ATOMS.values(), strict=True):
            values += map(getter, members)
        members = list(map(molecule.GetBondWithIdx, range(counts[-1][1])))
        for values, getter in zip(bonds, _BONDS, strict=True):
            values += map(getter, members)
    sizes, n_bonds = np.array(counts, np.int64).reshape(-1, 2).T
    ends = np.array(bonds[:2], np.int64) + np.repeat(sizes.cumsum() - sizes, n_bonds)
    columns = {
        name: _categories(values, spell)
        for values, (name, (_, spell)) in zip(atoms, _ATOMS.items(), strict=True)
    }
    columns["atom_degree"] = _categories(np.bincount(ends.ravel(), minlength=sizes.sum()), int)
    kinds = _categories(bonds[2], lambda kind: str(Chem.BondType.values[kind]).lower())
    index, types = NodeIndex.positions(sizes.sum()), dict.fromkeys(columns, "category")
    source = Source(
        [edge_table("The bonds", ends, {"bond_type": kinds}, columns={"bond_type": "category"})],
        [node_table("The atoms", index.ids, columns, columns=types)],
        index=index,
        directed=False,
        molecules=True,
    )
    return source, sizes, np.array(unusual, np.int64)


def _sanitized(molecule: Any) -> tuple[Any, bool]:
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
