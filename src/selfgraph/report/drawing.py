"""The data of the report's map: each dot's name, position, neighbours, group and colours."""

from typing import Any

import numpy as np
import pandas as pd

from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.groups import cluster, display_names
from selfgraph.graph import Array, Embeddings, Graph
from selfgraph.report.colorings import colorings_of
from selfgraph.report.layout import MAX_BY_DISTANCE, layout
from selfgraph.report.molecules import sketches
from selfgraph.report.neighbors import all_nearest

MAX_POINTS = 200_000
"""Up to so many rows, each is on the map. Finding their neighbours takes time that is quadratic."""

_SAMPLE = 50_000
_NEIGHBORS = 10
_GRID = 30_000  # Positions are whole numbers up to this, which are short in JSON.


def map_data(graph: Graph, vectors: Array, targets: list[Target]) -> dict[str, Any]:
    """What the page's scripts draw. `graph` has an item for each vector."""
    index, rows = graph.items().index, np.arange(len(vectors))
    level = {"level": "graph" if graph.is_collection else "node"}
    clusters = cluster(Embeddings(index, vectors, level), graph)
    described = clusters.attrs["clusters"]
    typical = [index.align(np.array(each["members"], object)) for each in described]
    if len(rows) > MAX_POINTS:
        drawn = np.random.default_rng(0).choice(rows, _SAMPLE, replace=False)
        rows = np.union1d(drawn, np.concatenate(typical))
        vectors = vectors[rows]
    near, cosines = all_nearest(vectors, _NEIGHBORS)
    x, y = _on_grid(layout(vectors, near)).T
    smiles = None if graph.graphs.smiles is None else graph.graphs.smiles[rows]
    return {
        "ids": [str(each) for each in index.ids[rows]],
        "names": _names(graph, rows),
        "smiles": None if smiles is None else pd.Series(smiles, dtype="str").fillna("").tolist(),
        "x": x.tolist(),
        "y": y.tolist(),
        "byDistance": len(rows) <= MAX_BY_DISTANCE,
        "near": near.tolist(),
        "cosines": np.rint(1000 * cosines).astype(int).tolist(),
        "colorings": colorings_of(graph, rows, targets, clusters["cluster"].to_numpy()[rows]),
        "groups": [
            {"size": each["size"], "traits": each["traits"], "typical": own.tolist()}
            for each, own in zip(described, map(rows.searchsorted, typical), strict=True)
        ],
        "molecules": sketches(smiles),
    }


def _names(graph: Graph, rows: Array) -> list[str] | None:
    """None if the ids serve. A molecule's id, if it is text, reads better than its SMILES."""
    items, names = graph.items(), display_names(graph)
    if names is None or (items.names is None and items.index.ids.dtype.kind not in "iu"):
        return None
    return [str(name) for name in names.iloc[rows]]


def _on_grid(points: Array) -> Array:
    """Both axes get one scale, so that distances keep their proportions."""
    shifted: Array = points - points.min(axis=0)
    whole: Array = np.rint(shifted * (_GRID / (shifted.max() or 1))).astype(int)
    return whole
