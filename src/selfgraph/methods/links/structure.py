"""Features of a pair that come from the links themselves: degrees, paths and embeddings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from selfgraph.graph import Array, Graph
from selfgraph.methods.links.graph import LinkGraph
from selfgraph.methods.links.products import DenseProduct, SparseProduct, truncated_svd
from selfgraph.methods.links.weighting import multiplied, scaled, transposed, two_steps, with_values
from selfgraph.sparse import Adjacency, heat
from selfgraph.sparse.pruning import largest_per_row

type Feature = Callable[[Array, Array], Array]
"""Gives a number for each pair of a source and a target."""
type NamedFeatures = Iterator[tuple[str, Feature]]


def of_ends(name: str, of_sources: Array, of_targets: Array) -> NamedFeatures:
    yield f"source {name}", lambda sources, targets: of_sources[sources]
    yield f"target {name}", lambda sources, targets: of_targets[targets]


def entries_of(matrix: sparse.csr_array) -> Feature:
    return lambda sources, targets: np.asarray(matrix[sources, targets])


@dataclass(frozen=True, eq=False)
class Structure:
    """The matrices that are made from the links, and the features that are made from those."""

    graph: LinkGraph
    large: bool
    """Whether to keep fewer paths and axes, and to leave out the features that add least."""

    def features(self) -> NamedFeatures:
        links, graph = self.graph.pattern, self.graph
        sources, targets = links.sum(axis=1), links.sum(axis=0)
        yield from of_ends("degree", sources, targets)
        means = scaled(links, 1) @ np.log1p(targets), np.log1p(sources) @ scaled(links, 0, 1)
        yield from of_ends("neighbor degree", *means)
        yield "paths", self.paths(links)
        yield from self._factor_features()
        if not self.large:
            yield from self._finer_features()
        if graph.one_type:
            yield from self._neighborhood_features()
        if graph.one_type and not graph.symmetric:
            yield from self._direction_features()

    @property
    def rank(self) -> int:
        return 64 if self.large else 128

    @property
    def diffusion(self) -> tuple[int, tuple[int, ...]]:
        """The width of the vectors that diffuse, and the times at which they are compared."""
        return (32, (2, 8, 32)) if self.large else (128, (2, 8, 32, 128, 512))

    @property
    def n_similar(self) -> int:
        """How many similar nodes are kept for each node."""
        return 24 if self.large else 128

    def capped(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """A hub keeps its strongest entries, which bounds the cost of a pair."""
        return largest_per_row(matrix, 4 * self.n_similar)

    def paths(self, first_step: sparse.csr_array) -> SparseProduct:
        """Paths of length three: to a source's own targets, and from those to similar ones."""
        return SparseProduct(self.capped(normalized(first_step)), self.similar_targets)

    def projection(self, links: sparse.csr_array) -> DenseProduct:
        """Each source's row of `links` on the leading singular vectors, the first counting most."""
        axes, values = self.factors.right, np.linalg.norm(self.factors.left, axis=0)
        return DenseProduct(multiplied(normalized(links), axes) * values**2, axes)

    def common_neighbors(self, first: sparse.csr_array, second: sparse.csr_array) -> SparseProduct:
        """Resource allocation: each common neighbour counts as one over its degree."""
        shares = np.maximum(self.undirected.sum(axis=0), 1) ** -0.5
        rows = (with_values(each, each.data * shares[each.indices]) for each in (first, second))
        return SparseProduct(*map(self.capped, rows))

    @cached_property
    def similar_targets(self) -> sparse.csr_array:
        """For each target, those that share most sources with it."""
        steps = normalized(self.graph.pattern)
        similar = two_steps(transposed(steps), steps, self.n_similar)
        return self.capped(sparse.csr_array(similar.maximum(similar.T)))

    @cached_property
    def factors(self) -> DenseProduct:
        """The truncated SVD of the normalised links."""
        return truncated_svd(normalized(self.graph.pattern), self.rank)

    @cached_property
    def directions(self) -> DenseProduct:
        """The same embeddings at unit length, so that they show taste and not popularity."""
        sources, targets = self.factors.left, self.factors.right
        return DenseProduct(
            normalize(sources), normalize(targets * np.linalg.norm(sources, axis=0))
        )

    @cached_property
    def undirected(self) -> sparse.csr_array:
        links = self.graph.pattern
        return links if self.graph.symmetric else sparse.csr_array(links.maximum(links.T))

    def _factor_features(self) -> NamedFeatures:
        sources, targets = self.factors.left, self.factors.right
        yield "svd", self.factors
        for rank in (8, 16, 32) if self.large else (4, 8, 16, 32, 64):
            yield f"svd {rank}", DenseProduct(sources[:, :rank].copy(), targets[:, :rank].copy())
        yield "svd cosine", self.directions
        yield "projection", self.projection(self.graph.pattern)

    def _finer_features(self) -> NamedFeatures:
        steps = normalized(self.graph.pattern)
        yield "closest paths", SparseProduct(self.capped(steps), self.similar_targets.power(2))
        steps = normalized(self.graph.strengths)
        back = transposed(steps)
        similar, onward = two_steps(steps, back, self.n_similar // 2), self.capped(back)
        yield "similar sources", SparseProduct(similar, onward)
        yield "closest sources", SparseProduct(similar.power(3), onward)
        # Without the targets' degrees taken out, the SVD is most exact for the popular ones.
        plain = truncated_svd(scaled(self.graph.strengths, 0.25), 128)
        squares = np.square(plain.left).sum(axis=0)
        damping = squares / (squares + squares[:17][-1] + 1e-9)
        yield "plain svd", DenseProduct(plain.left * damping, plain.right)
        yield "plain svd 16", DenseProduct(plain.left[:, :16].copy(), plain.right[:, :16].copy())

    def _neighborhood_features(self) -> NamedFeatures:
        links = self.undirected
        allocation = self.common_neighbors(links, links)
        yield "resource allocation", allocation
        ones = with_values(allocation.left, np.ones_like(allocation.left.data))
        yield "common neighbors", SparseProduct(ones, ones)
        triangles = self.similar_targets.multiply(links).sum(axis=1)
        yield from of_ends("triangles", triangles, triangles)
        components = connected_components(links, connection="strong")[1]
        yield "same component", lambda sources, targets: components[sources] == components[targets]
        shares = np.bincount(components)[components] / len(components)
        yield from of_ends("component", shares, shares)
        # Random vectors that have diffused for a time are alike at nodes a short walk apart.
        edges, elapsed = Adjacency.from_graph(Graph.from_parts(links)), 0
        (width, times), generator = self.diffusion, torch.Generator().manual_seed(0)
        vectors = torch.randn(len(components), width, generator=generator, dtype=torch.float32)
        vectors[torch.from_numpy(np.diff(links.indptr) == 0)] = 0
        for time in times:
            vectors, elapsed = heat(edges, time - elapsed).multiply(vectors), time
            unit, lengths = normalize(vectors.numpy()), vectors.norm(dim=1).numpy()
            yield f"diffusion {time}", DenseProduct(unit, unit)
            yield from of_ends(f"diffusion {time}", lengths, lengths)

    def _direction_features(self) -> NamedFeatures:
        outgoing = self.graph.pattern
        incoming = transposed(outgoing)
        yield "reverse link", entries_of(incoming)
        yield from of_ends("opposite degree", incoming.sum(axis=1), outgoing.sum(axis=1))
        mutual = outgoing.multiply(incoming).sum(axis=1)
        yield from of_ends("mutual links", mutual, mutual)
        yield "forward paths", self.common_neighbors(outgoing, incoming)
        yield "backward paths", self.common_neighbors(incoming, outgoing)
        yield "common targets", self.common_neighbors(outgoing, outgoing)
        yield "common sources", self.common_neighbors(incoming, incoming)


def normalized(links: sparse.csr_array) -> sparse.csr_array:
    """Active sources count for less, and popular targets for a little less."""
    return scaled(links, 0.5, 0.25)
