import pytest
import torch
from graphs import molecules, random_graph
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph.methods.registry import ESTIMATORS
from selfgraph.training import Batch, Method, Plan, choose_precision, train
from selfgraph.training.adam import Adam


class Scripted(Method):
    """Its losses are given, and its one weight moves by the learning rate at each step."""

    def __init__(self, losses):
        super().__init__()
        self.losses = iter(losses)
        self.weight = torch.nn.Parameter(torch.zeros(()))

    def loss(self, batch, generator):
        return next(self.losses) - (self.weight - self.weight.detach())

    def views(self, batch):
        return ()

    def embed(self, batch):
        return self.weight


def run(losses, callbacks=(), batches=1, **plan):
    method = Scripted(losses)
    plan = Plan(epochs=len(losses) // batches, learning_rate=1, **plan)
    return train(method, [None] * batches, plan, torch.Generator(), callbacks), method.weight.item()


def test_early_stopping_restores_the_best_epoch():
    assert run([5, 3, 4, 3, 4, 1], patience=3) == ([5, 3, 4, 3, 4], pytest.approx(2))


@pytest.mark.parametrize("threshold", [0.0, 0.05])
def test_views_cut_from_a_collections_are_those_of_the_batch(threshold):
    graph, chosen = sg.Graph.of(sg.Collection.of(molecules())), torch.tensor([5, 0, 3])
    method = sg.MVGRL(dim=4, epochs=0, threshold=threshold).fit(graph).method_
    whole = Batch.whole(graph, graph.features, torch.float64)
    cut = method.prepare(whole).select_graphs(chosen)
    built = method.prepare(whole.select_graphs(chosen))
    for ours, expected in zip(cut.views, built.views, strict=True):
        torch.testing.assert_close(ours.to_dense(), expected.to_dense())


def test_without_patience_every_epoch_runs():
    assert run([1, 2, 3]) == ([1, 2, 3], pytest.approx(3))


def test_an_epoch_is_the_mean_of_its_batches():
    assert run([1, 3, 5, 7], batches=2) == ([2, 6], pytest.approx(4))


def test_a_callback_can_stop_the_run():
    assert run([3, 2, 1], [lambda epoch, loss: (epoch, loss) == (2, 2)])[0] == [3, 2]


def test_divergence_is_an_error():
    with pytest.raises(sg.TrainingError, match=r"diverged.*epoch 2"):
        run([1, float("nan")])


def test_the_rate_warms_up_and_decays():
    plan = Plan(epochs=6, learning_rate=2, warmup=2)
    rates = [plan.rate(epoch) for epoch in range(1, 7)]
    assert rates == pytest.approx([1, 2, 2, 1 + 0.5**0.5, 1, 1 - 0.5**0.5])
    assert run([1] * 6, warmup=2)[1] == pytest.approx(sum(rates) / 2, abs=1e-4)


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_bfloat16_only_where_the_hardware_has_it(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert choose_precision("auto", torch.device("cpu")) == expected


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(
    "data", [random_graph(), sg.Collection.of(molecules())], ids=["one", "many"]
)
def test_torchs_default_dtype_does_not_matter(name, data, tmp_path):
    model = ESTIMATORS[name](dim=8, epochs=3, precision="fp32", random_state=0)
    expected = model.fit_transform(data)
    torch.set_default_dtype(torch.float64)
    try:
        fitted = model.fit_transform(data)
        model.save(tmp_path / "model")
        loaded = sg.load(tmp_path / "model").transform(data)
    finally:
        torch.set_default_dtype(torch.float32)
    for vectors in (fitted, loaded):
        assert vectors.dtype == "float32"
        # Principal axes may come with either sign, so rows are compared by their products.
        assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("decoupled", [False, True])
def test_adam_takes_the_steps_of_torchs_class(decoupled):
    ours, theirs = (torch.linspace(-1, 2, 6).requires_grad_() for _ in range(2))
    optimizer = Adam([ours, torch.ones(2, requires_grad=True)], 0.1, decoupled)
    peer = torch.optim.Adam([theirs], 0.05, weight_decay=0.1, decoupled_weight_decay=decoupled)
    for _ in range(3):
        (ours.sin() + theirs.sin()).sum().backward()
        optimizer.step(0.05)
        peer.step()
        peer.zero_grad()
    torch.testing.assert_close(ours, theirs)
