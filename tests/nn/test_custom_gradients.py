"""The hand-written backward passes against autograd's."""

import pytest
import torch
from precision import agree, drawn, precisions
from torch.testing import assert_close

from selfgraph import nn
from selfgraph.nn.activation import allow_low_rank_grad
from selfgraph.sparse import Segments

pytestmark = pytest.mark.usefixtures("either_kernel")


@precisions
def test_correlation(dtype):
    def plain(first, second):
        return torch.cat([first, second], 1).T.corrcoef()[:5, 5:]

    agree(nn.correlation, plain, dtype, drawn(300, 5) + 2, drawn(300, 7) * 4)


@precisions
@pytest.mark.parametrize("slope", [0.25, 0.0, -0.5])
def test_prelu_in_place(dtype, slope):
    def fast(rows, weight):
        return torch.func.functional_call(nn.PReLU(inplace=True), {"slope": weight}, rows.clone())

    agree(fast, torch.prelu, dtype, drawn(40, 8), torch.tensor([slope]))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
@pytest.mark.parametrize("also", [None, "summed", "squared"])
@pytest.mark.parametrize("slope", [0.25, -0.5])
def test_low_rank_gradients(dtype, also, slope):
    def read(hidden, anchors, score, total):
        scores = torch.cat([score(hidden, anchor[None]) for anchor in anchors])
        return scores + {None: 0, "summed": total(hidden), "squared": hidden[:1] ** 2}[also]

    def fast(rows, weight, anchors):
        hidden = allow_low_rank_grad(
            torch.func.functional_call(nn.PReLU(), {"slope": weight}, rows)
        )
        return read(hidden, anchors, nn.dot_scores, Segments(torch.tensor([len(rows)])).sum)

    def plain(rows, weight, anchors):
        return read(rows.prelu(weight), anchors, lambda h, a: h @ a.T, lambda h: h.sum(0))

    agree(fast, plain, dtype, drawn(5000, 120), torch.tensor([slope]), drawn(2, 120))


def test_low_rank_gradients_after_a_partial_backward_pass():
    rows, anchor = drawn(9, 4).requires_grad_(), drawn(1, 4).requires_grad_()
    loss = nn.dot_scores(allow_low_rank_grad(nn.PReLU()(rows)), anchor).sum()
    torch.autograd.grad(loss, anchor, retain_graph=True)
    for _ in range(2):
        (found,) = torch.autograd.grad(loss, rows, retain_graph=True)
        assert_close(found, torch.where(rows > 0, 1, 0.25) * anchor)


def test_scores_under_autocast():
    autocast = torch.autocast("cpu")(nn.dot_scores)
    agree(
        lambda *inputs: autocast(*(each.float() for each in inputs)),
        lambda rows, anchor: rows @ anchor.T,
        torch.bfloat16,
        drawn(9, 4),
        drawn(1, 4),
    )


def test_a_second_derivative_is_right_or_refused():
    rows = drawn(6, 3).requires_grad_()
    assert torch.autograd.gradgradcheck(nn.PReLU(), rows)
    loss = nn.barlow_twins_loss(rows, rows.sin())
    (gradient,) = torch.autograd.grad(loss, rows, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        gradient.square().sum().backward()
