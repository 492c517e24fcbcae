"""Files of matrices: npy, npz, MATLAB and Matrix Market."""

import io
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Matrix
from selfgraph.io.headers import plain
from selfgraph.io.limits import check_declared, check_size, check_unpacked
from selfgraph.io.network import Network, from_matrix
from selfgraph.io.options import Options
from selfgraph.io.unpacking import format_of, open_zip, parsing, read_bytes
from selfgraph.wording import listed

_EDGES = ("edges", "edgeindex", "edgelist")
_ADJACENCY = ("network", "adjacency", "adj", "adjmatrix", "a", "graph", "w", "g", *_EDGES)
_FEATURES = ("nodefeatures", "features", "feature", "feat", "attr", "x")
_LABELS = ("nodelabels", "labels", "label", "y")
_CSR = ("data", "indices", "indptr", "shape")


def read_arrays(path: Path) -> dict[str, Any]:
    """The file's arrays of numbers, by name. Nothing is unpickled."""
    kind = format_of(path)
    with parsing(path, "a MATLAB file" if kind == ".mat" else f"an {kind[1:]} file"):
        found = _READERS[kind](path)
        matrices: list[Any] = [array for array in found.values() if sparse.issparse(array)]
        for matrix in matrices:
            check_size(path, nodes=matrix.shape[0])
            if hasattr(matrix, "check_format"):  # SciPy's loops trust a matrix's indices.
                matrix.check_format()
    return {
        name: array
        for name, array in found.items()
        if hasattr(array, "dtype") and array.dtype.kind in "biufc" and array.ndim in (1, 2)
    }


def _npy(path: Path) -> dict[str, Any]:
    # Mapping it first refuses a header that declares more than the file holds.
    return {"matrix": np.array(np.load(path, mmap_mode="r"))}


def _npz(path: Path) -> dict[str, Any]:
    with open_zip(path) as archive:
        found: dict[str, Any] = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                first = np.lib.format.read_magic(member) == (1, 0)
                header = (
                    np.lib.format.read_array_header_1_0
                    if first
                    else np.lib.format.read_array_header_2_0
                )
                shape, _, kind = header(member)
                check_unpacked(path, math.prod(shape) * kind.itemsize)
                member.seek(0)
                if not kind.hasobject:
                    found[name.removesuffix(".npy")] = np.lib.format.read_array(member)
    if {"format", "shape", "data"} <= found.keys():
        return {"matrix": sparse.load_npz(path)}
    for stem in [name[:-6] for name in found if name.endswith("indptr")]:
        *parts, size = (found.pop(stem + part) for part in _CSR)
        found[stem.strip("_.") or "matrix"] = sparse.csr_array(tuple(parts), tuple(size))
    return found


def _matlab(path: Path) -> dict[str, Any]:
    file: Any
    with path.open("rb") as file:
        if scipy.io.matlab.matfile_version(file)[0] == 2:
            raise InputError(f"{path} is in MATLAB's format 7.3: save it with the option -v7.")
        dense = [
            shape for _, shape, kind in scipy.io.whosmat(file) if kind not in ("sparse", "logical")
        ]
        check_unpacked(path, 8 * sum(map(math.prod, dense)))
        found: dict[str, Any] = scipy.io.loadmat(file, spmatrix=False)
    for struct in [value for value in found.values() if isinstance(value, np.ndarray)]:
        if struct.dtype.names and struct.size == 1:
            found = dict(zip(struct.dtype.names, struct.item(), strict=True)) | found
    return found


def _matrix_market(path: Path) -> dict[str, Any]:
    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    height, width, entries, *_ = scipy.io.mminfo(io.BytesIO(data))
    check_declared(path, max(height, width), entries)
    return {"matrix": scipy.io.mmread(io.BytesIO(data), spmatrix=False)}


_READERS = {".npy": _npy, ".npz": _npz, ".mat": _matlab, ".mtx": _matrix_market}
ARRAYS = tuple(_READERS)


def read_matrix(path: Path) -> Matrix:
    """The matrix of features in a file."""
    arrays = read_arrays(path)
    name = next(iter(arrays)) if len(arrays) == 1 else _usual(arrays, _FEATURES)
    if name is None:
        raise InputError(f"{path} should hold one matrix, or one named 'features'.")
    return as_matrix(path, arrays[name])


def as_matrix(title: object, array: Any) -> Matrix:
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise InputError(f"{title} must have a matrix of real numbers as its features.")
    array = array[:, None] if array.ndim == 1 else array
    check_size(title, features=array.shape[1])
    convert: Any = sparse.csr_array if sparse.issparse(array) else np.asarray
    matrix: Matrix = convert(array)
    return matrix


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
    usual = None if format_of(path) == ".mat" else _usual(free, _FEATURES)
    features = claimed["keep"] or list(filter(None, [usual]))
    features = [name for name in features if name in free]
    labels = claimed["label"] or list(filter(None, [_usual(free, _LABELS)]))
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
        claimed=claimed | {"drop": [name for name in others if name in options.drop]},
        notes=[f"{path}: {role} {listed(names, 10)}." for role, names in roles.items() if names],
    )


def _usual(arrays: dict[str, Any], usual: tuple[str, ...]) -> str | None:
    found = {plain(name): name for name in arrays}
    return next((found[name] for name in usual if name in found), None)


def _links(path: Path, arrays: dict[str, Any], options: Options) -> str:
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2}
    square = [name for name, array in matrices.items() if array.shape[0] == array.shape[1] > 1]
    sole = next((names[0] for names in (square, list(matrices)) if len(names) == 1), None)
    name = (_usual(matrices, _ADJACENCY) or sole) if options.source is None else str(options.source)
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
