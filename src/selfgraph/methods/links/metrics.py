"""How well a ranking finds hidden links. Scores are in percent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.memory import require
from selfgraph.methods.links.weighting import without

TOP = 20

_BLOCK_SCORES, _BYTES_PER_SCORE = 2**22, 28  # They are copied, shuffled and searched.


@dataclass(frozen=True, eq=False)
class RankingTest:
    """Some sources, each with hidden links that are to be found among all allowed targets."""

    queries: Array
    hidden: sparse.csr_array
    excluded: sparse.csr_array
    """Both have a row for every source, be it a query or not."""

    @classmethod
    def of(cls, hidden: sparse.csr_array, excluded: sparse.csr_array, sources: Array) -> Self:
        """With those of the sources that have a hidden link that may be offered."""
        hidden = without(hidden, excluded)
        return cls(sources[np.diff(hidden.indptr)[sources] > 0], hidden, excluded)

    def scores(self, best: Array) -> dict[str, float]:
        """Of a row of the best targets for each query."""
        recall, ndcg = recall_and_ndcg(best, self.hidden[self.queries])
        return {"recall": recall, "ndcg": ndcg}

    def best_by(self, scores_of: Callable[[Array], Array]) -> Array:
        """Each query's best targets, given a function from sources to a score for every target."""
        n_targets, blocks = self.hidden.shape[1], []
        top = min(TOP, n_targets)
        n_scores = len(self.queries) * n_targets
        require(_BYTES_PER_SCORE * min(n_scores, _BLOCK_SCORES))
        # Ties must not be decided by the nodes' order, which may follow their first links.
        order = np.random.default_rng(0).permutation(n_targets)
        for queries in np.array_split(self.queries, 1 + n_scores // _BLOCK_SCORES):
            scores = np.array(scores_of(queries), np.float32)
            scores[self.excluded[queries].nonzero()] = -np.inf
            values, places = torch.from_numpy(scores[:, order]).topk(top)
            blocks.append(np.where(values.numpy() > -np.inf, order[places.numpy()], -1))
        return np.vstack(blocks)

    def most_popular(self, degrees: Array) -> Array:
        return self.best_by(lambda queries: np.tile(degrees, (len(queries), 1)))


def recall_and_ndcg(best: Array, hidden: sparse.csr_array) -> tuple[float, float]:
    """The means over sources, each of which has a row of `best` targets and one of hidden links.

    >>> recall_and_ndcg(np.array([[0, 2]]), sparse.csr_array([[1, 0, 1]]))
    (100.0, 100.0)
    """
    rows = np.arange(len(best)).repeat(best.shape[1])
    hits = (hidden[rows, best.ravel()] != 0).reshape(best.shape) & (best >= 0)
    sizes, gains = hidden.count_nonzero(axis=1), 1 / np.log2(2 + np.arange(best.shape[1]))
    ideal = gains.cumsum()[np.minimum(sizes, len(gains)) - 1]
    recall, ndcg = hits.sum(axis=1) / sizes, hits @ gains / ideal
    return 100 * float(recall.mean()), 100 * float(ndcg.mean())
