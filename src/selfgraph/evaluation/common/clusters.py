"""Scoring vectors by how well their k-means clusters agree with the labels."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from selfgraph.graph import Array, Matrix


def cluster_scores(vectors: Matrix, labels: Array, seed: int = 0) -> dict[str, float]:
    """NMI and ARI, in percent, of k-means with as many clusters as there are classes."""
    return nmi_and_ari(labels, k_means(vectors, len(np.unique(labels)), seed))


def nmi_and_ari(labels: Array, clusters: Array) -> dict[str, float]:
    return {
        "nmi": 100 * float(normalized_mutual_info_score(labels, clusters)),
        "ari": 100 * float(adjusted_rand_score(labels, clusters)),
    }


def k_means(vectors: Matrix, n_clusters: int, seed: int, n_init: int = 10) -> Array:
    """Each row's cluster. If many rows are equal, there may be fewer than `n_clusters`."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(KMeans(n_clusters, n_init=n_init, random_state=seed).fit_predict(vectors))
