"""Which stages the default model has, and how much each block weighs.

To add a block, write a `Stage`, and put it in a list below with its weight. Saved models carry
their own lists, so no change here affects them.
"""

from collections.abc import Iterator

import numpy as np

from selfgraph.features.atoms import SUMMED
from selfgraph.methods.embedder.balance import Balance
from selfgraph.methods.embedder.contrast import Contrast
from selfgraph.methods.embedder.fusion import Fusion, GaussianKernel
from selfgraph.methods.embedder.gaps import (
    CompletedPositions,
    FilledFeatures,
    LoneNodes,
)
from selfgraph.methods.embedder.graphs import FeatureTotals, NodeMean, NodeTotals, SubtreeCounts
from selfgraph.methods.embedder.isolated import IsolatedNodes
from selfgraph.methods.embedder.molecules import AtomProfiles, AtomSums, Fragments, MoleculeVectors
from selfgraph.methods.embedder.nodes import Diffused, NeighborMean, OwnFeatures
from selfgraph.methods.embedder.roles import Centralities, DegreeHistograms
from selfgraph.methods.embedder.rotation import Rotation
from selfgraph.methods.embedder.stages import Stage
from selfgraph.methods.task import Task

type WeightedStages = Iterator[tuple[Stage, float]]
"""Stages with their blocks' weights. A block of weight 0 only feeds later stages."""

LARGE_GRAPH = 2**18
"""With more nodes, positions are fewer, and they and the diffusions are computed more roughly."""

_MIN_WIDTH = 64  # Narrower vectors are still made from blocks of this many columns.
_SKELETON = ("atom_element", "atom_aromatic")
_PHARMACOPHORE = ("atom_donor", "atom_acceptor", "atom_basic", "atom_acidic", "atom_aromatic")


def block_width(dim: int) -> int:
    return max(dim, _MIN_WIDTH)


def position_width(n_nodes: int, dim: int) -> int:
    """The later axes gain about half a point, which on a large graph is not worth their time."""
    return min(block_width(dim), 224 if n_nodes <= LARGE_GRAPH else 112)


def _tolerance(task: Task) -> float:
    """Of diffusions. The larger one saves a third of their products, and loses no accuracy."""
    return 0.05 if task.largest > LARGE_GRAPH else 0.01


def node_stages(task: Task, dim: int) -> list[Stage]:
    balance = Balance.of(task)
    role = DegreeHistograms("role") if task.collection else Centralities("role")
    weighted = [
        *(_feature_stages(task, dim, balance) if task.n_features else []),
        *(_position_stages(task, balance) if task.n_positions else []),
        *_trained_stages(task, dim, balance),
        (role, 0.4 if task.n_positions else 0.15),
    ]
    weights = {stage.name: weight for stage, weight in weighted if weight}
    fusion = Fusion(
        "fused",
        [*weights],
        dim,
        weights,
        unit_rows=True,
        reserved=["own", "neighbors"] if task.n_positions else ["near", "far"],
        adjust_weights=balance.extra_weights if task.n_features else None,
    )
    stages = [*(stage for stage, _ in weighted), fusion]
    if task.collection:
        return stages
    stages.append(Rotation("rotated", "fused"))
    if task.n_features:
        stages.append(IsolatedNodes("predicted", "rotated"))
    return [*stages, LoneNodes("vectors", stages[-1].name)]


def _feature_stages(task: Task, dim: int, balance: Balance) -> WeightedStages:
    column_weights = task.relevance.weights if task.relevance else None
    yield OwnFeatures("reduced", min(task.n_features, block_width(dim)), column_weights), 0
    yield FilledFeatures("own", "reduced"), 0.25 + 0.15 * balance.features
    yield NeighborMean("neighbors", "own"), 0.12 + 0.18 * balance.features
    if balance.features:  # Noise is kept as a node's own, and is not spread.
        weight = balance.features * (1 - 0.35 * balance.structure)  # Positions say much the same.
        yield Diffused("far", "own", alpha=0.2, hops=2, tolerance=_tolerance(task)), weight


