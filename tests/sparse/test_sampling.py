"""The neighbour sampler, and the augmentations that draw edges."""

from dataclasses import replace

import formulas
import numpy as np
import pytest
import torch
from graphs import from_edges, molecules, random_graph

import selfgraph as sg
from selfgraph import nn
from selfgraph.sparse.distance import MAX_PAIRS
from selfgraph.training import Batch

KINDS = pytest.mark.parametrize(
    "kind", [{}, {"weighted": True, "directed": True}], ids=["plain", "both"]
)
STYLES = pytest.mark.parametrize("style", ["sample", "patches"])


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def sampler_of(graph):
    return nn.NeighborSampler(nn.Adjacency.from_graph(graph, torch.float64))


def in_whole_graph(block, matrix, size):
    """A block's matrix, with its columns put where their nodes are."""
    dense = matrix.to_dense().double()
    return dense.new_zeros(len(dense), size).index_add_(1, block.nodes, dense)


@KINDS
@STYLES
def test_only_real_neighbours_are_drawn_and_the_seed_decides(kind, style):
    graph, centres = random_graph(200, **kind), torch.tensor([5, 199, 17, 60])
    draw = getattr(sampler_of(graph), style)
    block, again, other = (draw(centres, [2, 3], seeded(seed)) for seed in (0, 0, 1))
    assert torch.equal(block.nodes[:4], centres)
    assert torch.equal(block.nodes, again.nodes)
    assert not torch.equal(block.nodes, other.nodes)
    drawn = in_whole_graph(block, block.weights, 200) > 0
    assert (formulas.with_loops(graph)[block.nodes[: len(drawn)]][drawn] > 0).all()
    assert block.weights.pattern.offsets.diff().max() <= 4
    assert style == "patches" or len(block.nodes.unique()) == len(block.nodes)


@KINDS
@STYLES
def test_a_block_is_an_unbiased_estimate(kind, style):
    graph, generator = random_graph(**kind), seeded()
    draw = getattr(sampler_of(graph), style)
    blocks = (draw(torch.arange(30), [2], generator) for _ in range(600))
    mean = sum(in_whole_graph(block, block.normalized(), 30) for block in blocks) / 600
    np.testing.assert_allclose(mean, formulas.normalized(formulas.with_loops(graph)), atol=0.035)


@STYLES
def test_neighbours_are_drawn_by_weight(style):
    edges = [(0, leaf) for leaf in range(1, 101)]
    star = from_edges(101, edges, weights=[900 if leaf == 7 else 100 / 99 for _, leaf in edges])
    block = getattr(sampler_of(star), style)(torch.tensor([0]), [90], seeded())
    drawn = block.nodes[block.weights.pattern.columns[1:]]
    assert (drawn == 7).double().mean() == pytest.approx(0.9, abs=0.08)


def test_a_patch_has_the_papers_size_even_at_a_hub_or_without_edges():
    star = from_edges(100_002, [(0, leaf) for leaf in range(1, 100_001)])
    block = sampler_of(star).patches(torch.tensor([0, 1, 100_001]), [10, 10, 25], seeded())
    assert len(block.nodes) == 3 * 2611
    lone = sampler_of(from_edges(2, [])).patches(torch.tensor([1]), [2], seeded())
    assert lone.mean().to_dense().tolist() == [[1, 0, 0]]


def batch_of(data):
    graphs = sg.Graph.of(data)
    return Batch.whole(graphs, graphs.features, torch.float64)


@KINDS
def test_a_sub_sample_has_the_edges_among_its_nodes(kind):
    graph, nodes = random_graph(**kind), torch.tensor([9, 2, 29, 14, 3, 20, 11, 7])
    whole = batch_of(graph)
    views = whole.adjacency.normalized(), nn.ppr(whole.adjacency)
    part, x = (
        replace(whole, views=views).select_nodes(nodes),
        torch.eye(8).double().requires_grad_(),
    )
    for view, cut in zip(views, part.views, strict=True):
        formulas.assert_same(cut @ x, (view @ torch.eye(30))[nodes][:, nodes] @ x, [x])
    assert torch.equal(
        part.adjacency.weights.to_dense(), whole.adjacency.weights.to_dense()[nodes][:, nodes]
    )
    assert torch.equal(part.features.to_dense(), whole.features.to_dense()[nodes])


@pytest.mark.parametrize("directed", [False, True])
def test_each_pair_is_flipped_at_the_rate(directed):
    upper = np.triu(np.random.default_rng(0).random((200, 200)) < 0.5)
    batch = batch_of(sg.Graph(upper, np.ones((200, 1)), directed=directed))
    before = batch.adjacency.weights.to_dense()
    after = nn.flip_edges(batch.adjacency, batch.graphs, 0.3, seeded()).weights.to_dense()
    assert torch.equal(after, after.T) != directed
    assert after.diagonal().all()
    for was in (0, 1):
        assert (after != was)[before == was].double().mean() == pytest.approx(0.3, abs=0.02)


def test_added_edges_keep_the_old_ones():
    batch = batch_of(random_graph(500))
    before = batch.adjacency.weights.to_dense()
    after = nn.add_edges(batch.adjacency, batch.graphs, 0.5, seeded()).weights.to_dense()
    assert (after >= before).all()
    assert (after - before).sum() / (before.sum() - 500) == pytest.approx(0.5, abs=0.06)


def test_no_augmentation_links_two_graphs():
    batch = batch_of(sg.Collection.of(molecules()))
    apart = batch.graphs.owners[:, None] != batch.graphs.owners
    for change in (nn.add_edges, nn.flip_edges):
        assert (
            not change(batch.adjacency, batch.graphs, 0.9, seeded()).weights.to_dense()[apart].any()
        )
    assert not (nn.distance(batch.adjacency, batch.graphs) @ torch.eye(len(apart)))[apart].any()


def test_noise_is_relative_to_the_features():
    features = nn.NodeFeatures.from_matrix(np.full((100, 100), 7.0))
    assert nn.add_noise(features, 0.1, seeded()).to_dense().std() == pytest.approx(0.7, abs=0.02)


def test_a_distance_view_that_would_not_fit_is_refused():
    leaves = int(MAX_PAIRS**0.5) + 1
    star = from_edges(
        leaves + 1, [(0, leaf + 1) for leaf in range(leaves)], np.ones((leaves + 1, 1))
    )
    with pytest.raises(sg.InputError, match="distance view is too large"):
        nn.distance(batch_of(star).adjacency, batch_of(star).graphs)
