"""Small pieces that encoders are built from."""

import torch
from torch import Tensor, nn

from selfgraph.sparse import Ones, is_large, matmul


def glorot(rows: int, columns: int, generator: torch.Generator | None = None) -> nn.Parameter:
    """A Glorot-uniform weight that multiplies from the right."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=generator))


def dropout(values: Tensor, rate: float, generator: torch.Generator) -> Tensor:
    """Dropout that draws from `generator` instead of the global one."""
    if not rate:
        return values
    keep = torch.rand(values.shape, generator=generator, device=generator.device) >= rate
    return values * keep / (1 - rate)


class Bias(nn.Module):
    """Adds in place, so it must follow a product: one is always new, and is never saved."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, product: Tensor) -> Tensor:
        bias = self.bias.to(product.dtype)
        # Repeating it by an operator gives its gradient a faster sum, but costs a call.
        return product.add_(Ones(len(product), 1) @ bias[None] if is_large(product) else bias)


class Linear(nn.Module):
    """HW + b in the precision of H."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.weight, self.shift = glorot(inputs, outputs, generator), Bias(outputs)

    def forward(self, rows: Tensor) -> Tensor:
        result: Tensor = self.shift(matmul(rows, self.weight))
        return result
