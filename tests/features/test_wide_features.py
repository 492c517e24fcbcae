"""Tables and matrices with very many columns."""

import numpy as np
import pandas as pd
import pytest
from graphs import fitted_table, random_graph
from numpy.testing import assert_allclose
from scipy import sparse

import selfgraph as sg
from selfgraph.features import GivenFeatures
from selfgraph.features.matrices import as_dense
from selfgraph.methods.registry import ESTIMATORS


def test_columns_are_encoded_together_as_they_are_alone():
    random = np.random.default_rng(0)
    kinds = [
        random.normal,
        random.lognormal,
        random.poisson,
        lambda size: random.random(size) < 0.4,
    ]
    frame = pd.DataFrame({str(i): kinds[i % 4](size=80) * 1.0 for i in range(24)})
    frame = frame.mask(random.random(frame.shape) < 0.03)
    alone = [fitted_table(frame[[name]]) for name in frame]
    expected = np.hstack([as_dense(each.encode(frame)) for each in alone]) / np.sqrt(24)
    assert_allclose(fitted_table(frame).encode(frame), expected, atol=1e-6)


def hashed(width, seed=0):
    """Sixty rows with five entries each, among about a hundred of the columns."""
    columns = np.random.default_rng(0).choice(width, 100, replace=False)
    columns = np.random.default_rng(seed).choice(columns, 300)
    return sparse.csr_array((np.ones(300), (np.arange(300) // 5, columns)), (60, width))


@pytest.mark.parametrize("method", ESTIMATORS.values())
@pytest.mark.parametrize("scaling", ["auto", "standard", "none"])
def test_empty_columns_cost_nothing(method, scaling, tmp_path):
    adjacency, matrix = random_graph(60).adjacency, hashed(2**20)
    used = np.unique(matrix.indices)
    model = method(dim=8, epochs=2, scaling=scaling, random_state=0)
    expected = model.fit_transform(sg.Graph(adjacency, matrix[:, used]))
    assert_allclose(model.fit_transform(sg.Graph(adjacency, matrix)), expected, atol=1e-5)
    assert model.task_.n_features == len(used)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 200_000
    unseen = sparse.csr_array(([1.0], ([0], [used[0] + 1])), matrix.shape)
    later = sg.load(tmp_path / "model").transform(sg.Graph(adjacency, matrix + unseen))
    assert_allclose(later, expected, atol=1e-5)
    with pytest.raises(sg.InputError, match="1,048,576 features"):
        model.transform(sg.Graph(adjacency, matrix[:, used]))


def test_a_matrix_of_ordinary_width_keeps_its_empty_columns():
    assert GivenFeatures.of(hashed(4000), "auto").apply(hashed(4000)).shape == (60, 4000)
