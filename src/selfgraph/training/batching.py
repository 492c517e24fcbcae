"""How the data is cut into batches for training. Each rank takes its part of every batch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias

import numpy as np
import torch
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.nn import Stack
from selfgraph.parallel import team
from selfgraph.sparse import (
    Chain,
    DenseMatrix,
    Gather,
    Operator,
    Propagated,
    Segments,
    principal_directions,
)
from selfgraph.training.batch import Batch
from selfgraph.training.job import Job
from selfgraph.training.method import AnyBatch, Method
from selfgraph.training.strategy import Strategy

_POOL_VALUES = 2**25  # Of the propagated rows that are kept to train on. Too few are memorised.
_MOST_SHUFFLES = 4
_WIDEST = 512  # Wider features are reduced before they are propagated.


@dataclass(frozen=True, eq=False)
class MiniBatches(Generic[AnyBatch]):
    """Each epoch deals the items out anew, evenly, into batches of about `size`.

    With `steps`, an epoch is only that many batches.
    """

    items: Tensor
    size: int
    make: Callable[[Tensor], AnyBatch]
    generator: torch.Generator
    steps: int | None = None

    def __post_init__(self) -> None:
        if min(self.size, len(self.items)) < team.size():
            raise InputError(
                f"A batch of {min(self.size, len(self.items))} cannot be shared among "
                f"{team.size()} ranks: use fewer ranks, or a larger batch_size."
            )

    def __len__(self) -> int:
        # An item left alone would have nothing to be contrasted with.
        count, least = len(self.items), max(min(self.size, 2), team.size())
        return self.steps or min(math.ceil(count / self.size), max(1, count // least))

    def __iter__(self) -> Iterator[AnyBatch]:
        order = team.agreed(self._order())
        return (self.make(team.my_part(each)) for each in self.items[order].tensor_split(len(self)))

    def _order(self) -> Tensor:
        count, generator, device = len(self.items), self.generator, self.items.device
        wanted = self.steps * self.size if self.steps else count
        if count <= 64 * wanted:
            return torch.randperm(count, generator=generator, device=device)[:wanted]
        # One item from each of `wanted` stretches, which spares a shuffle of them all.
        stretches = torch.randperm(wanted, generator=generator, device=device) * count // wanted
        return stretches + torch.randint_like(stretches, count // wanted, generator=generator)


Batches: TypeAlias = MiniBatches[AnyBatch] | list[AnyBatch]


def training_batches(
    method: Method, job: Job, strategy: Strategy, dtype: torch.dtype, generator: torch.Generator
) -> Batches[Batch]:
    """One epoch's batches. There are none for a lone node."""
    count, size, device = job.workspace.count, strategy.batch_size, job.workspace.device
    if count < 2:
        return []
    if strategy.name == "rows":
        return _row_batches(method, job, size, dtype, generator)
    whole = job.whole(dtype)
    if strategy.name == "whole":
        # A user's encoder may hold something for each node, and so depend on their order.
        if all(isinstance(encoder, Stack) for encoder in method.branches):
            whole = whole.with_neighbors_close()
        whole = method.prepare(whole)
        return [replace(whole, features=whole.features.kept_for(whole.views))]
    sizes = whole.graphs.sizes
    if size == 1 and (strategy.name == "sampled" or sizes.max() < 2):
        raise InputError("A batch needs two nodes or more, so batch_size must be 2 or more here.")

    def select(items: Tensor) -> Batch:
        if strategy.name == "graphs":
            return method.prepare(whole.select_graphs(items))
        return method.prepare(method.sample(whole, items, generator))

    if strategy.name == "graphs":
        items = (sizes >= (2 if size == 1 else 1)).nonzero()[:, 0]
    else:
        items = torch.arange(count, device=device)
    if strategy.name == "sampled" and method.samples_views:
        whole = method.prepare(whole)
    return MiniBatches(items, size, select, generator, strategy.steps)


def _row_batches(
    method: Method, job: Job, size: int, dtype: torch.dtype, generator: torch.Generator
) -> MiniBatches[Batch]:
    """Propagate the features and a few shuffles of them once. A step's cost is then constant."""
    space, edges = job.workspace, method.prepare(job.edges())
    seed = team.first(generator.initial_seed())
    random, basis = np.random.default_rng(seed), None
    if job.features.shape[1] > _WIDEST:
        sample = space.features(job.features, space.sample).matrix
        basis = principal_directions(sample, _WIDEST, seed, space.device, centred=False)
        team.agreed(basis)

    def reduced(nodes: slice | np.ndarray) -> Tensor:
        rows = space.features(job.features, nodes)
        return rows.to_dense() if basis is None else rows @ basis

    def shuffle(count: int | None = None) -> Gather:
        order = torch.from_numpy(random.permutation(space.count)[:count])
        return Gather(order.to(space.device), space.count)

    most = _POOL_VALUES // min(max(job.features.shape[1], 128), _WIDEST)
    features, pool = space.store(reduced), shuffle(most)
    shuffles = [shuffle() for _ in range(min(_MOST_SHUFFLES, math.ceil(most / space.count)))]

    def pooled(*factors: Operator) -> Tensor:
        return space.propagate(Chain([pool, *factors]), features)(slice(None)).to(dtype)

    clean = {view: pooled(view) for view in edges.views}
    corrupted = {view: torch.cat([pooled(view, each) for each in shuffles]) for view in edges.views}
    count, small_basis = pool.shape[0], None if basis is None else basis.to(dtype)

    def rows_of(products: dict[Operator, Tensor], rows: Tensor) -> Propagated:
        taken = {view: product.index_select(0, rows) for view, product in products.items()}
        return Propagated(DenseMatrix(taken[edges.views[0]]), products=taken, basis=small_basis)

    def select(items: Tensor) -> Batch:
        # An item is a node, with one of the shuffles for its negative.
        features = replace(rows_of(clean, items % count), corrupted=rows_of(corrupted, items))
        return replace(edges, features=features, graphs=Segments.part(items))

    items = torch.arange(count * len(shuffles), device=space.device)
    # More steps on the same few rows would only memorise them.
    steps = method.row_steps if count >= 64 * size else 1
    return MiniBatches(items, size, select, generator, steps)
