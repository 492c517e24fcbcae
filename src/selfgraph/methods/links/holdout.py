"""Hide some links, so that a ranker can learn to find them from the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from selfgraph.graph import Array, EdgeList
from selfgraph.methods.links.graph import LinkGraph

FOLDS = 10
_COLD_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Holdout:
    visible: LinkGraph
    """All that features may be made from."""
    hidden: EdgeList
    by_time: bool
    """Whether the hidden links are the ones that came next. They may then repeat visible ones."""
    cold: tuple[Array, Array] | None = None
    """Masks of the sources and the targets that had all links hidden, to stand in for new nodes."""

    @cached_property
    def pattern(self) -> sparse.csr_array:
        """A one for each hidden pair."""
        return self.visible.pattern_of(self.hidden)

    @cached_property
    def n_new_links(self) -> int:
        """Of the hidden pairs, those that have no visible link."""
        return int(self.pattern.nnz - self.pattern.multiply(self.visible.pattern).nnz)

    @cached_property
    def weights(self) -> sparse.csr_array:
        """Each hidden pair's weight, by its place among them all: from near 0 to near 2."""
        if self.hidden.weights is None:
            return self.pattern
        weights = self.visible.matrix(self.hidden.weights / self.hidden.weights.max(), self.hidden)
        weights.data = (2 * rankdata(weights.data) / (weights.nnz + 1)).astype(np.float32)
        return weights

    def is_cold(self, sources: Array, targets: Array) -> Array:
        if self.cold is None:
            return np.zeros(len(sources), bool)
        return np.asarray(self.cold[0][sources] | self.cold[1][targets])


def latest_links(graph: LinkGraph) -> Iterator[Holdout]:
    """The last tenth of the links, then the tenth before it, and so on back to the middle.

    Later edges of every relation are left out too. There are none if the links have no times.
    """
    links = graph.links
    if links.times is None or np.isnan(links.times).all():
        return
    times = links.times[~np.isnan(links.times)]
    ends = np.unique(np.quantile(times, np.linspace(0.5, 1, 1 + FOLDS // 2), method="lower"))
    if len(ends) == 1 and (times < ends[0]).any():  # Over half of them have the last time.
        ends = np.append(times[times < ends[0]].max(), ends)
    for start, end in zip(ends[-2::-1], ends[:0:-1], strict=True):
        earlier = graph.keeping(~(links.times > start))
        others, negatives = until(earlier.others, start), until(earlier.negatives, start)
        visible = replace(earlier, others=others, negatives=negatives)
        hidden = links[(links.times > start) & (links.times <= end)]
        yield Holdout(visible, hidden, by_time=True)


def random_links(
    graph: LinkGraph, described: Sequence[bool], random: np.random.Generator
) -> Iterator[Holdout]:
    """Each tenth of the linked pairs in turn.

    If the sources, or the targets, are `described` by more than the links, a few lose all theirs.
    """
    links = graph.links
    pairs, distinct = pd.factorize(graph.keys(links.sources, links.targets))
    folds = (random.permutation(len(distinct)) % FOLDS)[pairs]
    for fold in range(FOLDS):
        hidden = folds == fold
        sources, targets = _cold_nodes(graph, links[~hidden], random)
        cold = sources & described[0], targets & described[1]
        hidden |= cold[0][links.sources] | cold[1][links.targets]
        yield Holdout(graph.keeping(~hidden), links[hidden], False, cold)


def until(edges: EdgeList, time: float) -> EdgeList:
    """Edges without a time count as old."""
    return edges if edges.times is None else edges[~(edges.times > time)]


def _cold_nodes(
    graph: LinkGraph, left: EdgeList, random: np.random.Generator
) -> tuple[Array, Array]:
    """A few sources and targets, unless hiding a tenth has already left as many without links."""

    def chosen(before: Array, after: Array, size: int) -> Array:
        linked, still = (np.bincount(ends, minlength=size) > 0 for ends in (before, after))
        already_cold = 1 - still.sum() / linked.sum()
        return np.asarray(still & (random.random(size) < _COLD_SHARE - already_cold))

    ends = (graph.links.sources, left.sources), (graph.links.targets, left.targets)
    if graph.one_type:
        before, after = map(np.concatenate, zip(*ends, strict=True))
        nodes = chosen(before, after, graph.shape[0])
        return nodes, nodes
    return chosen(*ends[0], graph.shape[0]), chosen(*ends[1], graph.shape[1])
