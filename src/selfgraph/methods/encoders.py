"""From the settings `encoder`, `layers` and `neighbors` to an encoder and its sampling."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeAlias

import torch

from selfgraph import nn
from selfgraph.methods.settings import Rule, refuse
from selfgraph.methods.task import Task
from selfgraph.wording import listed

_NAMED = {"mean-pool": nn.mean_pool, "dense-skip": nn.dense_skip, "gat": nn.gat}
_NAMES = ["gcn", *_NAMED]

EncoderChoice: TypeAlias = Annotated[
    str | torch.nn.Module,
    Rule(
        f"one of {listed(_NAMES)}, or a PyTorch module",
        lambda value: isinstance(value, torch.nn.Module) or value in _NAMES,
    ),
]


def make_encoder(
    choice: str | torch.nn.Module,
    task: Task,
    dim: int,
    layers: int | None,
    generator: torch.Generator,
    gcn: Callable[[], nn.Encoder],
) -> nn.Encoder:
    """The chosen encoder. Each paper has a GCN of its own, which `gcn` makes."""
    if isinstance(choice, torch.nn.Module):
        return nn.Foreign(choice, task.n_features, layers, generator)
    refuse({"encoder='mean-pool' needs a dim of 2 or more": choice == "mean-pool" and dim < 2})
    return (
        gcn() if choice == "gcn" else _NAMED[choice](task.n_features, dim, layers or 3, generator)
    )


def choose_fanouts(
    neighbors: int | Sequence[int] | None, usual: Sequence[int], sampled: bool
) -> tuple[int, ...]:
    """How many neighbours to draw at each hop from the centres. `usual` has one count a layer."""
    given = neighbors if isinstance(neighbors, Sequence) else [neighbors] * len(usual)
    refuse(
        {
            "sampling for your own encoder needs its depth, as layers": sampled and not usual,
            "neighbors applies only to one graph, with a batch_size or strategy='sampled'": bool(
                neighbors
            )
            and not sampled,
            f"neighbors needs one count for each of {len(usual)} layers": len(given) != len(usual),
        }
    )
    return tuple(count or default for count, default in zip(given, usual, strict=True))
