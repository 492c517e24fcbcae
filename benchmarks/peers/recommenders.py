"""The peers for recommendations: EASE, and the `implicit` package's ALS. Each ranks every item."""

import itertools

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from benchmarks.common import timed

TOP = 20


def best_unknown(scores, known):
    scores[known.nonzero()] = -np.inf
    best = np.argpartition(-scores, TOP, axis=1)[:, :TOP]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)


def inverse(gram, penalty):
    gram[np.diag_indices(len(gram))] += penalty
    return linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")


def ease(known, penalty):
    """As published (Steck, 2019): it inverts the items' Gram matrix."""
    precision = inverse((known.T @ known).toarray(), penalty)
    return best_unknown((known @ precision) / -precision.diagonal(), known)


def ease_by_users(known, penalty):
    """The same scores by the Woodbury identity, which is faster where there are fewer users."""
    solved = (known.T @ inverse((known @ known.T).toarray(), penalty)).T
    return best_unknown(solved / (known.multiply(solved).sum(axis=0) - 1), known)


def als(known, top=TOP, **settings):
    known = sparse.csr_matrix(known)
    with threadpool_limits(1, "blas"):  # As its documentation advises.
        model = AlternatingLeastSquares(**settings, random_state=0)
        model.fit(known, show_progress=False)
        return model.recommend(np.arange(known.shape[0]), known, N=top)[0]


def grid(**values):
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


PENALTIES = grid(penalty=[10, 20, 50, 100, 200, 500, 1000])
PEERS = {
    "EASE, as published": (ease, PENALTIES),
    "EASE, solved on the users' side, which is smaller here": (ease_by_users, PENALTIES),
    "ALS": (als, grid(factors=[32, 64, 128], regularization=[3, 10, 30, 100], alpha=[2, 5, 15])),
}


def untuned_als(file):
    """Ten suggestions for each user in a file of pairs, and the seconds to fit and recommend."""
    users, items = pd.read_parquet(file).to_numpy(np.int32).T
    matrix = sparse.csr_array((np.ones(len(users), np.float32), (users, items)))
    return timed(als, matrix, top=10, factors=64, regularization=10, alpha=15)
