"""A node's vector: itself, its neighbours, its surroundings near and far, and its role."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from selfgraph.features.degrees import degree_histogram
from selfgraph.graph import Matrix
from selfgraph.methods.embedder.contrast import NeighborContrast
from selfgraph.methods.embedder.maps import NARROWEST, Fusion, Reduction, Sphere
from selfgraph.methods.embedder.walks import Walks
from selfgraph.sparse import Adjacency, Nodes, Panels, PerNode, Workspace, ppr
from selfgraph.training import Job, MiniBatches, Run
from selfgraph.wording import counted

_ALIKE = 0.15  # Linked nodes' mean cosine, from which their features count as agreeing.
_SAMPLED = 2**18  # The most rows from which the features' axes are found.
_COMPARED = 4096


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
        edges = incoming = Adjacency.from_graph(graph.undirected(), device=space.device)
        if graph.directed:
            incoming = Adjacency.from_graph(graph, device=space.device)
        width = job.features.shape[1] - self.n_places
        features = job.features[:, :width] if self.n_places else job.features
        if run is None:
            own = self._own(features, space)
        else:
            own, resemblance = self._fit(features, edges, space, run, batch_size)

        def diffused(rows: PerNode, alpha: float) -> Panels:
            return space.propagate(ppr(edges, alpha), space.store(rows))

        blocks: dict[str, PerNode] = {
            "own": own,
            "neighbors": _neighbors(own, incoming, space),
            "near": diffused(lambda n: self.outputs(self.network.embed(own(n))), self.reach.near),
            "far": space.propagate(ppr(edges, self.reach.far, hops=2), own),
            "role": _roles(edges, incoming, space),
        }
        if self.n_places:
            places = job.features[:, width:]
            blocks["places"] = diffused(lambda n: space.features(places, n).to_dense(), 0.2)
        if run is not None:
            sample = {name: block(space.sample) for name, block in blocks.items()}
            self.fusion.fit(sample, _weights(resemblance), assured=("near", "far"))
        return lambda nodes: self.fusion({name: block(nodes) for name, block in blocks.items()})

    def _own(self, features: Matrix, space: Workspace) -> Panels:
        return space.store(lambda n: self.inputs(self.reduction(space.features(features, n))))

    def _fit(
        self, features: Matrix, edges: Adjacency, space: Workspace, run: Run, batch_size: int
    ) -> tuple[Panels, float]:
        """It gives the nodes' own block, and the mean cosine of linked nodes in that."""
        walks = Walks(edges, run.seed, space.device)
        block = walks.neighborhoods(
            space.sample, min(_SAMPLED, space.budget * space.count / (64 * max(1, features.size)))
        )
        sources = block.nodes.cpu().numpy()
        self.reduction.fit(space.features(features, sources), run.seed, block.mean())
        self.inputs.fit(self.reduction(space.features(features, space.sample)))
        own, starts = self._own(features, space), walks.starts()
        rows = own(starts)
        if walks.can_move:
            batch_size = min(batch_size, walks.enough)
            ends = own(walks.ends(starts, self.reach.walk))
            batches = MiniBatches(
                torch.arange(len(starts), device=space.device),
                batch_size,
                lambda some: torch.cat([rows[some], ends[some]]).to(run.dtype),
                run.generator,
                steps=1,
            )
            size = counted(min(batch_size, len(starts)), "short walk")
            run.train(self.network, batches, f"batches of {size}")
        self.outputs.fit(self.network.embed(own(space.sample)))
        neighbors = walks.ends(starts := starts[:_COMPARED], 1)
        cosines = cosine_similarity(rows[:_COMPARED], own(neighbors)).cpu()
        return own, float(cosines[neighbors != starts].mean().nan_to_num())


def _weights(resemblance: float) -> dict[str, float]:
    """Where linked nodes are no more alike than strangers, a node must speak for itself."""
    doubt = min(max(1 - resemblance / _ALIKE, 0), 1)
    weights = {"near": 1, "far": 1, "neighbors": 0.3, "places": 0.6}
    return weights | {"own": 0.4 + 2.6 * doubt**3, "role": 0.15 + doubt}


def _neighbors(own: Panels, edges: Adjacency, space: Workspace) -> PerNode:
    """One hop, less what each node gives itself."""
    step = edges.normalized()
    spread, loops = space.propagate(step, own), step.values[step.pattern.loops, None]
    return lambda nodes: spread(nodes) - loops[nodes] * own(nodes)


def _roles(edges: Adjacency, incoming: Adjacency, space: Workspace) -> PerNode:
    """A node's degree and its in-degree, and, weighing as much as both, its neighbours' degrees."""
    sizes = [each.weights.pattern.offsets.diff().cpu().numpy() for each in (edges, incoming)]

    def histogram(nodes: Nodes, kind: int = 0) -> Tensor:
        return torch.from_numpy(degree_histogram(sizes[kind][nodes])).to(space.device)

    around = space.propagate(edges.normalized(), space.store(histogram))
    return lambda n: torch.cat([histogram(n), histogram(n, 1), 1.4 * normalize(around(n))], 1)
