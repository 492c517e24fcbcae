"""Randomised SVD of an operator. Torch's and scikit-learn's need a stored matrix."""

import torch
from torch import Tensor

from selfgraph.sparse.dense import DenseMatrix
from selfgraph.sparse.operator import Operator

_OVERSAMPLING = 16  # Extra directions, which make the wanted ones converge sooner.


def principal_directions(
    matrix: Operator,
    rank: int,
    seed: int,
    device: torch.device | str = "cpu",
    *,
    rounds: int = 3,
    centred: bool = True,
) -> Tensor:
    """The first right singular vectors of the matrix, by randomised subspace iteration.

    Directions in which the rows do not differ at all are zero.

    >>> rows = DenseMatrix(torch.tensor([[0.0, 1.0], [4.0, 1.0]]))
    >>> principal_directions(rows, 1, seed=0).abs().round()
    tensor([[1.],
            [0.]])
    """

    def project(directions: Tensor) -> Tensor:
        rows = matrix.multiply(directions)
        return rows.sub_(rows.mean(0)) if centred else rows

    width, generator = matrix.shape[1], torch.Generator().manual_seed(seed)
    shape = width, min(width, rank + _OVERSAMPLING)
    basis = torch.randn(shape, generator=generator, dtype=torch.float32).to(device)
    for _ in range(rounds):
        basis = _orthonormal(matrix.multiply_transposed(_orthonormal(project(basis))))
    return DenseMatrix(basis).multiply(eigenpairs(gram(project(basis)))[1][:, :rank])


def gram(rows: Tensor) -> Tensor:
    """XᵀX, accumulated in float64 a block of rows at a time."""
    blocks = (DenseMatrix(block).multiply_transposed(block) for block in torch.split(rows, 2**14))
    return sum((block.double() for block in blocks), rows.new_zeros(()).double())


def eigenpairs(gram: Tensor) -> tuple[Tensor, Tensor]:
    """A Gram matrix's eigenvalues and eigenvectors in float32, the largest first."""
    # LAPACK can fail to converge on many equal eigenvalues, so they are moved slightly apart.
    jitter = (
        torch.linspace(0, 1e-13, len(gram), dtype=gram.dtype, device=gram.device) * gram.trace()
    )
    values, vectors = torch.linalg.eigh(gram + jitter.diag())
    return values.flip(0).clamp(min=0).float(), with_fixed_signs(vectors.flip(1)).float()


def with_fixed_signs(columns: Tensor) -> Tensor:
    """Eigenvectors' signs otherwise turn on rounding, and so on the hardware and the threads."""
    reference = torch.linspace(1, 2, len(columns)).sqrt().to(columns)
    return columns.where(reference @ columns >= 0, -columns).contiguous()


def _orthonormal(columns: Tensor) -> Tensor:
    """Orthonormalise through the Gram matrix: three times as fast as QR on 20,000 × 272."""
    values, vectors = eigenpairs(gram(columns))
    scale = torch.where(values > 1e-6 * values[0], values.rsqrt(), 0)
    return DenseMatrix(columns).multiply(vectors * scale)
