"""A graph's vector: its subtrees, its totals and its nodes' vectors, through a kernel."""

from dataclasses import replace

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch import Tensor

from selfgraph.features import subtrees
from selfgraph.features.matrices import as_dense, log_totals
from selfgraph.graph import Array, Matrix
from selfgraph.methods.embedder.maps import NARROWEST, Fitted, Fusion, Kernel, Reduction, Scale
from selfgraph.sparse import RowIndex, RowSource, Segments, split_by_size
from selfgraph.training import EncodedGraph, Trainer

_ROUNDS = 3
_PART_NODES = 4096
_WIDEST_DENSE = 1024


class GraphModel(Fitted):
    kinds: Tensor
    """The subtrees that are counted."""
    by_features: Tensor
    """Whether they are told apart by their nodes' features, or by their shape alone."""

    def __init__(self, dim: int) -> None:
        super().__init__("kinds", "by_features")
        wide = max(dim, NARROWEST)
        self.reductions = torch.nn.ModuleDict({n: Reduction(wide) for n in ("subtrees", "totals")})
        self.linear = Fusion([*self.reductions, "nodes"], wide, Scale)
        self.kernel, self.fusion = Kernel(), Fusion(["linear", "kernel"], dim, Scale)

    def forward(
        self, encoded: EncodedGraph, nodes: RowSource | None, trainer: Trainer | None = None
    ) -> Array:
        """`nodes` are the nodes' vectors, if any. With a `trainer`, it is fitted first."""
        store = replace(encoded.store, n_rows=len(encoded.graphs))
        totals = log_totals(encoded.graphs, encoded.features)
        counts = {
            "subtrees": self._subtrees(encoded, fit=trainer is not None),
            "totals": as_dense(totals) if totals.shape[1] <= _WIDEST_DENSE else totals,
        }
        # Each side of each axis is summed apart, or a graph's nodes would cancel one another.
        sides = nodes and (lambda rows: torch.cat([(each := nodes(rows)), -each], 1).relu_())
        pooled = pool(encoded, sides, 2 * self.fusion.dim)

        def blocks(graphs: RowIndex) -> dict[str, Tensor]:
            reduced = {
                n: self.reductions[n](store.read_features(counts[n], graphs)) for n in counts
            }
            return reduced | {"nodes": store.read_features(pooled, graphs).to_dense().log1p()}

        def both(graphs: RowIndex) -> dict[str, Tensor]:
            return {
                "linear": (linear := self.linear(blocks(graphs))),
                "kernel": self.kernel(linear),
            }

        if trainer:
            group = store.context.group
            for name, reduction in self.reductions.items():
                assert isinstance(reduction, Reduction)
                reduction.fit(store.read_features(counts[name], store.sample), trainer.seed, group)
            self.linear.fit(sample := blocks(store.sample), dict.fromkeys(sample, 1), group)
            self.kernel.fit(self.linear(sample), trainer.seed, group)
            # Far from every anchor the kernel is flat, and the linear part tells graphs apart.
            self.fusion.fit(both(store.sample), {"linear": 0.3, "kernel": 1}, group)
        return store.collect(lambda graphs: self.fusion(both(graphs)))

    def _subtrees(self, encoded: EncodedGraph, fit: bool) -> Matrix:
        graphs, device = encoded.graphs, encoded.store.device
        if fit:
            colours, by_features = subtrees.telling_colours(graphs, encoded.features, _ROUNDS)
            kinds = encoded.store.context.group.broadcast_object(
                subtrees.common_kinds(graphs, colours)
            )
            self.by_features = torch.tensor(by_features, device=device)
            self.kinds = torch.from_numpy(kinds).to(device)
        else:
            colours = subtrees.colours(
                graphs, encoded.features if self.by_features else None, _ROUNDS
            )
        counts: Matrix = normalize(subtrees.count_kinds(graphs, colours, self.kinds.cpu().numpy()))
        return counts


def pool(encoded: EncodedGraph, nodes: RowSource | None, width: int) -> Array:
    """The sum of each graph's nodes' rows, of which only some are held at a time."""
    if nodes is None:
        return np.zeros((len(encoded.graphs), width), np.float32)
    graphs = Segments(torch.tensor(encoded.graphs.sizes, device=encoded.store.device))

    def sums(part: Tensor) -> Tensor:
        start, sizes = int(graphs.starts[part[0]]), graphs.sizes[part]
        return Segments(sizes).sum(nodes(slice(start, start + int(sizes.sum()))))

    store = replace(encoded.store, n_rows=len(graphs))
    return store.collect(sums, split_by_size(graphs.starts, _PART_NODES))