def _position_stages(task: Task, balance: Balance) -> WeightedStages:
    predictor = "far" if balance.features else None
    yield CompletedPositions("position", predictor), 0.8 * balance.structure
    alpha = 0.1 / _steps_per_hop(task)
    yield Diffused("position_far", "position", alpha, 2, _tolerance(task)), 1.2 * balance.structure
    if task.directed:
        yield NeighborMean("position_incoming", "position"), 0.3 * balance.structure


def _trained_stages(task: Task, dim: int, balance: Balance) -> WeightedStages:
    """One network, which reads the features, the positions or both."""
    width = block_width(dim)
    if not balance.structure:
        source, inputs = "own", min(task.n_features, width)
    elif not balance.features:
        source, inputs = "position", task.n_positions
    else:
        source, inputs = "inputs", width
        both = {"own": balance.features, "position": balance.structure}
        yield Fusion(source, [*both], width, both, unit_rows=True, stored=True), 0
    layers = [inputs, 2 * width, max(width // 2, dim - 3 * inputs)]
    # Positions say little beyond the edges, so they are spread further than features.
    steps = np.interp(balance.structure, (0, 0.75), (2, 4 * _steps_per_hop(task)))
    alpha = float(np.interp(balance.structure, (0, 0.75), (0.35, 0.15 / _steps_per_hop(task))))
    yield Contrast("contrast", source, layers, walk_length=round(steps)), 0
    # What the network makes of positions varies with the seed, and would make refits differ.
    yield Diffused("near", "contrast", alpha, 0, _tolerance(task)), 1 - 0.35 * balance.structure


def _steps_per_hop(task: Task) -> int:
    """Where there are several types, it mostly takes two steps to reach a node of the same one."""
    return 2 if task.typed else 1


def graph_stages(task: Task, dim: int) -> list[Stage]:
    if task.n_graphs == 1:  # Nothing can be fitted to a single graph.
        return [NodeMean("vectors", width=dim)]
    if task.atom_categories:
        return _molecule_stages(task, dim)
    linear = {"subtrees": 1.0, "totals": 1.0, "nodes": 1.0}
    # Far from every anchor the kernel is flat, and only the linear block tells graphs apart.
    final = {"linear": 0.3, "kernel": 1.0}
    return [
        SubtreeCounts("subtrees", width=block_width(dim), rounds=3),
        FeatureTotals("totals", width=block_width(dim)),
        NodeTotals("nodes", width=dim),
        Fusion("linear", list(linear), block_width(dim), weights=linear, stored=True),
        GaussianKernel("kernel", "linear"),
        Fusion("vectors", list(final), dim, weights=final),
    ]


def _molecule_stages(task: Task, dim: int) -> list[Stage]:
    summed = [name for name in SUMMED if name in (*task.atom_categories, *task.atom_numbers)]
    weighted = [*_molecule_blocks(task, dim, summed)]
    linear = {stage.name: weight for stage, weight in weighted}
    final = {"linear": 1.0, "kernel": 1.0}
    n_sums, n_axes = min(len(summed), dim // 4), dim // 16
    return [
        *(stage for stage, _ in weighted),
        Fusion("linear", list(linear), 2 * block_width(dim), weights=linear, stored=True),
        GaussianKernel("kernel", "linear"),
        Fusion("fused", list(final), dim - n_sums - n_axes, weights=final),
        MoleculeVectors("vectors", "fused", "sums", n_sums, n_axes),
    ]


def _molecule_blocks(task: Task, dim: int, summed: list[str]) -> WeightedStages:
    width, categories = block_width(dim), [*task.atom_categories]
    # The less the atoms are told apart, the larger the subtrees that still recur.
    yield Fragments("groups", width, categories, rounds=1), 1.5
    if columns := [name for name in _PHARMACOPHORE if name in categories]:
        yield Fragments("pharmacophores", width, columns, rounds=2), 1.5
    if columns := [name for name in _SKELETON if name in categories]:
        yield Fragments("skeletons", width, columns, rounds=2), 1.0
    if summed:
        yield AtomSums("sums", summed), 1.0
    if task.atom_numbers:
        yield AtomProfiles("profiles", [*task.atom_numbers]), 1.0
    yield FeatureTotals("totals", width), 1.0
    yield NodeTotals("nodes", width=dim), 1.0
