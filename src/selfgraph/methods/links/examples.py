"""The pairs to train on: the hidden links, and a sample of the pairs that stay unlinked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.methods.links.candidates import Candidates
from selfgraph.methods.links.features import PairFeatures
from selfgraph.methods.links.holdout import FOLDS, Holdout
from selfgraph.methods.links.weighting import without

_HARD_SHARE = 0.6  # Of the unlinked pairs, this many are candidates, and the rest are random.


@dataclass(frozen=True, eq=False)
class Examples:
    features: Array
    labels: Array
    weights: Array
    """A heavy link counts for more than a light one."""
    offsets: Array
    """How much the sampling raised each pair's log-odds of being a link.

    It is added to the ranker's output in training. The output itself is then right for all pairs,
    the likely and the unlikely, as in the analysis of a case-control study.
    """

    @classmethod
    def draw(
        cls,
        holdout: Holdout,
        features: PairFeatures,
        names: Sequence[str],
        queries: Array,
        excluded: sparse.csr_array,
        size: int,
        random: np.random.Generator,
    ) -> Self:
        """All hidden links of these sources, and about `size` other pairs, but none `excluded`."""
        n_targets = excluded.shape[1]
        candidates = Candidates(features, excluded, reverse=False).of(queries, 1)
        hard_rate = min(1, _HARD_SHARE * size / max(1, candidates.nnz))
        hard = candidates.copy()
        hard.data = (random.random(hard.nnz) < hard_rate).astype(np.float32)
        n_pairs = len(queries) * n_targets
        n_easy = min(n_pairs, int((1 - _HARD_SHARE) * size))
        drawn = np.divmod(random.choice(n_pairs, n_easy, replace=False), n_targets)
        easy = sparse.csr_array((np.ones(n_easy, np.float32), drawn), candidates.shape)
        hidden = holdout.pattern[queries]
        pairs = without(hard + without(easy, candidates) + hidden, excluded[queries])
        rows, targets = pairs.nonzero()
        sources = queries[rows]
        rates = np.where(candidates[rows, targets] > 0, hard_rate, n_easy / n_pairs)
        offsets = np.log(np.where(holdout.is_cold(sources, targets), FOLDS, 1) / rates)
        labels = hidden[rows, targets]
        weights = np.where(labels, holdout.weights[sources, targets], 1)
        table = features.describe(sources, targets, names)
        return cls(table, labels, weights, offsets.astype(np.float32))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate([getattr(p, each.name) for p in parts]) for each in fields(cls))
        )
