"""Each encoder, loss and embedding against its paper's formula, in value and in gradient."""

from itertools import permutations

import formulas
import numpy as np
import pytest
import torch
from formulas import assert_same
from graphs import molecules, random_graph
from scipy import sparse

import selfgraph as sg
from selfgraph import nn
from selfgraph.methods.task import Task
from selfgraph.sparse import BlockStore
from selfgraph.training import Batch, BatchSampler, EncodedGraph


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def nudged(module):
    """In float64, and away from the starting weights, whose zeros would hide mistakes."""
    generator = seeded(1)
    for parameter in module.double().parameters():
        parameter.data += 0.05 * torch.randn(parameter.shape, generator=generator)
    return module


def prepare(estimator, data, stored=np.asarray):
    """An estimator's method, its batch, and the dense A + I and X."""
    graphs = sg.Graph.of(data)
    features = graphs.features
    method = nudged(estimator.build(Task.of(graphs, features.shape[1]), seeded()))
    batch = method.prepare(Batch.whole(graphs, stored(features), torch.float64))
    return method, batch, formulas.with_loops(graphs), torch.tensor(features)


def sampler_of(graph, stored):
    data = EncodedGraph(graph, stored(graph.features), False, BlockStore.in_memory(graph.n_nodes))
    return BatchSampler(data, torch.float64)


@pytest.fixture(params=["narrow", "wide", "sparse", "weighted and directed"])
def one_graph(request):
    special = request.param == "weighted and directed"
    width = {"narrow": 3, "wide": 300}.get(request.param, 80)
    graph = random_graph(width=width, density=0.4, weighted=special, directed=special)
    return graph, sparse.csr_array if request.param == "sparse" else np.asarray


ENCODERS = {
    "gcn": lambda encoder, edges, x: formulas.gcn(encoder, formulas.normalized(edges), x)[-1],
    "mean-pool": formulas.mean_pool,
    "dense-skip": formulas.dense_skip,
    "gat": formulas.gat,
}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_dgi(one_graph, encoder):
    method, batch, edges, x = prepare(
        sg.DGI(dim=5, encoder=encoder, layers=2 + (encoder != "gat")), *one_graph
    )
    order = torch.randperm(30, generator=seeded())
    clean, corrupted = (ENCODERS[encoder](method.encoder, edges, rows) for rows in (x, x[order]))
    expected = formulas.infomax(clean, corrupted, clean, method.discriminator)
    assert_same(method.loss(batch, seeded()), expected, method.parameters())
    assert_same(method.embed(batch), clean, method.encoder.parameters())


def test_dgi_with_flipped_edges(one_graph):
    estimator = sg.DGI(dim=5, corruption="edges", corruption_rate=0.1)
    method, batch, edges, x = prepare(estimator, *one_graph)
    flipped = nn.flip_edges(batch.adjacency, batch.graphs, 0.1, seeded()).weights.to_dense()
    clean, corrupted = (ENCODERS["gcn"](method.encoder, each, x) for each in (edges, flipped))
    expected = formulas.infomax(clean, corrupted, clean, method.discriminator)
    assert_same(method.loss(batch, seeded()), expected, method.parameters())


def test_dgi_with_another_graph_as_the_negative():
    graphs = sg.Collection.of(molecules(4))
    estimator = sg.DGI(dim=5, encoder="dense-skip", corruption="graph")
    method, batch, edges, x = prepare(estimator, graphs)
    dropped = 2 * x * (torch.rand(x.shape, generator=seeded()) >= 0.5)
    clean, corrupted = (
        formulas.dense_skip(method.encoder, edges, rows).split(list(graphs.sizes))
        for rows in (x, dropped)
    )
    total = sum(
        formulas.infomax(own, corrupted[i - 1], own, method.discriminator)
        * (len(own) + len(corrupted[i - 1]))
        for i, own in enumerate(clean)
    )
    assert_same(method.loss(batch, seeded()), total / (2 * len(x)), method.parameters())
    assert_same(
        method.embed_graphs(batch),
        torch.stack([each.sum(0) for each in clean]),
        method.encoder.parameters(),
    )


