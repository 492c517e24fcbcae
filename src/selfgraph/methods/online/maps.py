"""The default model's row-wise maps in NumPy, which takes a third of PyTorch's time on one row."""

from collections.abc import Callable
from typing import cast

import numpy as np
from torch import Tensor

from selfgraph.graph import Array
from selfgraph.methods.embedder.contrast import Contrast
from selfgraph.methods.embedder.fusion import Fusion
from selfgraph.methods.embedder.maps import SoftNormalize
from selfgraph.methods.embedder.nodes import OwnFeatures

type RowMap = Callable[[Array], Array]


def used_columns(rows: Array) -> tuple[Array, Array | slice]:
    """The rows without their empty columns, if those are most, and which columns are left."""
    columns = rows.any(axis=0).nonzero()[0]
    return (rows[:, columns], columns) if 2 * len(columns) < rows.shape[1] else (rows, slice(None))


def soft_normalize(scale: SoftNormalize) -> RowMap:
    mean, floor = as_array(scale.mean), float(scale.softness * scale.variance)

    def normalized(rows: Array) -> Array:
        centred = rows - mean
        return np.asarray(centred / np.sqrt(np.vecdot(centred, centred) + floor)[:, None])

    return normalized


def own_features(stage: OwnFeatures) -> RowMap:
    axes, rarity = as_array(stage.reduction.axes), as_array(stage.reduction.rarity)
    weights = np.ones_like(rarity) if stage.weights is None else stage.weights.astype(np.float32)
    scale = soft_normalize(stage.scale)

    def reduced(features: Array) -> Array:
        rows, columns = used_columns(features)
        rare = (rows := rows * weights[columns]) * rarity[columns]
        ratio = (np.vecdot(rows, rows) + 1e-30) / (np.vecdot(rare, rare) + 1e-30)
        return scale(rows @ axes[columns] * np.sqrt(ratio)[:, None])

    return reduced


def contrast(stage: Contrast) -> RowMap:
    hidden, output, scale = stage.network.hidden, stage.network.output, soft_normalize(stage.scale)
    first, first_bias = stage.network.gain * as_array(hidden.weight), as_array(hidden.shift.bias)
    second, second_bias = as_array(output.weight), as_array(output.shift.bias)
    return lambda rows: scale(np.maximum(rows @ first + first_bias, 0) @ second + second_bias)


def fusion(stage: Fusion) -> Callable[[dict[str, Array]], Array]:
    scales = {
        name: soft_normalize(cast(SoftNormalize, scale)) for name, scale in stage.scales.items()
    }
    axes, offset = as_array(stage.axes), as_array(stage.offset)
    return lambda blocks: (
        np.concatenate([scale(blocks[name]) for name, scale in scales.items()], 1) @ axes - offset
    )


def as_array(weights: Tensor) -> Array:
    return np.ascontiguousarray(weights.detach().numpy())
