"""The stage for nodes that have features but no edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from selfgraph.features.missing import MANY_COLUMNS
from selfgraph.features.state import saved_as
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.methods.embedder.stages import FitTools, Stage, StageData
from selfgraph.sparse import (
    DenseMatrix,
    NodeFeatures,
    RowIndex,
    RowSource,
    SparseMatrix,
    gram,
    product,
)

OWN_SHARE = 0.2
"""Of a node's own row, which is kept so that it still shows that the node has no edges."""

_MIN_LINKED, _MAX_VALUES = 500, 2**23
_ROUNDS, _MAX_GRAM_WIDTH = 10, 1024
_MAX_STRETCH = 2


@dataclass(eq=False)
class IsolatedNodes(Stage, kind="isolated nodes"):
    """A block in which a node without edges gets the row that its features predict.

    Its own row is unlike those of linked nodes, which a classifier is mostly trained on. The
    prediction is a ridge regression on the linked nodes, around the mean of each type.
    """

    learned = ("coefficients", "means", "length")

    source: str = saved_as("source")
    types: Sequence[str] = saved_as("types", default=())
    """Those of the `means`. They are found at `fit`."""

    def fit(self, data: StageData, tools: FitTools) -> None:
        linked = np.flatnonzero(~data.isolated & ~data.missing)
        if len(linked) < _MIN_LINKED:
            return
        most = max(_MIN_LINKED, _MAX_VALUES * data.store.n_rows // data.features.size)
        sample = data.store.sample_of(linked, most)
        rows = data.store.take(data.blocks[self.source], sample)
        codes, types = pd.factorize(_type_names(data.graph, sample))
        self.types, owners = [*types], torch.from_numpy(codes).to(rows.device)
        self.means = torch.stack([rows[owners == code].mean(0) for code in range(len(types))])
        features = data.store.read_features(data.features, sample).matrix
        wide = features.shape[1] >= MANY_COLUMNS  # With few columns, a row's length says much.
        self.length = wide * features.values.norm() / len(rows) ** 0.5
        coefficients = _ridge(features, targets := rows - self.means[owners])
        # A regression shrinks its predictions, and a classifier expects rows of the usual length.
        stretch = targets.norm() / features.multiply(coefficients).norm().clamp(min=1e-9)
        self.coefficients = coefficients * stretch.clamp(max=_MAX_STRETCH)

    def transform(self, data: StageData) -> RowSource:
        block, codes = data.blocks[self.source], np.full(data.store.n_rows, -1)
        numbers, nodes = np.arange(len(codes)), np.flatnonzero(data.isolated & ~data.missing)
        codes[nodes] = pd.Index(self.types).get_indexer(pd.Index(_type_names(data.graph, nodes)))

        def replaced(rows: RowIndex) -> Tensor:
            vectors, chosen = block(rows), codes[rows] >= 0
            if len(some := numbers[rows][chosen]):
                matrix = data.store.read_matrix(data.features, some)
                predicted = (
                    NodeFeatures.from_matrix(matrix, device=vectors.device) @ self.coefficients
                )
                predicted *= torch.from_numpy(self.stretch(matrix)).to(predicted)
                mask = torch.from_numpy(chosen)
                vectors[mask] = (predicted + self.means[codes[some]]).lerp(vectors[mask], OWN_SHARE)
            return vectors

        return replaced if (codes >= 0).any() else block

    def stretch(self, features: Matrix) -> Array:
        """A column of factors, which make up for the cells that each row has left blank."""
        lengths = np.sqrt((features**2).sum(axis=1))[:, None]
        return np.asarray(np.clip(float(self.length) / (lengths + 1e-9), 1, _MAX_STRETCH**2))


def _type_names(graph: Graph, rows: Array) -> Array:
    types = graph.index.types
    return np.full(len(rows), "", object) if types is None else np.asarray(types[rows], object)


def _ridge(inputs: DenseMatrix | SparseMatrix, targets: Tensor) -> Tensor:
    """By conjugate gradients, for all columns at once. The penalty is a row's squared length."""
    penalty = inputs.values.square().sum() / len(targets)
    narrow = isinstance(inputs, DenseMatrix) and inputs.shape[1] <= _MAX_GRAM_WIDTH
    covariance = gram(inputs.values).float() if narrow else None
    residual = direction = inputs.multiply_transposed(targets)
    solution, squares = torch.zeros_like(residual), residual.square().sum(0)
    for _ in range(_ROUNDS):
        if covariance is None:
            image = inputs.multiply_transposed(inputs.multiply(direction))
        else:
            image = product(covariance, direction)
        step = squares / image.addcmul_(direction, penalty).mul(direction).sum(0).clamp(min=1e-30)
        solution.addcmul_(direction, step)
        residual, before = residual.addcmul(image, -step), squares
        squares = residual.square().sum(0)
        direction = residual.addcmul(direction, squares / before.clamp(min=1e-30))
    return solution
