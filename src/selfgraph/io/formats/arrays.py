"""Files of matrices: npy, npz, MATLAB and Matrix Market."""

import io
import math
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Matrix
from selfgraph.io.limits import check_declared, check_parsing, check_size, check_unpacked
from selfgraph.io.unpacking import format_of, open_zip, parsing, read_bytes
from selfgraph.schema.names import plain

FEATURES = ("nodefeatures", "features", "feature", "feat", "attr", "x")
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
    check_parsing(".npy", path.stat().st_size)
    # Mapping it first refuses a header that declares more than the file holds.
    return {"matrix": np.array(np.load(path, mmap_mode="r"))}


def _npz(path: Path) -> dict[str, Any]:
    with open_zip(path) as archive:
        names = [name for name in archive.namelist() if _is_plain(path, archive, name)]
        if {"format.npy", "shape.npy", "data.npy"} <= {*names}:
            return {"matrix": sparse.load_npz(path)}
        found: dict[str, Any] = {}
        for name in names:
            with archive.open(name) as member:
                found[name.removesuffix(".npy")] = npy.read_array(member)
    for stem in [name[:-6] for name in found if name.endswith("indptr")]:
        *parts, size = (found.pop(stem + part) for part in _CSR)
        found[stem.strip("_.") or "matrix"] = sparse.csr_array(tuple(parts), tuple(size))
    return found


def _is_plain(path: Path, archive: ZipFile, name: str) -> bool:
    """Whether this array needs no unpickling. One whose header declares too much is refused."""
    with archive.open(name) as member:
        first = npy.read_magic(member) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(member)
    check_unpacked(path, math.prod(shape) * kind.itemsize)
    return not kind.hasobject


def _matlab(path: Path) -> dict[str, Any]:
    import scipy.io

    file: Any
    with path.open("rb") as file:
        if scipy.io.matlab.matfile_version(file)[0] == 2:
            raise InputError(f"{path} is in MATLAB's format 7.3: save it with the option -v7.")
        dense = [
            shape for _, shape, kind in scipy.io.whosmat(file) if kind not in ("sparse", "logical")
        ]
        check_unpacked(path, size := 8 * sum(map(math.prod, dense)))
        check_parsing(".mat", max(size, path.stat().st_size))
        found: dict[str, Any] = scipy.io.loadmat(file, spmatrix=False)
    for struct in [value for value in found.values() if isinstance(value, np.ndarray)]:
        if struct.dtype.names and struct.size == 1:
            found = dict(zip(struct.dtype.names, struct.item(), strict=True)) | found
    return found


def _matrix_market(path: Path) -> dict[str, Any]:
    import scipy.io

    data = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    # Network Repository writes the banner with one %, and sometimes the sizes as a comment.
    data = re.sub(rb"\A%MatrixMarket", b"%%MatrixMarket", data)
    sizes = re.search(rb"(?m)^% *(\d+ +\d+ +(\d+))\s*\n(?=\d)", data[:10_000])
    if sizes and len(data[sizes.end() :].strip().splitlines()) == int(sizes[2]):
        data = data[: sizes.start()] + data[sizes.start(1) :]
    height, width, entries, *_ = scipy.io.mminfo(io.BytesIO(data))
    check_declared(path, max(height, width), entries)
    return {"matrix": scipy.io.mmread(io.BytesIO(data), spmatrix=False)}


_READERS = {".npy": _npy, ".npz": _npz, ".mat": _matlab, ".mtx": _matrix_market}
ARRAYS = tuple(_READERS)


def read_matrix(path: Path) -> Matrix:
    """The matrix of features in a file."""
    arrays = read_arrays(path)
    name = next(iter(arrays)) if len(arrays) == 1 else usual_name(arrays, FEATURES)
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


def usual_name(arrays: dict[str, Any], usual: tuple[str, ...]) -> str | None:
    found = {plain(name): name for name in arrays}
    return next((found[name] for name in usual if name in found), None)
