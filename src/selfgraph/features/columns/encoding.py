"""The base class of the encodings of all kinds of column."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Matrix
from selfgraph.spill import slices

CONSTANT = "the same in every row"
COLUMNS_AT_ONCE = 512


class Unusable(Exception):
    """A column is of no use as a feature. The argument is the reason, for the summary."""


@dataclass(frozen=True, eq=False)
class Encoding(Saved, ABC):
    """A fitted map from one or more columns to a float32 matrix."""

    columns: dict[str, str] = saved_as("columns")
    """The columns that it reads, and what the summary calls each one's type."""

    @abstractmethod
    def encode(self, frame: pd.DataFrame) -> Matrix:
        """A new matrix, whose rows have a mean squared length of about `weight`."""

    @property
    def weight(self) -> int:
        """How many columns it counts as, when a table's columns are balanced."""
        return 1

    def count_gaps(self, frame: pd.DataFrame) -> dict[str, int]:
        """How many cells of each column are missing, or hold nothing that was seen at fit."""
        counts = np.hstack([each.isna().to_numpy().sum(axis=0) for each in self.parts_of(frame)])
        return dict(zip(self.columns, counts.tolist(), strict=True))

    def unseen_shares(self, frame: pd.DataFrame) -> dict[str, float]:
        """The share of each column's filled cells that hold a common value not seen at fit."""
        return {}

    def parts_of(self, frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Its columns, some at a time, as reading a few rows of a file maps many around them."""
        own = frame[list(self.columns)]
        return (own.iloc[:, some] for some in slices(own.shape[1], COLUMNS_AT_ONCE))

    def changed_units(self, frame: pd.DataFrame) -> list[str]:
        """The columns that seem to be in another unit than at fit."""
        return []

    def column(self, frame: pd.DataFrame) -> pd.Series:
        """Its column, if it reads only one."""
        (name,) = self.columns
        return frame[name]
