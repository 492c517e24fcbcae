"""Batches for training. Each rank takes a shard of every batch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.parallel import ProcessGroup
from selfgraph.sparse import SparseMatrix
from selfgraph.training.batch import Batch
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method
from selfgraph.training.rows import RowPool
from selfgraph.training.sampled import BatchSampler
from selfgraph.training.strategy import Strategy

_MAX_STORED_ENTRIES = 2**22


@dataclass(frozen=True, eq=False)
class MiniBatches[AnyBatch]:
    """Each epoch shuffles the items and splits them evenly into batches of about `size`.

    With `steps`, an epoch is only that many batches.
    """

    items: Tensor
    size: int
    make_batch: Callable[[Tensor], AnyBatch]
    generator: torch.Generator
    group: ProcessGroup
    steps: int | None = None

    def __post_init__(self) -> None:
        if min(self.size, len(self.items)) < self.group.size:
            raise InputError(
                f"A batch of {min(self.size, len(self.items))} cannot be shared among "
                f"{self.group.size} ranks: use fewer ranks, or a larger `batch_size=`."
            )

    def __len__(self) -> int:
        # An item left alone would have nothing to be contrasted with.
        count, min_size = len(self.items), max(min(self.size, 2), self.group.size)
        return self.steps or min(math.ceil(count / self.size), max(1, count // min_size))

    def __iter__(self) -> Iterator[AnyBatch]:
        items = self.items[self.group.broadcast(self._order())]
        return (self.make_batch(self.group.shard(each)) for each in items.tensor_split(len(self)))

    def _order(self) -> Tensor:
        count, generator, device = len(self.items), self.generator, self.items.device
        wanted = self.steps * self.size if self.steps else count
        if count <= 64 * wanted:
            return torch.randperm(count, generator=generator, device=device)[:wanted]
        # One item from each of `wanted` equal ranges, which avoids shuffling them all.
        strata = torch.randperm(wanted, generator=generator, device=device) * count // wanted
        return strata + torch.randint_like(strata, count // wanted, generator=generator)


type Batches[AnyBatch] = MiniBatches[AnyBatch] | list[AnyBatch]


def training_batches(
    method: Method,
    encoded: EncodedGraph,
    strategy: Strategy,
    dtype: torch.dtype,
    generator: torch.Generator,
) -> Batches[Batch]:
    """One epoch's batches. There are none for a lone node."""
    count, size, device = encoded.store.n_rows, strategy.batch_size, encoded.store.device
    group = encoded.store.context.group
    if count < 2:
        return []
    if strategy.name == "rows":
        pool = RowPool(method, encoded, dtype, group.broadcast_object(generator.initial_seed()))
        # More steps on the same few rows would only memorise them.
        steps = method.row_steps if pool.count >= 64 * size else 1
        return MiniBatches(pool.items, size, pool.select, generator, group, steps)
    if strategy.name == "whole":
        whole = encoded.as_batch(dtype)
        if method.is_layered:  # A user's module may hold something for each node, in their order.
            whole = whole.reordered_for_locality()
        whole = method.prepare(whole)
        return [replace(whole, features=whole.features.with_fixed_views(whole.views))]
    if size == 1 and (strategy.name == "sampled" or encoded.graph.graphs.sizes.max() < 2):
        raise InputError(
            "A batch needs two nodes or more, so `batch_size=` must be 2 or more here."
        )
    select: Callable[[Tensor], Batch]
    items = torch.arange(count, device=device)
    if strategy.name == "graphs":
        whole = encoded.as_batch(dtype)
        items = (whole.graphs.sizes >= (2 if size == 1 else 1)).nonzero()[:, 0]
        select = _with_stored_views(method, whole).select_graphs
    elif method.samples_views:
        select = method.prepare(encoded.as_batch(dtype)).select_nodes
    else:
        select = partial(method.sample, BatchSampler(encoded, dtype), generator=generator)
    return MiniBatches(
        items, size, lambda some: method.prepare(select(some)), generator, group, strategy.steps
    )


def _with_stored_views(method: Method, whole: Batch) -> Batch:
    """A small collection with its views, if they are matrices from which batches can be cut."""
    sizes = whole.graphs.sizes
    if not method.separable_views or sizes.sum() * sizes.max() > _MAX_STORED_ENTRIES:
        return whole
    prepared = method.prepare(whole)
    return prepared if all(isinstance(view, SparseMatrix) for view in prepared.views) else whole
