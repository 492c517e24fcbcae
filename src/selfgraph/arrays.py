"""The array types that every package shares."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

type Array = NDArray[Any]
type Matrix = Array | sparse.csr_array
type Features = Matrix | pd.DataFrame
