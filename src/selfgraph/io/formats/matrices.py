"""A graph in a file of matrices: its adjacency, and the features and labels beside it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array
from selfgraph.io.arrays import FEATURES, as_matrix, read_arrays, usual_name
from selfgraph.io.joining.network import Network, from_matrix
from selfgraph.io.limits import check_declared
from selfgraph.io.options import Options
from selfgraph.io.tables.headers import plain
from selfgraph.io.unpacking import format_of
from selfgraph.wording import listed

_EDGES = ("edges", "edgeindex", "edgelist")
_ADJACENCY = ("network", "adjacency", "adj", "adjmatrix", "a", "graph", "w", "g", *_EDGES)
_LABELS = ("nodelabels", "labels", "label", "y")


def read_array_graph(path: Path, options: Options) -> Network:
    """The adjacency in a file, with the features and labels that are stored beside it."""
    arrays = read_arrays(path)
    links = _links(path, arrays, options)
    others = {name: array for name, array in arrays.items() if name != links}
    claimed = {
        role: [name for name in map(str, names) if name in others and name not in options.drop]
        for role, names in {"label": options.label, "keep": options.keep}.items()
    }
    free = {n: a for n, a in others.items() if n not in (*options.drop, *claimed["label"])}
    # In MATLAB files the labels go by any name, so nothing there is a feature unless it is named.
    usual = None if format_of(path) == ".mat" else usual_name(free, FEATURES)
    features = claimed["keep"] or list(filter(None, [usual]))
    features = [name for name in features if name in free]
    labels = claimed["label"] or list(filter(None, [usual_name(free, _LABELS)]))
    labels = [name for name in labels if name not in features]

    matrix = arrays[links]
    if plain(links) in _EDGES:
        sizes = [others[name].shape[0] for name in (*features, *labels)]
        matrix = _from_pairs(path, links, matrix, max(sizes, default=0))
    check_declared(path, max(matrix.shape), 0)
    network = from_matrix(path, matrix, int(format_of(path) == ".mtx"), options.bipartite)
    size = len(network.ids)
    roles = {
        "the edges are in": [links] * bool(others),
        "the features are in": features,
        "kept as labels, not as features": labels,
        "left out": [name for name in others if name not in (*features, *labels)],
    }
    marks = _joined(path, {name: others[name] for name in labels}, size)
    marks = marks.toarray() if isinstance(marks, sparse.csr_array) else marks
    return replace(
        network,
        matrix=_joined(path, {name: others[name] for name in features}, size),
        labels=marks[:, 0] if marks is not None and marks.shape[1] == 1 else marks,
        label_names=labels,
        claimed=claimed | {"drop": [name for name in others if name in options.drop]},
        notes=[f"{path}: {role} {listed(names, 10)}." for role, names in roles.items() if names],
    )


def _links(path: Path, arrays: dict[str, Any], options: Options) -> str:
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2}
    square = [name for name, array in matrices.items() if array.shape[0] == array.shape[1] > 1]
    sole = next((names[0] for names in (square, list(matrices)) if len(names) == 1), None)
    name = (
        (usual_name(matrices, _ADJACENCY) or sole)
        if options.source is None
        else str(options.source)
    )
    if name not in matrices:
        raise InputError(
            f"{path} holds {listed(matrices) or 'no matrix'}: name the adjacency with --source."
        )
    return name


def _from_pairs(path: Path, name: str, pairs: Array, size: int) -> sparse.coo_array:
    pairs = pairs if plain(name) == "edgeindex" or pairs.shape[1] != 2 else pairs.T
    if len(pairs) != 2 or pairs.dtype.kind not in "iu" or (pairs < 0).any():
        raise InputError(f"In {path}, {name!r} should hold pairs of node numbers from 0.")
    size = max(size, int(pairs.max(initial=0)) + 1)
    return sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (size, size))


def _joined(path: Path, arrays: dict[str, Any], size: int) -> Any:
    """These arrays side by side, each with a row per node."""
    parts: list[Any] = []
    for name, array in arrays.items():
        part = as_matrix(path, array.T if array.shape == (1, size) else array)
        if part.shape[0] != size:
            raise InputError(f"In {path}, {name!r} has {part.shape[0]:,} rows for {size:,} nodes.")
        parts.append(part)
    if len(parts) < 2:
        return parts[0] if parts else None
    if any(map(sparse.issparse, parts)):
        return sparse.hstack(list(map(sparse.csr_array, parts)), format="csr")
    return np.hstack(parts)
