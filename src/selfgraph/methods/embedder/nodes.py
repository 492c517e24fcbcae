"""A node's vector: itself, its neighbours, its surroundings near and far, and its role."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from selfgraph.features.degrees import degree_histogram
from selfgraph.graph import Array, Graph
from selfgraph.methods.embedder.contrast import NeighborContrast
from selfgraph.methods.embedder.maps import NARROWEST, Fusion, Reduction, Sphere
from selfgraph.sparse import (
    Adjacency,
    Block,
    NeighborSampler,
    Nodes,
    PerNode,
    ppr,
)
from selfgraph.training import Job, MiniBatches, Run
from selfgraph.wording import counted

_POOL = 2**16  # The walks to train on.
_DRAWS = 25  # The neighbours that stand for a node's when the features' axes are chosen.


@dataclass(frozen=True)
class Reach:
    """The length of a training walk, and the restart probabilities of the two diffusions."""

    walk: int
    near: float
    far: float


# Features derived from the edges say little beyond them, so they are worth spreading further.
GIVEN, DERIVED = Reach(2, 0.35, 0.2), Reach(4, 0.15, 0.1)


class NodeModel(torch.nn.Module):
    """The last `n_places` features, if any, say whom a node is linked to, in a block apart."""

    def __init__(
        self, n_features: int, n_places: int, reach: Reach, dim: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.n_places, self.reach, wide = n_places, reach, max(dim, NARROWEST)
        inputs = min(n_features - n_places, wide)
        self.reduction, self.inputs, self.outputs = Reduction(inputs), Sphere(), Sphere()
        self.network = NeighborContrast(
            inputs, 2 * wide, max(wide // 2, dim - 3 * inputs), generator
        )
        names = ["own", "neighbors", "near", "far", "role", *["places"] * bool(n_places)]
        self.fusion = Fusion(names, dim)

    def forward(self, job: Job, run: Run | None, batch_size: int) -> PerNode:
        """The nodes' vectors. With a `run`, each part is fitted when it is reached."""
        graph, space = job.graphs.nodes, job.workspace
        edges = Adjacency.from_graph(_undirected(graph), device=space.device)
        width = job.features.shape[1] - self.n_places
        features = job.features[:, :width] if self.n_places else job.features

        def reduced(nodes: Nodes) -> Tensor:
            rows: Tensor = self.reduction(space.features(features, nodes))
            return rows

        walks = _Walks(edges, run) if run else None
        if walks and run:
            block = walks.neighborhoods(space.sample[:: 1 + (space.count > _POOL)])
            sample = space.features(features, block.nodes.cpu().numpy())
            self.reduction.fit(sample, run.seed, block.mean())
            del block, sample
            self.inputs.fit(reduced(space.sample))
        own = space.store(lambda nodes: self.inputs(reduced(nodes)))
        if walks and run:
            resemblance = self._train(own, walks, run, batch_size)
            self.outputs.fit(self.network.embed(own(space.sample)))
            del walks

        step = edges.normalized()
        learned = space.store(lambda nodes: self.outputs(self.network.embed(own(nodes))))
        blocks: dict[str, PerNode] = {
            "own": own,
            "near": space.propagate(ppr(edges, self.reach.near), learned),
            "far": space.propagate(ppr(edges, self.reach.far, hops=2), own),
        }
        del learned
        if self.n_places:
            places = space.store(
                lambda nodes: space.features(job.features, nodes).to_dense()[:, width:]
            )
            blocks["places"] = space.propagate(ppr(edges), places)
        degrees = edges.weights.pattern.offsets.diff()
        around = space.propagate(step, space.store(lambda nodes: _histogram(degrees[nodes])))
        if graph.directed:
            step = Adjacency.from_graph(graph, device=space.device).normalized()
        incoming, loops = step.pattern.offsets.diff(), step.values[step.pattern.loops, None]
        spread = space.propagate(step, own)
        blocks["neighbors"] = lambda nodes: spread(nodes) - loops[nodes] * own(nodes)
        blocks["role"] = lambda nodes: torch.cat(
            [_histogram(degrees[nodes]), _histogram(incoming[nodes]), 1.4 * _unit(around(nodes))], 1
        )
        if run:
            rows = {name: each(space.sample) for name, each in blocks.items()}
            self.fusion.fit(rows, self._weights(resemblance), assured=("near", "far"))
        return lambda nodes: self.fusion({name: block(nodes) for name, block in blocks.items()})

    def _train(self, own: PerNode, walks: "_Walks", run: Run, batch_size: int) -> float:
        """Train the network, and give the mean cosine between the features of linked nodes."""
        starts = walks.starts(_POOL)
        rows = own(starts.cpu().numpy())
        if len(starts) > 1 and walks.sampler.degrees.any():
            ends = own(walks.ends(starts, self.reach.walk).cpu().numpy())
            batches = MiniBatches(
                torch.arange(len(starts), device=rows.device),
                batch_size,
                lambda some: torch.cat([rows[some], ends[some]]).to(run.dtype),
                run.generator,
                full_pass=False,
            )
            run.train(
                self.network,
                batches,
                f"batches of {counted(min(batch_size, len(starts)), 'short walk')}",
            )
        neighbors = walks.ends(starts[:4096], 1)
        cosines = cosine_similarity(rows[:4096], own(neighbors.cpu().numpy()))
        return float(cosines[neighbors != starts[:4096]].mean().nan_to_num())

    def _weights(self, resemblance: float) -> dict[str, float]:
        """Where linked nodes are no more alike than strangers, a node speaks for itself."""
        doubt = min(max(1 - resemblance / 0.15, 0), 1)
        weights = {"near": 1, "far": 1, "neighbors": 0.3, "places": 0.6}
        return weights | {"own": 0.4 + 2.6 * doubt**3, "role": 0.15 + 1.0 * doubt}


class _Walks:
    """Random walks that are the same on every rank."""

    def __init__(self, edges: Adjacency, run: Run) -> None:
        self.generator = torch.Generator(run.generator.device).manual_seed(run.seed + 2**31)
        self.sampler = NeighborSampler(edges)

    def starts(self, count: int) -> Tensor:
        size, generator = len(self.sampler.degrees), self.generator
        count = min(count, 16 * size)
        return torch.randint(size, (count,), generator=generator, device=generator.device)

    def ends(self, nodes: Tensor, length: int) -> Tensor:
        for _ in range(length):
            nodes = self.sampler.step(nodes, self.generator)
        return nodes

    def neighborhoods(self, nodes: Array) -> Block:
        centres = torch.from_numpy(nodes).to(self.generator.device)
        return self.sampler.sample(centres, [_DRAWS], self.generator)


def _undirected(graph: Graph) -> Graph:
    return Graph(graph.adjacency) if graph.directed else graph


def _unit(rows: Tensor) -> Tensor:
    return torch.nn.functional.normalize(rows)


def _histogram(sizes: Tensor) -> Tensor:
    return torch.from_numpy(degree_histogram(sizes.cpu().numpy())).to(sizes.device)
