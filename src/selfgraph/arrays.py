"""The array types that every package shares."""

from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array
Features: TypeAlias = Matrix | pd.DataFrame
