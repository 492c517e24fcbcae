"""The default model's fitted parts, against their formulas written the slow, obvious way."""

import numpy as np
import pytest
import torch
from graphs import encoded, random_graph
from numpy.testing import assert_allclose

from selfgraph.methods.embedder.fusion import Fusion
from selfgraph.methods.embedder.regression import Regression
from selfgraph.methods.embedder.rotation import Rotation
from selfgraph.methods.embedder.stages import StageData

RANDOM = np.random.default_rng(0)
BLOCKS = {
    "a": RANDOM.normal(size=(200, 12)) * np.arange(1, 13),
    "b": RANDOM.normal(5, size=(200, 8)),
}


def fitted(stage, blocks):
    given = encoded(random_graph(200))
    data = StageData(given.graph, given.features, given.store)
    for name, block in blocks.items():
        data.blocks[name] = torch.tensor(block, dtype=torch.float32).__getitem__
    stage.build(torch.Generator())
    return stage.fit_transform(data, None)(slice(None)).numpy()


def scaled(block, unit_rows):
    centred = block - block.mean(axis=0)
    squares = np.square(centred).sum(axis=1, keepdims=True)
    if not unit_rows:
        return centred / np.sqrt(squares.mean())
    return centred / np.sqrt(squares + (0.01 + 4 / block.shape[1]) * squares.mean())


@pytest.mark.parametrize("unit_rows", [False, True])
def test_fusion_is_pca_of_the_scaled_and_weighted_blocks(unit_rows):
    weights = {"a": 1, "b": 0.6}
    joined = np.hstack([weights[name] * scaled(BLOCKS[name], unit_rows) for name in BLOCKS])
    left, lengths, _ = np.linalg.svd(joined - joined.mean(axis=0), full_matrices=False)
    ours = fitted(Fusion("fused", [*BLOCKS], 6, weights, unit_rows), BLOCKS)
    assert_allclose(abs(ours), abs(left * lengths)[:, :6], atol=1e-3)


def test_fusion_keeps_an_axis_of_a_reserved_block_however_light():
    def explained(reserved):
        fusion = Fusion("fused", [*BLOCKS], 8, {"a": 1, "b": 0.01}, reserved=reserved)
        centred = BLOCKS["b"] - BLOCKS["b"].mean(axis=0)
        first_axis = np.linalg.svd(centred, full_matrices=False)[0][:, 0]
        return 1 - np.linalg.lstsq(fitted(fusion, BLOCKS), first_axis)[1].item()

    assert explained(["b"]) > 0.99 > 0.2 > explained([])


def test_rotation_keeps_products_and_forgets_the_signs_of_the_axes():
    block = BLOCKS["a"][:, ::-1].copy()
    turned = fitted(Rotation("rotated", "a"), {"a": block})
    assert_allclose(turned @ turned.T, block @ block.T, atol=0.01)
    flipped = block * np.resize([1, -1, -1], 12)
    assert_allclose(fitted(Rotation("rotated", "a"), {"a": flipped}), turned, atol=1e-3)


def test_relevance_is_r2_and_is_zero_for_noise_of_any_width():
    random = np.random.default_rng(0)
    columns, noise = random.normal(size=(5000, 3)), random.normal(size=(5000, 100))
    positions = columns @ random.normal(size=(3, 8)) + 3 * random.normal(size=(5000, 8))
    r2 = 1 - np.linalg.lstsq(columns, positions)[1].sum() / np.square(positions).sum()
    regression = Regression(positions.astype(np.float32))
    assert regression.together(columns.astype(np.float32)) == pytest.approx(r2, abs=0.01)
    assert regression.together(noise.astype(np.float32)) == 0