def test_dgi_on_patches_that_are_shuffled_within_themselves(one_graph):
    estimator = sg.DGI(dim=6, encoder="mean-pool", batch_size=4, neighbors=(2, 2, 3))
    method, _, _, x = prepare(estimator, *one_graph)
    batch = method.prepare(
        method.sample(sampler_of(*one_graph), torch.tensor([3, 29, 8, 0]), seeded())
    )
    assert batch.patches.shape == (4, 1 + 2 + 4 + 12)
    block, order = batch.adjacency, nn.random_order(76, seeded(), batch.patches)
    assert torch.equal(order[batch.patches].sort().values, batch.patches)
    edges = torch.eye(76, dtype=torch.float64)
    edges[:28] = block.weights.to_dense()
    clean, corrupted = (
        formulas.mean_pool(method.encoder, edges, x[nodes])[:4]
        for nodes in (block.nodes, block.nodes[order])
    )
    expected = formulas.infomax(clean, corrupted, clean, method.discriminator)
    assert_same(method.loss(batch, seeded()), expected, method.parameters())


def test_mvgrl_node_recipe_is_dgi_across_two_views(one_graph):
    method, batch, edges, x = prepare(sg.MVGRL(dim=5, alpha=0.3, tolerance=1e-10), *one_graph)
    views, order = (
        [formulas.normalized(edges), formulas.ppr(edges, 0.3)],
        torch.randperm(30, generator=seeded()),
    )
    (near, far), (false_near, false_far) = (
        [
            formulas.gcn(encoder, view, rows)[-1]
            for encoder, view in zip(method.encoders, views, strict=True)
        ]
        for rows in (x, x[order])
    )
    first = formulas.infomax(near, false_near, far, method.score)
    second = formulas.infomax(far, false_far, near, method.score)
    assert_same(method.loss(batch, seeded()), first + second, method.parameters())
    assert_same(method.embed(batch), near + far, method.encoders.parameters())


def mvgrl_scales(method, encoder, view, x, sizes, batch_norm):
    """For each scale, a list with each graph's vectors."""
    layers = formulas.gcn(encoder, view, x, batch_norm)
    scales = {"nodes": [], "clusters": [], "graphs": []}
    for rows in torch.arange(len(x)).split(sizes):
        nodes, headless = layers[-1][rows], method.head == "none"
        scales["nodes"].append(formulas.head(method.node_head, nodes))
        if method.pool is not None:
            clusters = formulas.diffpool(method.pool, view[rows][:, rows], nodes, headless)
            scales["clusters"].append(formulas.head(method.node_head, clusters))
        joined = nodes if headless else torch.cat([layer[rows] for layer in layers], 1)
        pooled = clusters if method.readout == "diffpool" else joined
        pooled = pooled.mean(0) if method.readout == "mean" else pooled.sum(0)
        scales["graphs"].append(formulas.head(method.graph_head, pooled[None]))
    return scales


def mvgrl_contrast(method, scored, anchors, graph_level):
    """`scored` lists each graph's vectors, and on one graph the corrupted ones after them."""
    terms = []
    for own, vectors in enumerate(anchors):
        for anchor in vectors:
            bias = 0
            if method.head == "none":
                anchor = method.score.weight @ (anchor.sigmoid() if graph_level else anchor)
                bias = method.score.bias
            scores = [rows @ anchor for rows in scored]
            if method.objective == "nt-xent":
                scores = [torch.cosine_similarity(rows, anchor[None]) / 0.5 for rows in scored]
            terms.append((scores.pop(own) + bias, torch.cat(scores) + bias))
    return formulas.estimate(method.objective, terms)


VARIANTS = [
    {},
    *({"objective": name} for name in ("nce", "nt-xent", "dv")),
    *({"mode": name} for name in ("global-global", "hybrid", "multi-scale", "ensemble")),
    *({"head": name} for name in ("none", "mlp", "residual")),
    {"readout": "diffpool"},
    {"batch_norm": True},
    {"views": ("heat", "distance"), "hops": 2},
    {"views": ("adjacency", "ppr", "custom"), "diffusion_weights": (0.5, 0, -0.25)},
]
SCALES = {"global-global": ["graphs graphs"], "hybrid": ["nodes graphs", "graphs graphs"]}
SCALES["multi-scale"] = ["clusters graphs", "nodes clusters"]


