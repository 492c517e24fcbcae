"""The state for torch's functional Adam.

The class `torch.optim.Adam` imports torch's compiler: a first fit on Cora takes 4.3 s, not 3.4.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """With `decoupled` it is AdamW. As in torch, a weight without a gradient is left alone."""

    def __init__(self, weights: Iterable[Tensor], weight_decay: float, decoupled: bool) -> None:
        self.weights, self.weight_decay, self.decoupled = list(weights), weight_decay, decoupled
        self.state = [
            {
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
                "step": torch.zeros((), dtype=torch.float32, device=weight.device),
            }
            for weight in self.weights
        ]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the gradients, and clear them."""
        pairs = zip(self.weights, self.state, strict=True)
        moving = [
            (weight, weight.grad, state) for weight, state in pairs if weight.grad is not None
        ]
        adam(
            [weight for weight, _, _ in moving],
            [gradient for _, gradient, _ in moving],
            [state["exp_avg"] for _, _, state in moving],
            [state["exp_avg_sq"] for _, _, state in moving],
            [],
            [state["step"] for _, _, state in moving],
            fused=True,
            decoupled_weight_decay=self.decoupled,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for weight in self.weights:
            weight.grad = None
