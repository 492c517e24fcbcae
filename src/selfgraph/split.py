"""A division of rows into training, validation and test sets."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Split:
    """The row numbers of each set."""

    train: NDArray[np.intp]
    validation: NDArray[np.intp]
    test: NDArray[np.intp]

    @classmethod
    def random(cls, count: int, seed: int) -> Self:
        """A random split of `count` rows: 10% to train, 10% to validate and 80% to test."""
        order = np.random.default_rng(seed).permutation(count)
        return cls(*np.split(order, [count // 10, count // 5]))
