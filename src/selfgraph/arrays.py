"""The array types that every package shares, rows of unit length, and one-hot rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

type Array = NDArray[Any]
type Matrix = Array | sparse.csr_array
type Features = Matrix | pd.DataFrame


def unit_rows(vectors: Array) -> Array:
    """Scale each row to length one, in float32. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    lengths[lengths == 0] = 1
    unit: Array = np.divide(vectors, lengths, out=np.empty(vectors.shape, np.float32))
    return unit


def one_hot(indices: Array, width: int | None = None) -> sparse.csr_array:
    """A one in each row, at its index. A negative index leaves the row empty."""
    shape = len(indices), indices.max(initial=-1) + 1 if width is None else width
    filled = indices >= 0
    ones, offsets = np.ones(filled.sum(), np.float32), np.append(0, filled.cumsum())
    return sparse.csr_array((ones, indices[filled], offsets), shape)
