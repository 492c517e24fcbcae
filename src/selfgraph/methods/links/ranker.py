"""The ranker: a small network from a pair's features to its log-odds of being a link.

LightGBM's trees ranked no better on nine graphs, and take far longer to score millions of pairs.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu

from selfgraph.features.matrices import spaced_rows
from selfgraph.graph import Array
from selfgraph.methods.links.examples import Examples
from selfgraph.parallel import ONE_PROCESS
from selfgraph.training import Callback, Plan
from selfgraph.training.batching import MiniBatches
from selfgraph.training.loop import train
from selfgraph.training.method import Learner

EPOCHS = 20
_WIDTH, _MAX_BATCH, _MAX_PASSES, _STEPS_PER_EPOCH = 64, 1024, 6, 25
_PLAN = Plan(EPOCHS, 0.01, weight_decay=0.05, decoupled=True, warmup=2)


class Ranker(Learner[Sequence[Tensor]]):
    units: Tensor
    bounds: Tensor
    mean: Tensor
    std: Tensor
    prior: Tensor

    def __init__(self, names: Sequence[str], generator: torch.Generator) -> None:
        super().__init__()
        self.names, self.width = list(names), 1
        sizes = len(names), _WIDTH, _WIDTH, 1
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for inputs, outputs in itertools.pairwise(sizes):
            drawn = torch.rand(inputs + 1, outputs, generator=generator, dtype=torch.float32)
            drawn = (2 * drawn - 1) / inputs**0.5
            self.weights.append(drawn[1:].clone())
            self.biases.append(drawn[0].clone())
        shapes = dict.fromkeys(["units", "mean", "std"], sizes[:1]) | {"prior": ()}
        for name, shape in (shapes | {"bounds": (2, len(names))}).items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float32))

    def fit(self, examples: Examples, generator: torch.Generator, callback: Callback) -> None:
        parts = examples.features, examples.labels, examples.weights, examples.offsets
        features, labels, weights, offsets = map(torch.from_numpy, parts)
        sample = features[spaced_rows(len(features), 20_000)].abs()
        self.units = sample.where(sample > 1e-12, torch.nan).nanmedian(0).values.nan_to_num(1)
        self.bounds = torch.stack(features.aminmax(dim=0))
        inputs = self._compressed(features)
        self.mean, self.std = inputs.mean(0), inputs.std(0).clamp(min=1e-3)
        inputs = inputs.sub_(self.mean).div_(self.std).contiguous()
        self.prior = ((labels.sum() + 1) / (((1 - labels) * offsets.exp()).sum() + 1)).log()
        size = int(np.clip(_MAX_PASSES * len(labels) / EPOCHS / _STEPS_PER_EPOCH, 32, _MAX_BATCH))
        batches = MiniBatches(
            torch.arange(len(labels)),
            size,
            lambda rows: [
                each.index_select(0, rows) for each in (inputs, labels, weights, offsets)
            ],
            generator,
            ONE_PROCESS,
            max(1, min(_STEPS_PER_EPOCH, len(labels) // size)),
        )
        train(self, batches, _PLAN, generator, [callback])

    def loss(self, batch: Sequence[Tensor], generator: torch.Generator) -> Tensor:
        _, labels, weights, offsets = batch
        return binary_cross_entropy_with_logits(self.embed(batch) + offsets, labels, weights)

    def embed(self, batch: Sequence[Tensor]) -> Tensor:
        """The log-odds of each pair."""
        rows = batch[0]
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            rows = torch.addmm(bias, silu(rows) if layer else rows, weight)
        return rows[:, 0] + self.prior

    @torch.no_grad()
    def probabilities(self, features: Array) -> Array:
        """Of being a link, for each row. They are float64, so that high ones do not tie."""
        blocks = torch.split(torch.from_numpy(features), 2**13)
        logits = [self.embed(((self._compressed(rows) - self.mean) / self.std,)) for rows in blocks]
        return torch.cat(logits).double().sigmoid().numpy()

    def _compressed(self, features: Tensor) -> Tensor:
        """On a signed logarithmic scale, within the range that was trained on."""
        ratios = features.clamp(*self.bounds).div_(self.units)
        return ratios.abs().mul_(2).log1p_().copysign_(ratios)
