"""The default model, and the health check. Both also pass the contract of every estimator."""

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import accuracy, from_edges, planted, random_graph
from numpy.testing import assert_allclose

import selfgraph as sg
from selfgraph import nn
from selfgraph.features import subtrees
from selfgraph.training import Health


def embed(data, **settings):
    return sg.Embedder(**dict(dim=32, epochs=10, random_state=0) | settings).fit_transform(data)


def named(graph, features, prefix="n"):
    return sg.Graph(graph.adjacency, features, ids=[f"{prefix}{n}" for n in range(graph.n_nodes)])


def test_features_count_where_the_edges_are_noise():
    labels = np.arange(600) % 3
    features = np.random.default_rng(0).normal(size=(600, 20)) + 3 * np.eye(20)[labels]
    graph = sg.Graph(random_graph(600).adjacency, features)
    assert accuracy(embed(graph), labels) > accuracy(features, labels) - 0.03


def test_neighbourhoods_count_where_wide_features_are_mostly_noise():
    graph = planted()
    assert (
        accuracy(embed(graph), graph.labels) > 0.95 > 0.8 > accuracy(graph.features, graph.labels)
    )


def test_a_useless_column_does_not_hide_the_communities():
    graph = planted()
    coin = pd.DataFrame({"coin": np.random.default_rng(0).integers(2, size=600)})
    assert accuracy(embed(named(graph, coin)), graph.labels) > 0.95


def test_an_unrelated_graph_with_few_columns_gets_no_other_nodes_vectors(capsys):
    fitted, other = random_graph(), random_graph(seed=1)
    model = sg.Embedder(dim=8, epochs=2).fit(named(fitted, fitted.features))
    strangers = model.set_params(verbose=True).transform(named(other, other.features, "m"))
    assert "none from the fitted graph's structure" in capsys.readouterr().err
    assert_allclose(model.transform(named(other, other.features, "x")), strangers, atol=1e-5)


def test_one_column_keeps_its_magnitudes():
    values = np.linspace(0, 1, 50)[:, None]
    assert len(np.unique(embed(from_edges(50, [], values)).round(4), axis=0)) == 50


def test_subtrees_tell_a_ring_from_a_path_but_not_from_itself_renumbered():
    ring, path = [(0, 1), (1, 2), (2, 3), (3, 0)], [(0, 1), (1, 2), (2, 3)]
    shapes = [ring, [(0, 2), (2, 1), (1, 3), (3, 0)], path]
    graphs = sg.Collection.of([from_edges(4, edges) for edges in shapes]).graph
    colours = subtrees.colours(graphs, None, 2)
    counts = subtrees.count_colours(graphs, colours, subtrees.common_colours(graphs, colours))
    # The path's two inner nodes look like the ring's only until they learn their neighbours.
    assert np.sort(np.expm1(counts.toarray())).round().tolist() == [[4] * 3, [4] * 3, [0, 0, 2]]


def test_pair_loss_is_nt_xent_within_each_group():
    first, second = torch.randn(2, 9, 5, generator=torch.Generator().manual_seed(0))
    cosines = torch.cosine_similarity(first[:, None], second[None], dim=2) / 0.5
    losses = [
        cosines[row, row // 4 * 4 : row // 4 * 4 + 4].exp().sum().log() - cosines[row, row]
        for row in range(8)
    ]
    torch.testing.assert_close(nn.pair_loss(first, second, 0.5, 4), torch.stack(losses).mean())


NOISE = torch.randn(500, 20, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(
    ("trained", "untrained", "collapsed"),
    [
        (1000 * NOISE, NOISE, False),
        (NOISE[:, :4], NOISE, False),
        (1 + NOISE / 1000, NOISE, True),
        (NOISE[:, :1] * torch.ones(20), NOISE, True),
        (0 * NOISE, NOISE, True),
        (NOISE[:, :1], NOISE[:, :3], False),
        (NOISE[:1], NOISE[:1], False),
    ],
)
def test_collapse_is_judged_against_the_untrained_output(trained, untrained, collapsed):
    assert Health.of(trained, untrained).collapsed([1, 1]) == collapsed


def test_effective_rank_counts_directions():
    assert Health.of(NOISE[:, :5], NOISE).rank == pytest.approx(5, abs=0.1)


def test_a_collapsed_fit_is_an_error(monkeypatch):
    monkeypatch.setattr(nn, "infomax_loss", lambda *scores: 0 * scores[0].sum())
    monkeypatch.setattr(nn.PReLU, "forward", lambda self, rows: rows + 100 * (1 - 4 * self.slope))
    model = sg.DGI(dim=16, weight_decay=1, learning_rate=0.01, patience=None, precision="fp32")
    with pytest.raises(sg.TrainingError, match=r"collapsed.*spread"):
        model.fit(random_graph())


def test_two_groups_in_one_direction_are_no_collapse():
    side = np.arange(60) // 30
    features = np.random.default_rng(0).normal(size=(60, 4)) + 3 * side[:, None]
    model = sg.Embedder(random_state=0)
    assert accuracy(model.fit_transform(sg.Graph(side[:, None] == side, features)), side) == 1
    assert model.health_.rank < 2


def test_one_walk_a_batch_is_refused():
    with pytest.raises(sg.InputError, match="two walks"):
        embed(random_graph(), batch_size=1)


def test_health_is_saved(tmp_path):
    model = sg.Embedder(dim=8, epochs=2).fit(random_graph())
    model.save(tmp_path / "model")
    assert sg.load(tmp_path / "model").health_ == model.health_ is not None
