"""A node's vector: itself, its neighbours, its surroundings near and far, and its role."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from selfgraph.features.degrees import degree_histogram
from selfgraph.graph import Matrix
from selfgraph.memory import check_budget
from selfgraph.methods.embedder.contrast import NeighborContrast
from selfgraph.methods.embedder.maps import NARROWEST, Fusion, Reduction, Sphere
from selfgraph.methods.embedder.walks import Walks
from selfgraph.sparse import (
    Adjacency,
    BlockStore,
    RowIndex,
    RowSource,
    StoredMatrix,
    baseline_memory,
    ppr,
)
from selfgraph.training import EncodedGraph, MiniBatches, Trainer
from selfgraph.wording import counted

_ALIKE = 0.15  # Linked nodes' mean cosine, from which their features count as agreeing.
# The most rows, and the most stored values, from which the features' axes are found.
_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES = 2**18, 2**26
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

    def forward(self, encoded: EncodedGraph, trainer: Trainer | None, batch_size: int) -> RowSource:
        """The nodes' vectors. With a `trainer`, each part is fitted when it is reached."""
        graph, store = encoded.graphs.nodes, encoded.store
        edges = incoming = Adjacency.from_graph(graph.undirected(), device=store.device)
        if graph.directed:
            incoming = Adjacency.from_graph(graph, device=store.device)
        width = encoded.features.shape[1] - self.n_places
        features = encoded.features[:, :width] if self.n_places else encoded.features
        if trainer is None:
            own = self._own(features, store)
        else:
            sample_bytes = 4 * min(features.size, _MAX_SAMPLE_VALUES)
            check_budget(baseline_memory(graph) + sample_bytes, store.context.budget)
            own, resemblance = self._fit(features, edges, store, trainer, batch_size)

        def diffused(rows: RowSource, alpha: float) -> StoredMatrix:
            return store.propagate(ppr(edges, alpha), store.materialize(rows))

        blocks: dict[str, RowSource] = {
            "own": own,
            "neighbors": _neighbors(own, incoming, store),
            "near": diffused(lambda n: self.outputs(self.network.embed(own(n))), self.reach.near),
            "far": store.propagate(ppr(edges, self.reach.far, hops=2), own),
            "role": _roles(edges, incoming, store),
        }
        if self.n_places:
            places = encoded.features[:, width:]
            blocks["places"] = diffused(lambda n: store.read_features(places, n).to_dense(), 0.2)
        if trainer is not None:
            sample = {name: block(store.sample) for name, block in blocks.items()}
            self.fusion.fit(
                sample, _weights(resemblance), store.context.group, assured=("near", "far")
            )
        return lambda nodes: self.fusion({name: block(nodes) for name, block in blocks.items()})

    def _own(self, features: Matrix, store: BlockStore) -> StoredMatrix:
        return store.materialize(
            lambda n: self.inputs(self.reduction(store.read_features(features, n)))
        )

    def _fit(
        self,
        features: Matrix,
        edges: Adjacency,
        store: BlockStore,
        trainer: Trainer,
        batch_size: int,
    ) -> tuple[StoredMatrix, float]:
        """It gives the nodes' own block, and the mean cosine of linked nodes in that."""
        walks = Walks(edges, trainer.seed, store.device)
        group, values_per_row = store.context.group, max(1, features.size) / store.n_rows
        max_rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES / values_per_row)
        block = walks.neighborhoods(store.sample, max_rows)
        sources = block.nodes.cpu().numpy()
        self.reduction.fit(
            store.read_features(features, sources), trainer.seed, group, block.mean()
        )
        self.inputs.fit(self.reduction(store.read_features(features, store.sample)))
        own, starts = self._own(features, store), walks.starts()
        rows = own(starts)
        if walks.can_move:
            batch_size = min(batch_size, walks.enough)
            ends = own(walks.ends(starts, self.reach.walk))
            batches = MiniBatches(
                torch.arange(len(starts), device=store.device),
                batch_size,
                lambda some: torch.cat([rows[some], ends[some]]).to(trainer.dtype),
                trainer.generator,
                group,
                steps=1,
            )
            size = counted(min(batch_size, len(starts)), "short walk")
            trainer.train(self.network, batches, f"batches of {size}")
        self.outputs.fit(self.network.embed(own(store.sample)))
        neighbors = walks.ends(starts := starts[:_COMPARED], 1)
        cosines = cosine_similarity(rows[:_COMPARED], own(neighbors)).cpu()
        return own, float(cosines[neighbors != starts].mean().nan_to_num())


def _weights(resemblance: float) -> dict[str, float]:
    """Where linked nodes are no more alike than strangers, a node must speak for itself."""
    doubt = min(max(1 - resemblance / _ALIKE, 0), 1)
    weights = {"near": 1, "far": 1, "neighbors": 0.3, "places": 0.6}
    return weights | {"own": 0.4 + 2.6 * doubt**3, "role": 0.15 + doubt}


def _neighbors(own: StoredMatrix, edges: Adjacency, store: BlockStore) -> RowSource:
    """One hop, less what each node gives itself."""
    step = edges.normalized()
    spread, loops = store.propagate(step, own), step.values[step.pattern.loops, None]
    return lambda nodes: spread(nodes) - loops[nodes] * own(nodes)


def _roles(edges: Adjacency, incoming: Adjacency, store: BlockStore) -> RowSource:
    """A node's degree and its in-degree, and, weighing as much as both, its neighbours' degrees."""
    sizes = [each.weights.pattern.offsets.diff().cpu().numpy() for each in (edges, incoming)]

    def histogram(nodes: RowIndex, kind: int = 0) -> Tensor:
        return torch.from_numpy(degree_histogram(sizes[kind][nodes])).to(store.device)

    around = store.propagate(edges.normalized(), store.materialize(histogram))
    return lambda n: torch.cat([histogram(n), histogram(n, 1), 1.4 * normalize(around(n))], 1)
