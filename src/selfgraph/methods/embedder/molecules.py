"""Stages that describe a molecule by its atoms' columns, as they were read."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from selfgraph.features import atoms, subtrees
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Matrix
from selfgraph.methods.embedder.graphs import ReducedCounts
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import RowSource, matmul

_KNOTS = 16
_REPEATED_AXES_WEIGHT = 0.25  # Low, as the rotated columns hold those axes too.
_EXTREMES_RANGE = 4  # About that of a histogram's column.


@dataclass(eq=False)
class Fragments(ReducedCounts, kind="fragments"):
    """How often a molecule has each common subtree whose atoms are told apart by these `columns`.

    Rows keep their lengths, as a property grows with the number of groups that cause it.
    """

    learned = ("vocabulary",)

    columns: list[str] = saved_as("columns")
    rounds: int = saved_as("rounds")

    def fit_count(self, data: StageData) -> Matrix:
        colours = subtrees.category_colours(data.graph, self.columns, self.rounds)
        common = subtrees.common_colours(data.graph, colours)
        common = data.store.context.group.broadcast_object(common)
        self.vocabulary = torch.from_numpy(common).to(data.store.device)
        return subtrees.count_colours(data.graph, colours, common)

    def count(self, data: StageData) -> Matrix:
        colours = subtrees.category_colours(data.graph, self.columns, self.rounds)
        return subtrees.count_colours(data.graph, colours, self.vocabulary.cpu().numpy())


@dataclass(eq=False)
class AtomSums(Stage, kind="atom sums"):
    """Sums over the atoms, such as logP, in standard deviations from their means."""

    learned = ("mean", "deviation")

    columns: list[str] = saved_as("columns")

    def fit(self, data: StageData, tools: FitTools) -> None:
        rows = self._sums(data)(data.store.sample)
        # A sum that hardly varied at fit must not be magnified in later molecules.
        self.mean, self.deviation = rows.mean(0), rows.std(0, correction=0).clamp(min=1)

    def transform(self, data: StageData) -> RowSource:
        sums = self._sums(data)
        return lambda rows: (sums(rows) - self.mean) / self.deviation

    def _sums(self, data: StageData) -> RowSource:
        sums = atoms.sums(data.graph, self.columns)
        return lambda rows: data.store.read(sums, rows)


@dataclass(eq=False)
class AtomProfiles(Stage, kind="atom profiles"):
    """How each of these numbers is spread over a molecule's atoms: a histogram and its extremes."""

    learned = ("knots",)

    columns: list[str] = saved_as("columns")

    def fit(self, data: StageData, tools: FitTools) -> None:
        levels: Array = np.linspace(0.002, 0.998, _KNOTS)
        knots: list[Array] = [
            np.quantile(atoms.numbers(data.graph, name), levels) for name in self.columns
        ]
        self.knots: Tensor = torch.tensor(np.array(knots), dtype=torch.float32).to(
            data.store.device
        )

    def transform(self, data: StageData) -> RowSource:
        parts: list[Array] = []
        for name, knots in zip(self.columns, self.knots.cpu().numpy(), strict=True):
            # Rounded, so that no two knots are as close as the atoms' rounding errors.
            distinct: Array = np.unique(knots.round(3))
            histogram, extremes = atoms.profile(data.graph, name, distinct)
            parts += [histogram, extremes * _EXTREMES_RANGE / (np.ptp(distinct) or 1)]
        matrix: Array = np.hstack(parts, dtype=np.float32)
        return lambda rows: data.store.read(matrix, rows)


@dataclass(eq=False)
class MoleculeVectors(Stage, kind="molecule vectors"):
    """The first `n_sums` sums, the first `n_axes` principal axes, and then all axes, rotated.

    Users standardise descriptors, which would make the weakest axis count as much as the first.
    After a random rotation all columns vary about equally, so that changes little.
    """

    learned = ("mixing",)

    source: str = saved_as("source")
    """The block of principal axes."""
    sums: str = saved_as("sums")
    n_sums: int = saved_as("n_sums")
    n_axes: int = saved_as("n_axes")
    sums_weight: float = saved_as("sums_weight", default=0.15)

    def fit(self, data: StageData, tools: FitTools) -> None:
        width = data.blocks[self.source](data.store.sample[:1]).shape[1]
        generator = torch.Generator().manual_seed(tools.trainer.seed)
        rotation = torch.linalg.qr(torch.randn(width, width, generator=generator))[0]
        first = _REPEATED_AXES_WEIGHT * torch.eye(width)[:, : self.n_axes]
        self.mixing: Tensor = torch.cat([first, rotation], 1).to(data.store.device, torch.float32)

    def transform(self, data: StageData) -> RowSource:
        axes = data.blocks[self.source]
        if not self.n_sums:
            return lambda rows: matmul(axes(rows), self.mixing)
        sums = data.blocks[self.sums]
        return lambda rows: torch.cat(
            [self.sums_weight * sums(rows)[:, : self.n_sums], matmul(axes(rows), self.mixing)], 1
        )
