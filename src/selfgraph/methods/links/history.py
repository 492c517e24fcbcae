"""Features of a pair that come from the links' weights and times."""

import numpy as np
from scipy import sparse

from selfgraph.graph import Array
from selfgraph.methods.links.structure import NamedFeatures, Structure, entries_of, of_ends
from selfgraph.methods.links.weighting import transposed, with_values

_TIME_SCALES = (0.003, 0.03, 0.3)  # As shares of the links that the fitted graph had.
_LATEST_LINKS = 5  # Of each source. The link before them counts a quarter as much as its last.


def weight_features(structure: Structure) -> NamedFeatures:
    strengths, links = structure.graph.strengths, structure.graph.pattern
    means = (strengths.sum(axis=k) / np.maximum(links.sum(axis=k), 1) for k in (1, 0))
    yield from of_ends("mean weight", *means)
    yield from _weighted("heavy", structure, strengths.power(2))


def time_features(structure: Structure, n_fitted: int) -> NamedFeatures:
    """A link's age is the number of later ones, so no unit of time or quiet spell matters."""
    graph = structure.graph
    times = np.nan_to_num(np.asarray(graph.links.times), nan=-np.inf)
    _, moments, sizes = np.unique(times, return_inverse=True, return_counts=True)
    ages: Array = (len(times) - sizes.cumsum())[moments] / n_fitted
    for scale in _TIME_SCALES:
        recent = graph.matrix((1 + ages / scale) ** -2)
        outgoing, incoming = recent.sum(axis=1), recent.sum(axis=0)
        yield from of_ends(f"activity {scale}", outgoing, incoming)
        yield f"recent link {scale}", entries_of(recent)
        if graph.one_type and not graph.symmetric:
            yield from of_ends(f"opposite activity {scale}", incoming, outgoing)
            yield f"recent reverse link {scale}", entries_of(transposed(recent))
    yield from _weighted("latest", structure, _latest_of_each(recent))


def _weighted(name: str, structure: Structure, links: sparse.csr_array) -> NamedFeatures:
    """The main features again, with each of a source's links counting as `links` says."""
    yield f"{name} paths", structure.paths(links)
    yield f"{name} projection", structure.projection(links)
    if structure.graph.one_type:
        yield f"{name} link", entries_of(links)
        yield f"{name} reverse link", entries_of(incoming := transposed(links))
        yield f"{name} neighbors", structure.common_neighbors(links, incoming)


def _latest_of_each(recent: sparse.csr_array) -> sparse.csr_array:
    """Weights that fall with a link's place in its own source's history."""
    rows = np.arange(recent.shape[0]).repeat(np.diff(recent.indptr))
    keys = rows << 32 | ~recent.data.view(np.uint32)  # A positive float's bits are in its order.
    places: Array = np.sort(keys).searchsorted(keys) - recent.indptr[rows]
    return with_values(recent, (1 + places.astype(np.float32) / _LATEST_LINKS) ** -2)
