"""K-means, and scores of clusters: against labels, or by how far apart they lie."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from selfgraph.arrays import one_hot
from selfgraph.graph import Array, Matrix


def cluster_scores(vectors: Matrix, labels: Array, seed: int = 0) -> dict[str, float]:
    """NMI and ARI, in percent, of k-means with as many clusters as there are classes."""
    return nmi_and_ari(labels, k_means(vectors, len(np.unique(labels)), seed))


def nmi_and_ari(labels: Array, clusters: Array) -> dict[str, float]:
    return {
        "nmi": 100 * float(normalized_mutual_info_score(labels, clusters)),
        "ari": 100 * float(adjusted_rand_score(labels, clusters)),
    }


def k_means(
    vectors: Matrix, n_clusters: int, seed: int, n_init: int = 10, weights: Array | None = None
) -> Array:
    """Each row's cluster. If many rows are equal, there may be fewer than `n_clusters`."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(n_clusters, n_init=n_init, random_state=seed)
        return np.asarray(model.fit_predict(vectors, sample_weight=weights))


def silhouette(vectors: Array, clusters: Array) -> float:
    """The mean silhouette by squared distance, which for rows of length one is that by cosine.

    The clusters' means give it exactly. scikit-learn's scores every pair of rows instead.
    """
    _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return 0.0
    centered, members = vectors - vectors.mean(axis=0, dtype=float), one_hot(clusters).T
    squares = np.vecdot(centered, centered)
    means, mean_squares = members @ centered / sizes[:, None], members @ squares / sizes
    scores = []
    for rows in np.array_split(np.arange(len(vectors)), 1 + len(vectors) * len(sizes) // 2**22):
        distances = squares[rows, None] + mean_squares - 2 * centered[rows] @ means.T
        own, size = (np.arange(len(rows)), clusters[rows]), sizes[clusters[rows]]
        inside = distances[own] * size / (size - 1).clip(1)
        distances[own] = np.inf
        outside = distances.min(axis=1)
        scores.append((size > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-12))
    return float(np.concatenate(scores).mean())
