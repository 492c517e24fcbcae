"""Clustering, which scores vectors without fitting anything to the labels."""

import warnings

import numpy as np

from selfgraph.graph import Array, Matrix


def cluster_scores(vectors: Matrix, labels: Array, seed: int = 0) -> dict[str, float]:
    """NMI and ARI of k-means with as many clusters as there are classes."""
    return agreement(labels, k_means(vectors, len(np.unique(labels)), seed))


def agreement(labels: Array, clusters: Array) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    return {
        "nmi": 100 * float(normalized_mutual_info_score(labels, clusters)),
        "ari": 100 * float(adjusted_rand_score(labels, clusters)),
    }


def k_means(vectors: Matrix, count: int, seed: int, starts: int = 10) -> Array:
    """Each row's cluster. If many rows are equal, there may be fewer than `count`."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(KMeans(count, n_init=starts, random_state=seed).fit_predict(vectors))
