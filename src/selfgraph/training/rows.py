"""Training on rows: the features are propagated once, and a step's cost is then constant."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from selfgraph.parallel import team
from selfgraph.sparse import (
    Chain,
    DenseMatrix,
    Gather,
    Nodes,
    Operator,
    Panels,
    Propagated,
    Segments,
    principal_directions,
)
from selfgraph.training.batch import Batch
from selfgraph.training.job import Job
from selfgraph.training.method import Method

_POOL_VALUES = 2**25  # Of the propagated rows that are kept to train on. Too few are memorised.
_MOST_SHUFFLES = 4
_WIDEST = 512  # Wider features are reduced before they are propagated.


class RowPool:
    """For `count` random nodes, each view's product with the features and with a few shuffles.

    Each of its `items` is a node, with one of the shuffles for its negative.
    """

    def __init__(self, method: Method, job: Job, dtype: torch.dtype, seed: int) -> None:
        space, random = job.workspace, np.random.default_rng(seed)
        self._edges = method.prepare(job.edges())
        features, basis = _narrowed(job, seed)

        def shuffle(count: int | None = None) -> Gather:
            order = torch.from_numpy(random.permutation(space.count)[:count])
            return Gather(order.to(space.device), space.count)

        most = _POOL_VALUES // min(max(job.features.shape[1], 128), _WIDEST)
        pool = shuffle(most)
        shuffles = [shuffle() for _ in range(min(_MOST_SHUFFLES, math.ceil(most / space.count)))]

        def pooled(*factors: Operator) -> Tensor:
            return space.propagate(Chain([pool, *factors]), features)(slice(None)).to(dtype)

        views = self._edges.views
        self._clean = {view: pooled(view) for view in views}
        self._corrupted = {view: torch.cat([pooled(view, s) for s in shuffles]) for view in views}
        self._basis = None if basis is None else basis.to(dtype)
        self.count = pool.shape[0]
        self.items = torch.arange(self.count * len(shuffles), device=space.device)

    def select(self, items: Tensor) -> Batch:
        clean = self._rows(self._clean, items % self.count)
        features = replace(clean, corrupted=self._rows(self._corrupted, items))
        return replace(self._edges, features=features, graphs=Segments.part(items))

    def _rows(self, products: dict[Operator, Tensor], rows: Tensor) -> Propagated:
        taken = {view: product.index_select(0, rows) for view, product in products.items()}
        first = DenseMatrix(taken[self._edges.views[0]])
        return Propagated(first, products=taken, basis=self._basis)


def _narrowed(job: Job, seed: int) -> tuple[Panels, Tensor | None]:
    """The features, stored. Wide ones are reduced to their main directions, which come too."""
    space, basis = job.workspace, None
    if job.features.shape[1] > _WIDEST:
        sample = space.features(job.features, space.sample).matrix
        basis = principal_directions(sample, _WIDEST, seed, space.device, centred=False)
        team.agreed(basis)

    def reduced(nodes: Nodes) -> Tensor:
        rows = space.features(job.features, nodes)
        return rows.to_dense() if basis is None else rows @ basis

    return space.store(reduced), basis
