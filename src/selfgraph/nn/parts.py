"""Small pieces that encoders are built from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from selfgraph.sparse import Ones, is_large, matmul


def glorot(rows: int, columns: int, generator: torch.Generator | None = None) -> nn.Parameter:
    """A Glorot-uniform weight that multiplies from the right."""
    weight = torch.empty(rows, columns, dtype=torch.float32)
    return nn.Parameter(nn.init.xavier_uniform_(weight, generator=generator))


def keep_mask(shape: Sequence[int], rate: float, generator: torch.Generator) -> Tensor:
    """Booleans, of which each is false with probability `rate`."""
    draws = torch.rand(shape, generator=generator, device=generator.device, dtype=torch.float32)
    return draws >= rate


def dropout(values: Tensor, rate: float, generator: torch.Generator) -> Tensor:
    """Dropout that draws from `generator` instead of the global one."""
    if not rate:
        return values
    return values * keep_mask(values.shape, rate, generator) / (1 - rate)


class Bias(nn.Module):
    """Adds a bias in place. It must follow a product, whose output autograd does not save."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width, dtype=torch.float32))

    def forward(self, product: Tensor) -> Tensor:
        bias = self.bias.to(product.dtype)
        # Broadcasting through `Ones` sums the gradient faster, which pays only for many rows.
        return product.add_(Ones(len(product), 1) @ bias[None] if is_large(product) else bias)


class Linear(nn.Module):
    """HW + b in the precision of H."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.weight, self.shift = glorot(inputs, outputs, generator), Bias(outputs)

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = self.shift(matmul(rows, self.weight))
        return result
