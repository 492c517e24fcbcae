"""What the map shows: a sample of the rows, their places, neighbours and colours."""

from typing import Any

import numpy as np

from selfgraph.collection import Collection
from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common.clusters import k_means
from selfgraph.evaluation.common.nearest import nearest
from selfgraph.evaluation.common.rows import prepared
from selfgraph.graph import Array, Graph
from selfgraph.report.layout import layout

MOST_POINTS = 10_000
_NEIGHBORS, _LISTED = 12, 5
_CLUSTERS = 8


def drawing(items: Graph | Collection, vectors: Array, targets: list[Target]) -> dict[str, Any]:
    """`items` has an id for each vector."""
    count = min(len(vectors), MOST_POINTS)
    rows = np.sort(np.random.default_rng(0).choice(len(vectors), count, replace=False))
    # The neighbours are those that `similar` gives, among the drawn rows.
    near = nearest(vectors[rows], np.arange(count), _NEIGHBORS)[0][:, : count - 1]
    centred = prepared(vectors[rows])
    x, y = layout(centred, near).astype(float).round(3).T
    colorings = [_by_label(target, rows) for target in targets]
    return {
        "ids": [str(each) for each in items.ids[rows]],
        "x": x.tolist(),
        "y": y.tolist(),
        "near": near[:, :_LISTED].tolist(),
        "colorings": [*colorings, _by_cluster(centred), _by_size(items, rows)],
    }


def _by_label(target: Target, rows: Array) -> dict[str, Any]:
    places = target.rows.searchsorted(rows).clip(max=len(target.rows) - 1)
    values, known, name = target.values[places], target.rows[places] == rows, target.name
    if target.task == "multi-label":
        has = values == 1
        values, known = (has * has.sum(axis=0)).argmax(axis=1), known & has.any(axis=1)
        name += " (the commonest)"
    shown = [value if ok else None for value, ok in zip(values.tolist(), known, strict=True)]
    return {"name": name, "values": shown, "classes": target.classes or None}


def _by_cluster(vectors: Array) -> dict[str, Any]:
    count = int(np.clip(np.sqrt(len(vectors) / 8), 1, _CLUSTERS))
    clusters = k_means(vectors, count, seed=0, starts=2)
    names = [str(number + 1) for number in range(count)]
    return {"name": "cluster", "values": clusters.tolist(), "classes": names}


def _by_size(items: Graph | Collection, rows: Array) -> dict[str, Any]:
    if isinstance(items, Collection):
        return {"name": "nodes", "values": items.sizes[rows].tolist(), "classes": None}
    degrees = np.diff(items.adjacency.indptr)
    if items.directed:
        degrees = degrees + np.bincount(items.adjacency.indices, minlength=items.n_nodes)
    return {"name": "degree", "values": degrees[rows].tolist(), "classes": None}
