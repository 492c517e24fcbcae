"""The two stages together: a graph's pairs in, and their scores or the best of them out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.memory import current_limit
from selfgraph.methods.links.candidates import MAX_COUNT, Candidates
from selfgraph.methods.links.features import BY_TIME, PairFeatures
from selfgraph.methods.links.products import columns_by_value
from selfgraph.methods.links.ranker import Ranker
from selfgraph.methods.links.weighting import with_values

_BLOCK_PAIRS = 2**18
_MAX_BLOCK_CANDIDATES = 2**20
_OFFERS = 5  # About so many features offer candidates of their own.
_BYTES_PER_CANDIDATE = 80 * _OFFERS  # Its ends and its score, while those are sorted.
_BYTES_PER_PAIR = 400  # Its features.
_BLOCK_SHARE = 1 / 16  # Of the budget.
_MISSING_SHARE = 0.03


def block_memory(n_queries: int, top: int) -> int:
    """What the candidates of one block of these queries take."""
    count = min(n_queries * max(top, MAX_COUNT), _block_candidates())
    return _BYTES_PER_CANDIDATE * count + _BYTES_PER_PAIR * min(_OFFERS * count, _BLOCK_PAIRS)


def _block_candidates() -> int:
    return min(_MAX_BLOCK_CANDIDATES, int(_BLOCK_SHARE * current_limit() / _BYTES_PER_CANDIDATE))


@dataclass(frozen=True, eq=False)
class Scorer:
    features: PairFeatures
    ranker: Ranker

    def __call__(self, sources: Array, targets: Array) -> Array:
        """Each pair's probability of being a link."""
        scores = np.empty(len(sources))
        for start in range(0, len(sources), _BLOCK_PAIRS):
            block = slice(start, start + _BLOCK_PAIRS)
            scores[block] = self._probabilities(sources[block], targets[block])
        return scores

    def best(
        self,
        queries: Array,
        top: int,
        excluded: sparse.csr_array,
        reverse: bool = False,
        progress: Callable[[int], object] = lambda done: None,
    ) -> tuple[Array, Array]:
        """For each source, a row of its `top` targets and one of their scores, the best first.

        A row that is short of targets ends in −1. With `reverse` the queries are targets.
        """
        candidates = Candidates(self.features, excluded, reverse)
        top = min(top, len(candidates.popular))
        best, scores = np.full((len(queries), top), -1), np.zeros((len(queries), top))
        step = 1 + _block_candidates() // max(top, candidates.count)
        for start in range(0, len(queries), step):
            block = slice(start, start + step)
            found = candidates.of(queries[block], top)
            rows, others = found.tocoo(copy=False).coords
            pairs = queries[block][rows], others
            values = with_values(found, self(*pairs[::-1] if reverse else pairs))
            best[block], scores[block] = columns_by_value(values, top)
            progress(start + found.shape[0])
        return best, scores

    def _probabilities(self, sources: Array, targets: Array) -> Array:
        names = self.ranker.names
        table = self.features.describe(sources, targets, names)
        scores = self.ranker.probabilities(table)
        if BY_TIME not in names:
            return scores
        # A source that has long been quiet has no likely next link, so its taste should decide.
        table[:, names.index(BY_TIME)] = 0
        unlinked = self.features.graph.pattern[sources, targets] == 0
        missing = self.ranker.probabilities(table) * unlinked
        return np.asarray(scores + _MISSING_SHARE * (missing - scores))
