"""How the data is cut into batches, for training and for inference."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from selfgraph.errors import InputError
from selfgraph.nn import calibrate_batch_norm
from selfgraph.sparse import split_by_size
from selfgraph.training.batch import Batch
from selfgraph.training.method import Method

GRAPHS_PER_BATCH = 64
_INFERENCE_VALUES = 2**22  # Nodes times width: small enough to stay near the cache.
_CALIBRATION_PARTS = 4


@dataclass(frozen=True, eq=False)
class MiniBatches:
    """Each pass deals the items out anew, evenly, into batches of about `size`."""

    items: Tensor
    size: int
    make: Callable[[Tensor], Batch]
    generator: torch.Generator

    def __len__(self) -> int:
        # An item left alone would have nothing to be contrasted with.
        count = len(self.items)
        return min(math.ceil(count / self.size), max(1, count // min(self.size, 2)))

    def __iter__(self) -> Iterator[Batch]:
        order = torch.randperm(len(self.items), generator=self.generator, device=self.items.device)
        return map(self.make, self.items[order].tensor_split(len(self)))


def training_batches(
    method: Method, whole: Batch, size: int | None, generator: torch.Generator, *, of_graphs: bool
) -> MiniBatches | list[Batch]:
    """One epoch's batches, of `size` graphs or of `size` nodes. There are none for a lone node."""
    if whole.features.shape[0] < 2:
        return []
    sizes = whole.graphs.sizes
    select: Callable[[Tensor], Batch]
    if size == 1 and (not of_graphs or sizes.max() < 2):
        raise InputError("A batch needs two nodes or more, so batch_size must be 2 or more here.")
    if of_graphs:
        size = size or GRAPHS_PER_BATCH
        items, select = (sizes >= (2 if size == 1 else 1)).nonzero()[:, 0], whole.select_graphs
    elif size is None:
        return [method.prepare(whole)]
    else:
        items = torch.arange(whole.features.shape[0], device=sizes.device)
        select = partial(method.sample, method.prepare(whole), generator=generator)
    return MiniBatches(items, size, lambda part: method.prepare(select(part)), generator)


@torch.no_grad()
def infer(method: Method, whole: Batch, *, of_graphs: bool, calibrate: bool = False) -> Tensor:
    """The vectors of all nodes or graphs, in order. `calibrate` first sets the batch norms."""
    embed = method.eval().embed_graphs if of_graphs else method.eval().embed
    graphs, most = whole.graphs, max(1, _INFERENCE_VALUES // method.width)
    parts = split_by_size(graphs.starts, most)
    if len(parts) == 1:
        with calibrate_batch_norm(method) if calibrate else nullcontext():
            return embed(method.prepare(whole)).cpu()
    if calibrate and any(isinstance(part, torch.nn.BatchNorm1d) for part in method.modules()):
        # On graphs from all through the collection, as one may be sorted by label.
        stride = math.ceil(len(parts) / _CALIBRATION_PARTS)
        with calibrate_batch_norm(method):
            embed(method.prepare(whole.select_graphs(graphs.sizes.nonzero()[::stride, 0])))
    return torch.cat([embed(method.prepare(whole.select_graphs(part))).cpu() for part in parts])
