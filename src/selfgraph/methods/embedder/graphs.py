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
from selfgraph.parallel import team
from selfgraph.sparse import Nodes, PerNode, Segments, split_by_size
from selfgraph.training import Job, Run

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

    def forward(self, job: Job, nodes: PerNode | None, run: Run | None = None) -> Array:
        """`nodes` are the nodes' vectors, if there are any. With a `run`, it is fitted first."""
        space = replace(job.workspace, count=len(job.graphs))
        totals = log_totals(job.graphs, job.features)
        counts = {
            "subtrees": self._subtrees(job, fit=run is not None),
            "totals": as_dense(totals) if totals.shape[1] <= _WIDEST_DENSE else totals,
        }
        # Each side of each axis is summed apart, or a graph's nodes would cancel one another.
        sides = nodes and (lambda rows: torch.cat([(each := nodes(rows)), -each], 1).relu_())
        pooled = pool(job, sides, 2 * self.fusion.dim)

        def blocks(graphs: Nodes) -> dict[str, Tensor]:
            reduced = {n: self.reductions[n](space.features(counts[n], graphs)) for n in counts}
            return reduced | {"nodes": space.features(pooled, graphs).to_dense().log1p()}

        def both(graphs: Nodes) -> dict[str, Tensor]:
            return {
                "linear": (linear := self.linear(blocks(graphs))),
                "kernel": self.kernel(linear),
            }

        if run:
            for name, reduction in self.reductions.items():
                assert isinstance(reduction, Reduction)
                reduction.fit(space.features(counts[name], space.sample), run.seed)
            self.linear.fit(sample := blocks(space.sample), dict.fromkeys(sample, 1))
            self.kernel.fit(self.linear(sample), run.seed)
            # Far from every anchor the kernel is flat, and the linear part tells graphs apart.
            self.fusion.fit(both(space.sample), {"linear": 0.3, "kernel": 1})
        return space.collect(lambda graphs: self.fusion(both(graphs)))

    def _subtrees(self, job: Job, fit: bool) -> Matrix:
        graphs, device = job.graphs, job.workspace.device
        if fit:
            colours, by_features = subtrees.telling_colours(graphs, job.features, _ROUNDS)
            kinds = team.first(subtrees.common_kinds(graphs, colours))
            self.by_features = torch.tensor(by_features, device=device)
            self.kinds = torch.from_numpy(kinds).to(device)
        else:
            colours = subtrees.colours(graphs, job.features if self.by_features else None, _ROUNDS)
        counts: Matrix = normalize(subtrees.count_kinds(graphs, colours, self.kinds.cpu().numpy()))
        return counts


def pool(job: Job, nodes: PerNode | None, width: int) -> Array:
    """The sum of each graph's nodes' rows, of which only some are held at a time."""
    if nodes is None:
        return np.zeros((len(job.graphs), width), np.float32)
    graphs = Segments(torch.tensor(job.graphs.sizes, device=job.workspace.device))

    def sums(part: Tensor) -> Tensor:
        start, sizes = int(graphs.starts[part[0]]), graphs.sizes[part]
        return Segments(sizes).sum(nodes(slice(start, start + int(sizes.sum()))))

    space = replace(job.workspace, count=len(graphs))
    return space.collect(sums, split_by_size(graphs.starts, _PART_NODES))
