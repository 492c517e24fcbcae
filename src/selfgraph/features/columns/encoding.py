"""What the encodings of all kinds of column have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from selfgraph.graph import Matrix

CONSTANT = "the same in every row"
IDENTIFIER = "identifiers"
FEW_ROWS = 10
"""In fewer rows than this, values may all differ by chance."""


class Unusable(Exception):
    """A column would teach an encoder nothing. The argument says what it is instead."""


class Keep(NamedTuple):
    """Which of the reasons to leave a column out do not count."""

    constant: bool = False
    identifiers: bool = False


@dataclass(frozen=True)
class Encoding(ABC):
    """A fitted map from some columns to a float32 block. Its fields are JSON values."""

    kinds: dict[str, str]
    """The columns that it reads, and what the summary calls each."""

    @abstractmethod
    def encode(self, frame: pd.DataFrame) -> Matrix:
        """A new matrix, whose rows have a mean squared length of about `shares`."""

    @property
    def shares(self) -> int:
        """How many columns it counts as, when they are balanced."""
        return 1

    def blanks(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many cells of each column tell it nothing."""
        counts = frame[list(self.kinds)].isna().to_numpy().sum(axis=0)
        return dict(zip(self.kinds, counts.tolist(), strict=True))

    def column(self, frame: pd.DataFrame) -> pd.Series:
        (name,) = self.kinds
        return frame[name]