@pytest.mark.parametrize(
    ("variant", "many"),
    [
        (v, many)
        for v in VARIANTS
        for many in (True, False)
        if many or "graphs graphs" not in SCALES.get(v.get("mode"), [])
    ],
    ids=str,
)
def test_mvgrl_variants(variant, many):
    data = sg.Collection.of(molecules(4)) if many else random_graph(12)
    estimator = sg.MVGRL(dim=4, layers=2, tolerance=1e-10, **variant)
    method, batch, edges, x = prepare(estimator, data, lambda features: features)
    plain, sizes = formulas.normalized(edges), batch.graphs.sizes.tolist()
    dense = {
        "adjacency": plain,
        "ppr": formulas.ppr(edges, 0.2),
        "heat": formulas.heat(edges, 5),
        "distance": formulas.distance(edges, batch.graphs.owners, 2),
        "custom": 0.5 * torch.eye(len(x)) - 0.25 * plain @ plain,
    }
    clean, corrupted = (
        [
            mvgrl_scales(method, encoder, dense[view], rows, sizes, estimator.batch_norm)
            for encoder, view in zip(method.encoders, estimator.views, strict=True)
        ]
        for rows in (x, x[torch.randperm(len(x), generator=seeded())])
    )
    indices = range(len(clean))
    losses = [
        mvgrl_contrast(
            method,
            clean[a][low] + ([] if many else corrupted[a][low]),
            clean[b][high],
            high == "graphs",
        )
        for a, b in (
            [(i, i) for i in indices] if estimator.mode == "ensemble" else permutations(indices, 2)
        )
        for low, high in map(str.split, SCALES.get(estimator.mode, ["nodes graphs"]))
    ]
    assert_same(method.loss(batch, seeded()), sum(losses) / len(losses), method.parameters(), 1e-7)
    for scale, embed in (("nodes", method.embed), ("graphs", method.embed_graphs)):
        torch.testing.assert_close(embed(batch), sum(torch.cat(view[scale]) for view in clean))


@pytest.mark.parametrize(("redundancy", "layers"), [(None, None), (0.7, 3)])
def test_graph_barlow_twins(one_graph, redundancy, layers):
    estimator = sg.GraphBarlowTwins(dim=4, edge_drop=0.3, redundancy=redundancy, layers=layers)
    method, batch, edges, x = prepare(estimator, *one_graph)
    assert method.encoder.widths == ([4, 4, 4] if layers else [8, 4])

    def encode(weights, rows):
        return formulas.gcn(method.encoder, formulas.normalized(weights), rows, True, True)[-1]

    generator, views = seeded(), []
    for _ in range(2):
        columns = torch.rand(x.shape[1], generator=generator) >= 0.2
        kept = torch.zeros_like(edges)
        kept[edges > 0] = (torch.rand((edges > 0).sum(), generator=generator) >= 0.3).double()
        views.append(encode(edges * kept.fill_diagonal_(1), x * columns))
    expected = formulas.barlow(*views, redundancy or 1 / 4)
    assert_same(method.loss(batch, seeded()), expected, method.parameters())

    with nn.calibrate_batch_norm(method):
        method.eval().embed(batch)
    torch.testing.assert_close(method.embed(batch), encode(edges, x))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_block_with_all_neighbours_gives_the_whole_graphs_vectors(one_graph, encoder):
    method, whole, _, _ = prepare(sg.DGI(dim=5, encoder=encoder, layers=3), *one_graph)
    centres = torch.tensor([3, 29, 8])
    batch = method.prepare(sampler_of(*one_graph).neighbors(centres, [99] * 3, seeded()))
    ours = method.encoder(batch.features, *batch.views)
    # A sample's weights are float32.
    assert_same(ours, method.embed(whole)[centres], method.encoder.parameters(), tolerance=1e-6)


@pytest.mark.parametrize("slope", [0.25, 1e-6, 0.0, -0.5, 2.0])
def test_prelu_with_any_slope(slope, device):
    layer = nn.PReLU().double().to(device)
    layer.slope.data.fill_(slope)
    x = torch.randn(9, 4, dtype=torch.float64, generator=seeded()).to(device).requires_grad_()
    assert_same(layer(x), formulas.prelu(x, layer.slope), [x, layer.slope])


def test_weights_start_as_in_the_papers():
    method = sg.DGI(dim=100).build(Task(200), seeded())
    (layer,) = method.encoder.layers
    assert layer.weight.abs().max().item() == pytest.approx((6 / 300) ** 0.5, 0.01)
    assert method.discriminator.weight.abs().max().item() == pytest.approx((6 / 10100) ** 0.5, 0.01)
    assert (layer.finish[1].slope, layer.finish[0].bias.any()) == (0.25, False)
