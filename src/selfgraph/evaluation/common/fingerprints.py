"""The chemist's baseline for molecules: Morgan counts beside RDKit's descriptors."""

from typing import Any

import numpy as np

from selfgraph.errors import InputError
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.graph import Array
from selfgraph.io import as_graph
from selfgraph.io.formats.molecules import parsed_molecules
from selfgraph.memory import require

_BITS = 2048
_BYTES_PER_MOLECULE = 24 * _BITS  # Five copies of its counts, and its descriptors.
_MAX_DEVIATIONS = 5


def morgan_features(molecules: Any) -> Array:
    """The logarithms of 2,048 Morgan counts of radius 2, and RDKit's descriptors, standardised."""
    if (smiles := as_graph(molecules).graphs.smiles) is None:
        raise InputError("Morgan counts need molecules that were read from SMILES or an SDF file.")
    require(_BYTES_PER_MOLECULE * len(smiles))
    return combined(*counts_and_descriptors(smiles))


def counts_and_descriptors(smiles: Array) -> tuple[Array, Array]:
    """Both as RDKit gives them. A descriptor that is undefined is NaN."""
    from rdkit.Chem import Descriptors, rdFingerprintGenerator

    morgan: Any = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=_BITS)
    describe: Any = Descriptors.CalcMolDescriptors
    counts, descriptors = np.zeros((len(smiles), _BITS), np.float32), []
    with np.errstate(all="ignore"):
        for row, molecule in enumerate(parsed_molecules(smiles)):
            counts[row] = morgan.GetCountFingerprintAsNumPy(molecule)
            descriptors.append([*describe(molecule, np.nan).values()])
    return counts, np.array(descriptors, np.float64)


def combined(counts: Array, descriptors: Array, weight: float = 0.7) -> Array:
    """Both in the form that suits a linear model. The counts weigh `weight` times as much."""
    known: Any = np.ma.masked_invalid(descriptors.clip(-1e30, 1e30))
    # Some descriptors grow exponentially with size, so a few rows would otherwise decide the fit.
    scores: Array = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)
    blocks: tuple[Array, Array] = np.log1p(counts), scores.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    first, second = (center_and_scale(block, normalize=False) for block in blocks)
    return np.hstack([weight * first, second])
