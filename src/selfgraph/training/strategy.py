"""What a training step reads: the whole graph, precomputed rows, or sampled neighbours."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from selfgraph.errors import InputError
from selfgraph.memory import check_budget, mapping_of
from selfgraph.sparse import baseline_memory
from selfgraph.training.encoded import EncodedGraph
from selfgraph.training.method import Method
from selfgraph.training.rows import pool_memory
from selfgraph.wording import counted

type StrategyChoice = Literal["auto", "whole", "rows", "sampled"]

_GRAPHS_PER_BATCH = 64
_ROWS_PER_BATCH = 4096
_SAMPLED_NODES = 2**18  # In the outermost hop of a batch.
_MAX_WHOLE_NODES = 2**16  # Above this, whole-graph steps cost much more and learn no more.

_OUTPUT_COPIES = 14  # Copies of each layer's output that a step holds, as measured.
_DENSE_COPIES = 5  # Whole-graph steps also keep the features' transpose and propagations.


@dataclass(frozen=True)
class Strategy:
    name: Literal["whole", "rows", "sampled", "graphs"]
    batch_size: int = 0
    steps: int | None = None
    """The steps in an epoch. With None, an epoch visits every node or graph."""

    def __str__(self) -> str:
        return {
            "whole": "the whole graph at each step",
            "rows": f"batches of {counted(self.batch_size, 'row')}, propagated beforehand",
            "sampled": f"batches of {counted(self.batch_size, 'node')} with sampled neighbours",
            "graphs": f"batches of {counted(self.batch_size, 'graph')}",
        }[self.name]


def choose_strategy(
    method: Method,
    encoded: EncodedGraph,
    dtype: torch.dtype,
    choice: StrategyChoice,
    batch_size: int | None,
    collection: bool,
) -> Strategy:
    """The strategy for this size of data and these settings. The budget can only refuse it."""
    count, context, sizes = encoded.store.n_rows, encoded.store.context, encoded.graph.graphs.sizes
    options = _allowed_strategies(method, choice, batch_size, collection, context.group.size)
    if count > _MAX_WHOLE_NODES:
        options.sort(key=lambda option: option.name == "whole")

    def needed(option: Strategy) -> float:
        nodes = {
            "whole": count,
            "rows": option.batch_size,
            # The outermost hop is read, but not encoded.
            "sampled": min(count, option.batch_size * math.prod(method.fanouts[:-1]) * 2),
            "graphs": min(count, option.batch_size * count / len(sizes) + sizes.max()),
        }[option.name]
        features = encoded.features
        dense = dtype.itemsize * (_DENSE_COPIES if option.name == "whole" else 1)
        stored = features.size * (dense if isinstance(features, np.ndarray) else 24)
        step = _OUTPUT_COPIES * dtype.itemsize * nodes * method.total_width
        # Sampling reads only the rows that it draws, unless they are cut from whole views.
        samples = option.name == "sampled" and not method.samples_views
        if option.name == "rows":
            stored = pool_memory(method, encoded)
        elif samples and mapping_of(features) is not None:
            stored = 0
        streamed = (samples or option.name == "rows") and method.local_series() is not None
        return float(baseline_memory(encoded.graph, streamed) + step + stored)

    chosen, *others = options
    fitting = [each.name for each in others if needed(each) <= context.budget]
    remedy = f"use `strategy={fitting[0]!r}`" if fitting else "lower `dim=` or `batch_size=`"
    check_budget(needed(chosen), context.budget, f", or {remedy}")
    return chosen


def _allowed_strategies(
    method: Method, choice: StrategyChoice, batch_size: int | None, collection: bool, ranks: int
) -> list[Strategy]:
    """The strategies that the settings allow, best first. Raises if there is none."""
    if collection and choice != "auto":
        raise InputError(f"`strategy={choice!r}` applies to one graph, not to a collection.")
    if collection:
        return [Strategy("graphs", batch_size or _GRAPHS_PER_BATCH)]
    if batch_size and choice == "auto":
        choice = "sampled"
    centres = min(max(_SAMPLED_NODES // math.prod(method.fanouts), 256), method.max_seed_nodes)
    unmet_needs = {
        Strategy("whole"): (batch_size or ranks > 1) and "one rank, and no `batch_size=`",
        Strategy("rows", batch_size or _ROWS_PER_BATCH): (
            not method.propagates_once
            and "DGI's shuffle or MVGRL's fixed views, with a GCN of one layer"
        ),
        Strategy("sampled", batch_size or centres, None if batch_size else 1): (
            not (method.fanouts or method.samples_views)
            and "the encoder's depth, as `layers=`, and no corruption or readout of whole graphs"
        ),
    }
    wanted = {each: need for each, need in unmet_needs.items() if choice in ("auto", each.name)}
    if all(wanted.values()):
        needs = "; ".join(f"`strategy={each.name!r}` needs {need}" for each, need in wanted.items())
        raise InputError(f"The settings conflict: {needs}.")
    return [each for each, need in wanted.items() if not need]
