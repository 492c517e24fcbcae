"""Which rows train a probe, which choose settings, and which give the final score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Split:
    train: NDArray[np.intp]
    validation: NDArray[np.intp]
    test: NDArray[np.intp]

    @classmethod
    def random(cls, count: int, seed: int) -> Self:
        """A tenth, a tenth and the rest."""
        order = np.random.default_rng(seed).permutation(count)
        return cls(*np.split(order, [count // 10, count // 5]))
