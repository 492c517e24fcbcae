"""The linear map that takes some rows nearest to others, and distorts them little."""

import torch
from torch import Tensor

_STIFFNESS = 0.2  # Times the mean variance. Axes that vary much less than this are only rotated.


def aligning_map(gram: Tensor, cross: Tensor, target_squares: float) -> Tensor:
    """W with XW near Y and as long as it, given XᵀX, XᵀY and the sum of Y's squares.

    It is a ridge regression that shrinks towards the best rotation. The rotation alone would turn
    what is new in X onto axes that meant something else in Y.

    >>> rows = torch.tensor([[1.0, 0.0], [0.0, 1.0]])
    >>> aligning_map(rows.T @ rows, rows.T @ rows.flip(1), 2.0).round().abs()
    tensor([[0., 1.],
            [1., 0.]])
    """
    gram, cross = gram.double(), cross.double()
    identity = torch.eye(len(gram), dtype=gram.dtype, device=gram.device)
    if not (gram.trace() and cross.any()):
        return identity.float()
    # The small term leaves alone the axes along which no row varies.
    left, _, right = torch.linalg.svd(cross + 1e-6 * cross.norm() * identity)
    rotation = (target_squares / gram.trace()).sqrt() * left @ right
    penalty = _STIFFNESS * gram.diagonal().mean()
    matrix: Tensor = torch.linalg.solve(gram + penalty * identity, cross + penalty * rotation)
    return (matrix * (target_squares / (matrix * (gram @ matrix)).sum()).sqrt()).float()
