"""The data of the report's map: a sample of the rows, with positions, neighbours and colours."""

from typing import Any

import numpy as np

from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common.clusters import k_means
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.evaluation.common.scaling import center_and_scale
from selfgraph.graph import Array, Graph
from selfgraph.report.layout import layout

MAX_POINTS = 10_000
_LAYOUT_NEIGHBORS = 12
_LISTED_NEIGHBORS = 5
_MAX_CLUSTERS = 8


def map_data(graph: Graph, vectors: Array, targets: list[Target]) -> dict[str, Any]:
    """The points and colourings that map.js draws. `graph` present an id for each vector."""
    count = min(len(vectors), MAX_POINTS)
    rows = np.sort(np.random.default_rng(0).choice(len(vectors), count, replace=False))
    # The neighbours are those that `similar` gives, among the drawn rows.
    near = nearest(vectors[rows], np.arange(count), _LAYOUT_NEIGHBORS)[0][:, : count - 1]
    centred = center_and_scale(vectors[rows])
    x, y = layout(centred, near).astype(float).round(3).T
    colorings = [_color_by_label(target, rows) for target in targets]
    return {
        "ids": [str(each) for each in graph.items().index.ids[rows]],
        "x": x.tolist(),
        "y": y.tolist(),
        "near": near[:, :_LISTED_NEIGHBORS].tolist(),
        "colorings": [*colorings, _color_by_cluster(centred), _color_by_size(graph, rows)],
    }


def _color_by_label(target: Target, rows: Array) -> dict[str, Any]:
    positions = target.rows.searchsorted(rows).clip(max=len(target.rows) - 1)
    values, known, name = target.values[positions], target.rows[positions] == rows, target.name
    if target.task == "multi-label":
        present = values == 1
        values, known = (present * present.sum(axis=0)).argmax(axis=1), known & present.any(axis=1)
        name += " (the commonest)"
    shown = [value if ok else None for value, ok in zip(values.tolist(), known, strict=True)]
    return {"name": name, "values": shown, "classes": target.classes or None}


def _color_by_cluster(vectors: Array) -> dict[str, Any]:
    count = int(np.clip(np.sqrt(len(vectors) / 8), 1, _MAX_CLUSTERS))
    clusters = k_means(vectors, count, seed=0, n_init=2)
    names = [str(number + 1) for number in range(count)]
    return {"name": "cluster", "values": clusters.tolist(), "classes": names}


def _color_by_size(graph: Graph, rows: Array) -> dict[str, Any]:
    if graph.is_collection:
        return {"name": "nodes", "values": graph.graphs.sizes[rows].tolist(), "classes": None}
    degrees: Array = np.diff(graph.adjacency.indptr)
    if graph.directed:
        degrees = degrees + np.bincount(graph.adjacency.indices, minlength=graph.n_nodes)
    return {"name": "degree", "values": degrees[rows].tolist(), "classes": None}
