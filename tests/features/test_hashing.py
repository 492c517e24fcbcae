import numpy as np
import pytest
from graphs import from_edges

from selfgraph.features.hashing import random_vectors


def test_hashes_never_change():
    """Saved models know nodes by them, and fits by different releases share their axes."""
    hashes = from_edges(2, [], ids=["ann", "7"]).index.hashes
    assert hashes.tolist() == [-3242823647693640502, 639464881952108352]
    assert random_vectors(hashes, 3)[0].tolist() == pytest.approx(
        [0.7227, -0.1602, 0.1289], abs=1e-4
    )


def test_random_vectors_are_nearly_orthonormal():
    vectors = random_vectors(from_edges(200, []).index.hashes, 1024).numpy()
    assert abs(vectors @ vectors.T - np.eye(200)).max() < 0.16
