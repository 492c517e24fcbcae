"""The array types that every package shares, and rows of unit length."""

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
