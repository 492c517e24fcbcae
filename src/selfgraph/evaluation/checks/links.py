"""Scoring by link prediction: some links are hidden, and have to be found from the rest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.arrays import unit_rows
from selfgraph.errors import InputError
from selfgraph.evaluation.checks.pairs import with_negatives
from selfgraph.evaluation.common.metrics import roc_auc
from selfgraph.evaluation.common.probe import Scores
from selfgraph.graph import Array, EdgeList, Graph, adjacency_of
from selfgraph.graph.edges import mirrored
from selfgraph.graph.features import inverse
from selfgraph.index import NodeIndex
from selfgraph.memory import mapped_bytes, require
from selfgraph.methods.links import LinkPredictor
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.holdout import until
from selfgraph.methods.links.metrics import TOP, RankingTest
from selfgraph.methods.links.products import DenseProduct, DotProduct
from selfgraph.methods.links.relation import Relation, numeric_times
from selfgraph.methods.links.weighting import without

_HIDDEN_SHARE = 0.15
_MAX_HIDDEN, _MAX_QUERIES, _MAX_EXTRA = 40_000, 1000, 200
_BYTES_PER_ENTRY = 120  # Copies of the adjacency, with and without the hidden links.
_MIN_LATER = 20  # With fewer new links after the cut, the split is random.


@dataclass(frozen=True, eq=False)
class LinkSplit:
    """A graph with some links held out. They are of the relation that `LinkPredictor` takes."""

    train_graph: Graph
    positives: Array
    """Held-out pairs, one a row."""
    negatives: Array
    visible: LinkGraph
    """The links of `train_graph`."""
    ranking: RankingTest
    relation: Relation
    by_time: bool

    @classmethod
    def of(cls, graph: Graph, seed: int) -> Self:
        """It holds out the latest links if they have times, and otherwise random ones."""
        if graph.n_edges < 4:
            raise _too_few(graph)
        require(_BYTES_PER_ENTRY * graph.adjacency.nnz)
        random, (graph, relation) = np.random.default_rng(seed), _with_relation(graph)
        full = LinkGraph.of(graph, relation)
        split = _latest(graph, full)
        train_graph, visible, hidden = split or _random(graph, full, random)
        sources, targets = (sparse.triu(hidden) if full.symmetric else hidden).nonzero()
        pairs = np.column_stack([full.sources[sources], full.targets[targets]])
        positives, negatives = with_negatives(
            graph, random.permutation(pairs)[:_MAX_HIDDEN], random
        )
        if len(positives) < 2:
            raise _too_few(graph)
        excluded = visible.excluded()
        if split is None:  # A pair that kept any edge cannot be a hidden one.
            excluded = excluded + train_graph.undirected().adjacency[full.sources][:, full.targets]
        ranking = RankingTest.of(hidden, excluded, random.permutation(full.shape[0]))
        ranking = replace(ranking, queries=ranking.queries[:_MAX_QUERIES])
        return cls(train_graph, positives, negatives, visible, ranking, relation, bool(split))

    @property
    def n_validation(self) -> int:
        return len(self.positives)

    def describe(self) -> str:
        which = "the latest" if self.by_time else "random"
        return f"Link prediction: {which} {self.relation} are hidden. Vectors rank by their cosine."

    def trivial(self) -> Scores:
        zeros = (np.zeros((size, 1), np.float32) for size in self.visible.shape)
        return self.of_product(DenseProduct(*zeros))

    def scores(self, vectors: Array) -> Scores:
        """Of ranking by the cosine of the nodes' vectors."""
        require(3 * vectors.nbytes + mapped_bytes(vectors))
        unit = unit_rows(vectors)
        return self.of_product(DenseProduct(unit[self.visible.sources], unit[self.visible.targets]))

    def of_product(self, product: DotProduct) -> Scores:
        ends = self.visible.sources, self.visible.targets
        pairs = np.vstack([self.positives, self.negatives])
        sources, targets = (inverse(ends[k], self.visible.n_nodes)[pairs[:, k]] for k in (0, 1))
        return self._scores(product(sources, targets), self.ranking.best_by(product.rows))

    def of_predictor(self, seed: int) -> Scores:
        graph, visible, ranking = self.train_graph, self.visible, self.ranking
        edge_type, index = self.relation.edge_type, graph.index
        # The hidden links showed some nodes' sides.
        if index.types is None and not visible.one_type:
            sides = np.full(len(index), "other", object)
            sides[visible.sources], sides[visible.targets] = "source", "target"
            graph = graph.replace(index=NodeIndex(index.ids, pd.Categorical(sides)))
            edge_type = "source", self.relation.name, "target"
        model = LinkPredictor(edge_type=edge_type, random_state=seed).fit(graph)
        # The test also excludes pairs that have another edge, which the model may offer.
        extra = np.diff(ranking.excluded.indptr) - np.diff(visible.excluded().indptr)
        top = TOP + min(int(extra[ranking.queries].max(initial=0)), _MAX_EXTRA)
        table = model.recommend(index.ids[visible.sources[ranking.queries]], top)
        sources = index[visible.sources].align(table["id"].to_numpy())
        targets = index[visible.targets].align(table["candidate"].to_numpy())
        ranks = 1 / table["rank"].to_numpy()
        offered = sparse.csr_array((ranks, (sources, targets)), visible.shape)
        best = ranking.best_by(lambda queries: offered[queries].toarray())
        pairs = index.ids[np.vstack([self.positives, self.negatives])]
        return self._scores(model.score_pairs(pairs), best)

    def _scores(self, of_pairs: Array, best: Array) -> Scores:
        """The ROC-AUC is on half of the pairs for the test, and on the rest for validation."""
        halves = (of_pairs.reshape(2, -1)[:, half::2] for half in (0, 1))
        test, validation = (
            roc_auc(np.arange(half.size) < half.shape[1], half.ravel()) for half in halves
        )
        ranked = self.ranking.scores(best).items()
        return {"roc_auc": {"test": test, "validation": validation}} | {
            name: {"test": score, "validation": np.nan} for name, score in ranked
        }


