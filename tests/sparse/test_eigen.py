import numpy as np
import pytest
import torch
from graphs import planted
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.parallel import Context
from selfgraph.sparse import Adjacency, BlockStore, StoredAdjacency, leading_eigenvectors


@pytest.mark.parametrize("budget", [2**33, 2**10], ids=["in memory", "in files"])
def test_the_leading_eigenpairs_are_those_of_the_dense_matrix(budget, device):
    store = BlockStore(600, Context(torch.device(device), budget), block_rows=250)
    matrix = StoredAdjacency.from_graph(planted(), store).normalized
    start = torch.randn(600, 20, generator=torch.Generator().manual_seed(0)).to(device)
    values, vectors = leading_eigenvectors(matrix, start.__getitem__, store, 8, 8, 0)
    exact_values, exact = np.linalg.eigh(
        Adjacency.from_graph(planted()).normalized().to_dense().numpy()
    )
    assert_allclose(values[:4], exact_values[:-5:-1], atol=1e-3)
    overlaps = vectors(slice(None)).cpu().numpy()[:, :4].T @ exact[:, -4:]
    assert_allclose(np.linalg.svdvals(overlaps), 1, atol=0.01)


def test_weak_eigenvalues_are_found_beside_a_far_stronger_one():
    random, labels = np.random.default_rng(0), np.arange(300) % 6
    graph = sg.Graph(np.triu(random.random((300, 300)) * (1 + (labels[:, None] == labels)), 1))
    matrix = Adjacency.from_graph(graph).normalized()
    own = StoredAdjacency.from_graph(graph, store := BlockStore.in_memory(300)).normalized
    start = torch.randn(300, 48, generator=torch.Generator().manual_seed(0))
    values, _ = leading_eigenvectors(own, start.__getitem__, store, 32, 4, 1)
    assert_allclose(values[:6], np.linalg.eigvalsh(matrix.to_dense())[:-7:-1], atol=1e-3)
