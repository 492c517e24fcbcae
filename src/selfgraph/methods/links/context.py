"""Features of a pair that come from the rest of the graph: other relations, and nodes' columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize

from selfgraph.features import FeatureSet
from selfgraph.features.missing import nonzero_rows
from selfgraph.graph import Array, EdgeList, Graph, Matrix
from selfgraph.memory import require
from selfgraph.methods.links.products import DenseProduct, SparseProduct
from selfgraph.methods.links.structure import NamedFeatures, Structure, of_ends
from selfgraph.methods.links.weighting import multiplied, scaled, transposed, two_steps, with_values
from selfgraph.sparse import Adjacency, NodeFeatures, ppr, principal_directions
from selfgraph.spill import feature_bytes

_MAX_AXES = 128
_RIDGE = 0.1  # Times the mean variance along an axis.


@dataclass(frozen=True, eq=False)
class Columns:
    """The encoded columns of the sources, or of the targets. A node without any has zeros."""

    vectors: Array
    """On their principal axes, and centred."""
    terms: sparse.csr_array | None
    """TF-IDF rows, if the columns are sparse. They keep the rare words that the axes lose."""

    @classmethod
    def of(cls, graph: Graph, rows: Array) -> Self | None:
        """They are fitted anew to each graph, as only similarities reach the ranker."""
        name = None if graph.index.types is None else graph.node_types[rows[0]]
        own = {key: part for key, part in graph.features_by_type.items() if key in (name, None)}
        require(2 * feature_bytes(own) + 12 * _MAX_AXES * len(rows) * bool(own))
        nodes = graph.replace(features_by_type=own, edges=None)
        encoder = FeatureSet.fit_without_structure(nodes, "auto", "auto")
        matrix = encoder.transform(nodes)[rows]
        if not (present := nonzero_rows(matrix)).any():
            return None
        terms = None
        if not isinstance(matrix, np.ndarray):
            matrix = _tf_idf(matrix)
            terms = with_values(matrix, abs(matrix.data))
        vectors = _on_axes(matrix)
        return cls((vectors - vectors[present].mean(axis=0)) * present[:, None], terms)


def relation_features(structure: Structure, separate: Sequence[str]) -> NamedFeatures:
    """The `separate` relations get features of their own, and the rest share some."""
    graph, links = structure.graph, structure.graph.pattern
    for name, edges in _groups(graph.others, separate):
        adjacency = _symmetric(edges, graph.n_nodes)
        sources, targets = adjacency[graph.sources], adjacency[graph.targets]
        yield from of_ends(f"degree in {name}", sources.sum(axis=1), targets.sum(axis=1))
        if (direct := sources[:, graph.targets]).nnz:
            yield (
                f"edge in {name}",
                SparseProduct(_identity(len(graph.sources)), transposed(direct)),
            )
        if (friends := sources[:, graph.sources]).nnz:
            steps = scaled(friends, 0.5, 0.5), transposed(scaled(links, 0.5))
            yield f"source neighbors in {name}", SparseProduct(*map(structure.capped, steps))
        if (related := targets[:, graph.targets]).nnz:
            steps = scaled(links, 0, 0.5), scaled(related, 0.5, 0.5)
            yield f"target neighbors in {name}", SparseProduct(*map(structure.capped, steps))
        terms = _tf_idf(adjacency)
        yield from _term_features(structure, name, terms[graph.sources], terms[graph.targets])


def column_features(
    structure: Structure, sources: Columns | None, targets: Columns | None
) -> NamedFeatures:
    graph, factors, directions = structure.graph, structure.factors, structure.directions
    links = graph.pattern
    source_terms, target_terms = (each.terms if each else None for each in (sources, targets))
    yield from _term_features(structure, "columns", source_terms, target_terms, graph.one_type)
    tastes = directions.left
    if sources:
        unit = normalize(sources.vectors)
        profiles = normalize(multiplied(transposed(scaled(links, 0.5)), unit))
        yield "source columns", DenseProduct(unit, profiles)
        tastes = _predicted(sources.vectors, tastes, links.sum(axis=1) > 0)
        yield "taste from columns", DenseProduct(tastes, factors.right)
    if targets:
        unit, degrees = normalize(targets.vectors), links.sum(axis=0)
        yield (
            "target columns",
            DenseProduct(normalize(multiplied(scaled(links, 0, 0.5), unit)), unit),
        )
        appeal = _predicted(targets.vectors, directions.right, degrees > 0)
        yield "appeal from columns", DenseProduct(directions.left, appeal)
        popularity = _predicted(targets.vectors, np.log1p(degrees)[:, None], degrees > 0).ravel()
        yield "popularity from columns", lambda sources, targets: popularity[targets]
        if sources:
            yield "both from columns", DenseProduct(tastes, appeal)
        if graph.one_type:
            yield "similar columns", DenseProduct(unit, unit)
            diffusion = ppr(Adjacency.from_graph(Graph.from_parts(structure.undirected)))
            diffused = normalize(diffusion.multiply(torch.from_numpy(unit)).numpy())
            yield "diffused columns", DenseProduct(diffused, diffused)


def _term_features(
    structure: Structure,
    name: str,
    sources: sparse.csr_array | None,
    targets: sparse.csr_array | None,
    comparable: bool = True,
) -> NamedFeatures:
    """Terms, such as words or tags, that one end shares with the other or with its neighbours."""
    links, capped, count = structure.graph.pattern, structure.capped, 4 * structure.n_similar
    if sources is not None and sources.nnz:
        profiles = two_steps(transposed(scaled(links, 0.5, 0.5)), sources, count)
        yield f"source terms in {name}", SparseProduct(capped(sources), profiles)
    if targets is not None and targets.nnz:
        profiles = two_steps(scaled(links, 0.5, 0.25), targets, count)
        yield f"target terms in {name}", SparseProduct(profiles, capped(targets))
        if comparable and sources is not None and sources.sum(axis=0) @ targets.sum(axis=0):
            yield f"common terms in {name}", SparseProduct(capped(sources), capped(targets))


def _groups(edges: EdgeList, separate: Sequence[str]) -> Iterator[tuple[str, EdgeList]]:
    rest = np.ones(len(edges), bool)
    for name in separate if edges.relations is not None else ():
        rest &= ~(own := np.asarray(edges.relations == name))
        yield repr(name), edges[own]
    if rest.any():
        yield "other edges", edges[rest]


def _symmetric(edges: EdgeList, size: int) -> sparse.csr_array:
    values = np.ones(len(edges), np.float32)
    if edges.weights is not None and len(edges):
        values = np.log2(1 + edges.weights / np.median(edges.weights)).astype(np.float32)
    matrix = sparse.csr_array((values, (edges.sources, edges.targets)), (size, size))
    return sparse.csr_array(matrix.maximum(matrix.T))


def _identity(size: int) -> sparse.csr_array:
    return sparse.eye_array(size, dtype=np.float32, format="csr")


def _tf_idf(matrix: sparse.csr_array) -> sparse.csr_array:
    rarity = np.log1p(matrix.shape[0] / np.maximum(matrix.count_nonzero(axis=0), 1))
    weighted = with_values(matrix, (matrix.data * rarity[matrix.indices]).astype(np.float32))
    return sparse.csr_array(normalize(weighted))


def _on_axes(matrix: Matrix) -> Array:
    rows = NodeFeatures.from_matrix(matrix).matrix
    if matrix.shape[1] <= _MAX_AXES:
        return rows.to_dense().numpy()
    return rows.multiply(principal_directions(rows, _MAX_AXES, seed=0)).numpy()


def _predicted(columns: Array, embedding: Array, linked: Array) -> Array:
    """Each node's embedding as a ridge regression on its columns, fitted to the linked nodes."""
    inputs, outputs = columns[linked], embedding[linked]
    mean = outputs.sum(axis=0) / max(1, len(outputs))
    gram = inputs.T @ inputs
    gram += np.eye(len(gram), dtype=gram.dtype) * (_RIDGE * gram.trace() / len(gram) + 1e-6)
    return np.asarray(
        columns @ np.linalg.solve(gram, inputs.T @ (outputs - mean)) + mean, np.float32
    )
