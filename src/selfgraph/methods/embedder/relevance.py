"""Measure, without labels, how much each column says about where its node is in the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from selfgraph.features.groups import MIN_MATRIX_WIDTH, ColumnGroup
from selfgraph.features.matrices import as_dense, scale_columns
from selfgraph.features.missing import missing_rows
from selfgraph.features.spectral import Spectrum
from selfgraph.graph import Array, Graph, Matrix
from selfgraph.methods.embedder.regression import Regression
from selfgraph.methods.task import Relevance
from selfgraph.training import EncodedGraph

_MAX_VALUES = 2**25  # Of each type's sample.
_MIN_JUDGED_ROWS = 100  # With fewer, to find nothing is no sign that there is nothing.

_FULL_R2 = 0.15  # Features that explain this much get their full weight.
# A category can explain much, and still not tell the nodes within it apart. To stand in for the
# positions, features need many values in a row, and must explain something in every direction.
_DETAILED_ROW, _FULL_BREADTH, _NARROW_COVERAGE = 12, 0.03, 0.75
_BASE_R2 = 0.01  # Shared among all groups, so that those which explain nothing are still kept.
_COHERENCE_ROWS, _MIN_COHERENCE = 2048, 0.1


def measure(encoded: EncodedGraph, groups: Sequence[ColumnGroup], positions: Spectrum) -> Relevance:
    """Each type's columns are measured on that type's nodes."""
    graph, store = encoded.graph, encoded.store
    missing = missing_rows(graph, encoded.features)
    most = _MAX_VALUES * graph.n_nodes // max(1, encoded.features.size)
    # A type's groups need not be adjacent: those of a text model come after all others.
    types = [*dict.fromkeys(group.node_type for group in groups)]
    group_types = np.array([types.index(group.node_type) for group in groups])
    widths = np.array([group.width for group in groups])
    column_types = group_types.repeat(widths)
    parts, shares = [], []
    for code, node_type in enumerate(types):
        own = [group for group in groups if group.node_type == node_type]
        nodes = graph.index.rows_of_type(node_type)
        nodes = nodes[positions.components[nodes] >= 0]
        rows = store.sample_of(nodes[~missing[nodes]], most)
        features = store.read_matrix(encoded.features, rows)
        if len(types) > 1:
            features = features[:, np.flatnonzero(column_types == code)]
        parts.append(_measure_type(features, own, positions.vectors(rows).cpu().numpy()))
        described = np.count_nonzero(~missing[nodes]) / max(1, len(nodes))
        shares.append(described * _share_of_edges(graph, node_type))
    # A type whose columns say less than another's gets fewer of the axes.
    trusts = np.array([part.strength + _BASE_R2 / _FULL_R2 for part in parts], np.float32)
    factors = np.sqrt(trusts / trusts.max())
    scores, weights = np.empty(len(groups)), np.empty(widths.sum(), np.float32)
    for code, (part, factor) in enumerate(zip(parts, factors, strict=True)):
        scores[group_types == code] = part.scores
        weights[column_types == code] = part.weights * factor
    return Relevance(
        [group.name for group in groups],
        widths,
        scores,
        weights,
        min(1, float(np.dot(shares, [part.strength for part in parts]))),
        min(1, float(np.dot(shares, [part.coverage for part in parts]))),
    )


def _measure_type(features: Matrix, groups: Sequence[ColumnGroup], positions: Array) -> Relevance:
    names, widths = [group.name for group in groups], np.array([group.width for group in groups])
    scores, credits = np.zeros((2, len(groups)))
    if len(positions) < 2:
        return Relevance(names, widths, scores * np.nan, np.ones(widths.sum(), np.float32), 0, 0)
    regression, starts, single = Regression(positions), widths.cumsum() - widths, widths == 1
    scores[single] = regression.each(as_dense(features[:, starts[single]]))
    for index, group in enumerate(groups):
        if group.width > 1:
            columns = features[:, starts[index] : starts[index] + group.width]
            scores[index] = regression.together(columns)
            # A matrix that the user prepared describes the nodes, even if not their links.
            if group.is_matrix and group.width >= MIN_MATRIX_WIDTH and scores[index] < _FULL_R2:
                credits[index] = _FULL_R2 * (_coherence(columns) > _MIN_COHERENCE)
    if (weak := single & (scores == 0)).sum() > 1:  # They may say something together.
        scores[weak] = regression.together(features[:, starts[weak]]) / weak.sum()
    shares = np.maximum(scores, credits) + _BASE_R2 / len(groups)
    weights = np.sqrt(shares / shares.mean(), dtype=np.float32).repeat(widths)
    weighted, r2 = scale_columns(features, weights), float(scores.max())
    if r2 and len(groups) > 1:
        r2 = max(r2, regression.together(weighted))
    detail = _detail(weighted)
    if (modeled := np.repeat([group.from_text_model for group in groups], widths)).any():
        # A text model fills a row however few its words, which then tell less than they seem to.
        detail = (detail + _detail(weighted[:, np.flatnonzero(~modeled)])) / 2
    if r2:
        breadth = min(1, regression.breadth(weighted) / _FULL_BREADTH)
        detail *= _NARROW_COVERAGE + (1 - _NARROW_COVERAGE) * breadth
    # On a few nodes even useful columns would score zero, so they get the benefit of the doubt.
    strength = min(1, max(r2, credits.max(), regression.margin) / _FULL_R2)
    if len(positions) < _MIN_JUDGED_ROWS:
        scores[scores == 0] = np.nan
    return Relevance(names, widths, scores, weights, strength, min(1, r2 / _FULL_R2) * detail)


def _detail(features: Matrix) -> float:
    """From 0 to 1, whether rows have enough values to tell nodes apart."""
    return min(1, _values_per_row(features) / _DETAILED_ROW) ** 2


def _values_per_row(features: Any) -> float:
    """How many values a typical row has that are not small beside its others."""
    sums, squares = abs(features).sum(axis=1), (features**2).sum(axis=1)
    return float(np.mean(sums**2 / (squares + 1e-30)))


def _coherence(columns: Any) -> float:
    """The squared covariances between columns over the squared variances: 0 if independent.

    Each square is the product of two halves' estimates, so that chance adds nothing.
    """
    rows = columns[:: 1 + columns.shape[0] // _COHERENCE_ROWS]
    halves = rows[::2], rows[1::2]
    kernel = as_dense(halves[0] @ halves[1].T)
    kernel = kernel - kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    first, second = ((half**2).mean(axis=0) - half.mean(axis=0) ** 2 for half in halves)
    return float(np.square(kernel).mean() / (first @ second + 1e-30) - 1)


def _share_of_edges(graph: Graph, node_type: str | None) -> float:
    """About the share of the edges that have a node of this type at an end."""
    degrees = np.diff(graph.undirected().adjacency.indptr)
    return float(min(1, 2 * degrees[graph.index.rows_of_type(node_type)].sum() / degrees.sum()))