def _with_relation(graph: Graph) -> tuple[Graph, Relation]:
    """The links to hide, and the graph in which they stand for a database's rows."""
    try:
        relation = Relation.choose(graph, None, None)
    except InputError:  # Several pairs of tables would do, and no option here could name one.
        relation = Relation.largest(graph)
    if graph.schema.tables and (edges := relation.joined(graph).edges) is not None:
        schema = replace(graph.schema, tables=[])
        graph = graph.replace(adjacency=_adjacency(graph, edges), edges=edges, schema=schema)
    return graph, relation


type _Split = tuple[Graph, LinkGraph, sparse.csr_array]
"""The graph to train on, its links, and a one for each held-out pair."""


def _random(graph: Graph, full: LinkGraph, random: np.random.Generator) -> _Split:
    """A hidden pair loses all its edges, of every relation and in both directions."""
    linked = sparse.coo_array(sparse.triu(full.pattern) if full.symmetric else full.pattern)
    count = int(np.clip(_HIDDEN_SHARE * linked.nnz, min(2, linked.nnz), _MAX_HIDDEN))
    chosen = random.choice(linked.nnz, count, replace=False)
    ends = full.sources[linked.row[chosen]], full.targets[linked.col[chosen]]
    removed = adjacency_of(*ends, graph.n_nodes, both_ways=True)
    adjacency, edges = graph.adjacency - graph.adjacency.multiply(removed), graph.edges
    if edges is not None:
        edges = edges[removed[edges.sources, edges.targets] == 0]
    gone = removed[full.sources[full.links.sources], full.targets[full.links.targets]] > 0
    visible = replace(full, links=full.links[~gone])
    return (
        graph.replace(adjacency=adjacency, edges=edges),
        visible,
        full.pattern_of(full.links[gone]),
    )


def _latest(graph: Graph, full: LinkGraph) -> _Split | None:
    """Every edge after one time is left out, and the pairs that link first then are held out."""
    if graph.edges is None or full.links.times is None or np.isnan(full.links.times).all():
        return None
    cut = float(np.nanquantile(full.links.times, 1 - _HIDDEN_SHARE, method="lower"))
    visible = replace(full, links=until(full.links, cut))
    hidden = without(full.pattern, visible.excluded())
    if hidden.nnz < _MIN_LATER:
        return None
    edges = graph.edges[~(numeric_times(graph.edges) > cut)]
    sources, targets = hidden.nonzero()
    later = adjacency_of(
        full.sources[sources], full.targets[targets], graph.n_nodes, both_ways=True
    )
    # An edge without a time may be as late as the link that joins the same pair.
    edges = edges[~(np.isnan(numeric_times(edges)) & (later[edges.sources, edges.targets] > 0))]
    return graph.replace(adjacency=_adjacency(graph, edges), edges=edges), visible, hidden


def _adjacency(graph: Graph, edges: EdgeList) -> sparse.csr_array:
    if edges.weights is None:
        return adjacency_of(edges.sources, edges.targets, graph.n_nodes, not graph.directed)
    parts = edges.weights.astype(np.float64), (edges.sources, edges.targets)
    matrix = sparse.csr_array(parts, graph.adjacency.shape)
    return matrix if graph.directed else mirrored(matrix)


def _too_few(graph: Graph) -> InputError:
    return InputError(
        "Without labels a graph is scored on hidden edges, which takes at least four edges "
        f"and some nodes that are connected but not linked; this graph has {graph}."
    )
