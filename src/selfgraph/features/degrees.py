"""Features made of degrees. Nothing is fitted, so they carry over to any graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.arrays import one_hot
from selfgraph.features.base import FeatureMap
from selfgraph.graph import Array, Graph

_DEGREE_BINS = 32  # Two for each doubling. The last takes every larger degree.
_EXACT_DEGREES = 64


@dataclass(frozen=True, eq=False)
class DegreeFeatures(FeatureMap, kind="degrees"):
    """One indicator for each degree below 64, and above that four for each doubling."""

    def transform(self, graph: Graph) -> sparse.csr_array:
        degrees = np.diff(graph.undirected().adjacency.indptr)
        octaves = np.log2(np.maximum(degrees / _EXACT_DEGREES, 1))
        bins = np.minimum(degrees, _EXACT_DEGREES) + np.minimum(4 * octaves, 31).astype(int)
        return one_hot(bins, _EXACT_DEGREES + 32)

    def describe(self, graph: Graph) -> str:
        return "each node's degree"


@dataclass(frozen=True, eq=False)
class RoleFeatures(FeatureMap, kind="roles"):
    """A soft histogram of a node's degree, and the mean of those one and two hops away."""

    def transform(self, graph: Graph) -> Array:
        return roles(random_walk(graph))

    def describe(self, graph: Graph) -> str:
        return "derived from the degrees of each node and its neighbours"


def roles(walk: sparse.csr_array) -> Array:
    """The role features, from the matrix of `random_walk`."""
    own = degree_histogram(np.diff(walk.indptr))
    near = walk @ own
    return np.hstack([own, near, walk @ near], dtype=np.float32) / np.float32(np.sqrt(3))


def degree_histogram(sizes: Array) -> Array:
    """A soft one-hot row for each neighbourhood's size, which is its node's degree plus one."""
    distinct, inverse = np.unique(sizes, return_inverse=True)
    position = np.minimum(2 * np.log2(distinct), _DEGREE_BINS - 1)
    bumps = np.exp(-0.5 * (position[:, None] - np.arange(_DEGREE_BINS)) ** 2)
    # The tails would be denormal numbers, which make arithmetic very slow.
    bumps = bumps * (bumps > 1e-9) / np.linalg.norm(bumps, axis=1, keepdims=True)
    return np.asarray(bumps, np.float32)[inverse]


def random_walk(graph: Graph) -> sparse.csr_array:
    """Transition probabilities over edges in either direction, and a self-loop of mean weight."""
    edges = graph.undirected().adjacency
    degrees = np.diff(edges.indptr).astype(float)
    steps = sparse.diags_array(degrees) @ normalize(edges, "l1") + sparse.eye_array(len(degrees))
    return sparse.csr_array(normalize(steps, "l1"), dtype=np.float32)
