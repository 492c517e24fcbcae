"""What RDKit computes from a whole molecule, for each of its atoms and bonds."""

from contextlib import suppress
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdCIPLabeler, rdMolDescriptors, rdPartialCharges

from selfgraph.graph import Array

NUMBERS = ("atom_logp", "atom_refractivity", "atom_polar_surface", "atom_partial_charge")
ROLES = {"atom_donor": 0, "atom_acceptor": 1, "atom_basic": 4, "atom_acidic": 5}
"""The bit that each has in RDKit's feature invariants."""
STEREO = ("none", "R", "S", "r", "s", "E", "Z")
"""The Cahn-Ingold-Prelog labels. Unlike SMILES' `@`, they do not depend on the atoms' order."""

_MAX_STEREO_STEPS = 1_250_000  # RDKit's advice, as a symmetric cage may otherwise take hours.
_DESCRIPTORS: Any = rdMolDescriptors


def atom_numbers(molecule: Any, hydrogens: list[int]) -> Array:
    """A column for each of `NUMBERS`. An atom's value includes that of its `hydrogens`."""
    count, whole = len(hydrogens), Chem.AddHs(molecule)
    crippen = np.array(_DESCRIPTORS._CalcCrippenContribs(whole, force=True)).reshape(-1, 2)
    numbers = np.zeros((count, len(NUMBERS)))
    numbers[:, :2] = crippen[:count]
    # `AddHs` appends each atom's hydrogens in turn.
    np.add.at(numbers[:, :2], np.repeat(np.arange(count), hydrogens), crippen[count:])
    numbers[:, 2] = _DESCRIPTORS._CalcTPSAContribs(molecule, force=True)
    rdPartialCharges.ComputeGasteigerCharges(molecule)
    numbers[:, 3] = [
        atom.GetDoubleProp("_GasteigerCharge") + atom.GetDoubleProp("_GasteigerHCharge")
        for atom in map(molecule.GetAtomWithIdx, range(count))
    ]
    # Gasteiger's method has no parameters for some atoms, such as many metals.
    return np.nan_to_num(numbers, nan=0, posinf=0, neginf=0).astype(np.float32)


def atom_roles(molecule: Any) -> list[int]:
    """For each atom, the bits of its `ROLES`."""
    return list(_DESCRIPTORS.GetFeatureInvariants(molecule))


def stereo_labels(molecule: Any, members: list[Any]) -> list[int]:
    """For each of these atoms and bonds of the molecule, its position in `STEREO`."""
    Chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    with suppress(RuntimeError):  # It then keeps the labels that it has found.
        rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=_MAX_STEREO_STEPS)
    labels = (each.GetProp("_CIPCode") if each.HasProp("_CIPCode") else "" for each in members)
    return [STEREO.index(label) if label in STEREO else 0 for label in labels]
