"""Hashes of ids: find them again, and draw random vectors from them that every fit shares."""

import math

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from selfgraph.graph import Array

_BYTE_STD = 73.9  # Of a uniform random int8.


def rows_in(known: Array, hashes: Array) -> Array:
    """Each hash's row among the known ones, or −1."""
    if np.array_equal(hashes, known):
        return np.arange(len(hashes))
    return pd.Index(known).get_indexer(pd.Index(hashes))


def random_vectors(hashes: Array, width: int) -> Tensor:
    """A row of about unit length for each 64-bit hash."""
    words = hashes[:, None] + np.arange(math.ceil(width / 8))
    mixed = pd.util.hash_array(words.ravel()).view(np.int8).reshape(len(hashes), 8 * words.shape[1])
    return torch.from_numpy(mixed[:, :width]).float().add_(0.5).div_(_BYTE_STD * width**0.5)
