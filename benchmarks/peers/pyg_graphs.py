"""The recipes for many graphs on PyTorch Geometric: graph-level MVGRL, and G-BT with GAT."""

from itertools import pairwise, permutations

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GATConv, global_add_pool
from torch_geometric.utils import dense_to_sparse, dropout_edge, mask_feature, to_torch_csr_tensor

from benchmarks.peers.pyg import Convolution, barlow_loss, train


class Head(nn.Module):
    def __init__(self, inputs, dim):
        super().__init__()
        stages = [(nn.Linear(width, dim), nn.PReLU()) for width in (inputs, dim, dim)]
        self.stages = nn.Sequential(*(part for stage in stages for part in stage))
        self.shortcut = nn.Linear(inputs, dim)

    def forward(self, rows):
        return self.stages(rows) + self.shortcut(rows)


class GraphMVGRL(nn.Module):
    """The graph recipe. Each graph's Â and exact PPR are computed once, before training."""

    def __init__(self, n_features, settings):
        super().__init__()
        widths = [n_features] + [settings.dim] * settings.layers
        self.stacks = nn.ModuleList(
            nn.ModuleList(
                nn.ModuleList([Convolution(*shape), nn.PReLU()]) for shape in pairwise(widths)
            )
            for _ in range(2)
        )
        self.local, self.whole = (
            Head(settings.dim, settings.dim),
            Head(sum(widths[1:]), settings.dim),
        )

    def encode(self, stack, batch, view):
        hidden, sums = batch.x, []
        for convolution, activation in stack:
            hidden = activation(convolution(hidden, view))
            sums.append(global_add_pool(hidden, batch.batch, batch.num_graphs))
        return self.local(hidden), self.whole(torch.cat(sums, 1))

    def loss(self, batch):
        views = [
            to_torch_csr_tensor(index, weight, batch.num_nodes, is_coalesced=True)
            for index, weight in (
                (batch.edge_index, batch.edge_weight),
                (batch.ppr_index, batch.ppr),
            )
        ]
        sides = [self.encode(s, batch, view) for s, view in zip(self.stacks, views, strict=True)]
        own = nn.functional.one_hot(batch.batch, batch.num_graphs).float()
        weights = (own + (1 - own) / (batch.num_graphs - 1)) / len(own)
        scores = [nodes @ graphs.T for (nodes, _), (_, graphs) in permutations(sides)]
        losses = (
            binary_cross_entropy_with_logits(each, own, weights, reduction="sum") for each in scores
        )
        return sum(losses) / 2

    @staticmethod
    def prepare(graph, features, settings):
        looped = graph.adjacency.toarray() + np.eye(graph.n_nodes)
        plain = looped / np.sqrt(np.outer(looped.sum(0), looped.sum(0)))
        ppr = settings.alpha * np.linalg.inv(np.eye(len(plain)) - (1 - settings.alpha) * plain)
        (edges, weights), (pairs, ppr) = (
            dense_to_sparse(torch.tensor(v).float()) for v in (plain, ppr)
        )
        return Data(torch.tensor(features), edges, edge_weight=weights, ppr_index=pairs, ppr=ppr)


class AttentionBarlowTwins(nn.Module):
    """G-BT's recipe for many graphs. GATConv scores edges one by one, so it takes an edge list."""

    def __init__(self, n_features, settings):
        super().__init__()
        self.settings = settings
        self.layers = nn.ModuleList(
            [
                GATConv(n_features, 256, heads=4, residual=True),
                GATConv(1024, 256, heads=4, residual=True),
                GATConv(1024, settings.dim, heads=6, concat=False, residual=True),
            ]
        )

    def loss(self, batch):
        views = []
        for _ in range(2):
            hidden, _ = mask_feature(batch.x, self.settings.feature_mask)
            edges, _ = dropout_edge(batch.edge_index, self.settings.edge_drop)
            for layer in self.layers[:-1]:
                hidden = nn.functional.elu(layer(hidden, edges))
            views.append(self.layers[-1](hidden, edges))
        return barlow_loss(*views)

    @staticmethod
    def prepare(graph, features, settings):
        return Data(
            torch.tensor(features), torch.tensor(np.array(graph.adjacency.nonzero())).long()
        )


def fit_collection(settings, graphs, features, device, callback):
    kind = {"mvgrl": GraphMVGRL, "gbt": AttentionBarlowTwins}[settings.name]
    rows = np.split(features, graphs.sizes.cumsum()[:-1])
    items = [kind.prepare(graph, x, settings) for graph, x in zip(graphs, rows, strict=True)]
    loader = DataLoader(items, settings.batch_size, shuffle=True)
    model = kind(features.shape[1], settings).to(device)
    train(model, lambda: ([batch.to(device)] for batch in loader), settings, callback)
