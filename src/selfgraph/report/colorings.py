"""What the page knows of each dot. Any of it can colour the map, and describe a selection.

A colouring has a `name`, a `kind`, and for each dot a value or None. With `classes`, a value is a
place among them, or for tags a list of places. Without, it is a number.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.evaluation.checks.targets import Target
from selfgraph.graph import Array, Graph
from selfgraph.graph.features import inverse

type Coloring = dict[str, Any]

_MAX_COLUMNS, _MAX_CATEGORIES = 8, 200
_MIN_ROWS_PER_CATEGORY = 3  # Rarer values, such as phone numbers, describe nothing but one node.


def colorings_of(graph: Graph, rows: Array, targets: list[Target], groups: Array) -> list[Coloring]:
    """For the items at these rows. The labels come first, in the order of their scores."""
    found = [_by_label(target, rows) for target in targets]
    if (types := graph.items().index.types) is not None and len(types.categories) > 1:
        found.append(_by_category("type", "type", pd.Series(types[rows])))
    names = [str(number) for number in range(groups.max() + 1)]
    found.append({"name": "group", "kind": "group", "values": groups.tolist(), "classes": names})
    return [*found, _by_size(graph, rows), *islice(_by_columns(graph, rows), _MAX_COLUMNS)]


def _by_label(target: Target, rows: Array) -> Coloring:
    positions = target.rows.searchsorted(rows).clip(max=len(target.rows) - 1)
    values, known = target.values[positions], target.rows[positions] == rows
    if target.task == "multi-label":
        listed = [np.flatnonzero(row == 1).tolist() or None for row in values]
    else:
        listed = values.tolist()
    shown = [value if ok else None for value, ok in zip(listed, known, strict=True)]
    return {
        "name": target.name,
        "kind": "label",
        "values": shown,
        "classes": target.classes or None,
    }


def _by_category(name: str, kind: str, column: pd.Series) -> Coloring:
    codes, classes = pd.factorize(
        column.astype("str").str.replace(r"^(-?\d+)\.0$", r"\1", regex=True), sort=True
    )
    values = [code if code >= 0 else None for code in codes.tolist()]
    return {"name": name, "kind": kind, "values": values, "classes": classes.tolist()}


def _by_number(name: str, kind: str, numbers: Array) -> Coloring:
    # Ten digits keep timestamps whole, and drop the noise of rounding.
    values = [float(f"{each:.10g}") if np.isfinite(each) else None for each in numbers.tolist()]
    return {"name": name, "kind": kind, "values": values, "classes": None}


def _by_size(graph: Graph, rows: Array) -> Coloring:
    if graph.is_collection:
        name = "nodes" if graph.graphs.smiles is None else "atoms"
        return _by_number(name, "size", graph.graphs.sizes[rows])
    degrees: Array = np.diff(graph.adjacency.indptr)
    if graph.directed:
        degrees = degrees + np.bincount(graph.adjacency.indices, minlength=graph.n_nodes)
    return _by_number("degree", "size", degrees[rows])


def _by_columns(graph: Graph, rows: Array) -> Iterator[Coloring]:
    """The nodes' columns of numbers and of few categories."""
    for node_type, frame in ({} if graph.is_collection else graph.features_by_type).items():
        if not isinstance(frame, pd.DataFrame):
            continue
        own = rows
        if node_type is not None:
            own = inverse(graph.index.rows_of_type(node_type), graph.n_nodes)[rows]
        for name, kind in graph.schema.node_features(node_type).items():
            if kind not in ("number", "category") or name not in frame:
                continue
            column = frame[name].reset_index(drop=True).reindex(own)
            if (distinct := column.nunique()) < 2:
                continue
            title = name if len(graph.features_by_type) == 1 else f"{node_type} {name}"
            most = min(_MAX_CATEGORIES, column.count() // _MIN_ROWS_PER_CATEGORY)
            if kind == "category" and distinct <= most:
                yield _by_category(title, "column", column)
            elif kind == "number" and column.dtype.kind in "iuf":
                yield _by_number(title, "column", column.to_numpy(np.float64, na_value=np.nan))
