"""The same three recipes on PyTorch Geometric, in the fastest form that we found for it.

The adjacency is CSR and is normalised once, or once a view if edges are dropped. The diffusion is
APPNP, so no dense n×n matrix is built. Features are CSR where that is faster.
"""

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import batch_norm, binary_cross_entropy_with_logits
from torch_geometric.nn import APPNP, DeepGraphInfomax, GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import cumsum, to_torch_csr_tensor

APPNP_STEPS = 10
MAX_SPARSE_DENSITY = 0.05  # Cora's features are 7 times as fast in CSR, and Pubmed's half as fast.


def multiply(matrix, dense):
    """On a CPU, naming the reduction selects a kernel that with its gradient is 3 times as fast.

    PyG takes that kernel for a `SparseTensor`, which needs the compiled package torch-sparse.
    """
    if matrix.is_sparse_csr and matrix.is_cpu:
        return torch.sparse.mm(matrix, dense, "sum")
    return matrix @ dense


class Projection(nn.Module):
    """XW for dense or CSR features."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(inputs, outputs))
        self.reset_parameters()

    def reset_parameters(self):
        nn.init.xavier_uniform_(self.weight)

    def forward(self, x):
        return multiply(x, self.weight)


class Convolution(GCNConv):
    def __init__(self, inputs, outputs, bias=True):
        super().__init__(inputs, outputs, normalize=False, bias=bias)
        self.lin = Projection(inputs, outputs)

    def message_and_aggregate(self, adj_t, x):
        return multiply(adj_t, x)


class Diffusion(APPNP):
    def message_and_aggregate(self, adj_t, x):
        return multiply(adj_t, x)


def normalized(edges, size):
    """Â in CSR, from sorted edges that include the self-loops."""
    edges, weights = gcn_norm(edges, None, size, add_self_loops=False, flow="target_to_source")
    return to_torch_csr_tensor(edges, weights, size, is_coalesced=True)


def shuffled(x):
    order = torch.randperm(len(x), device=x.device)
    if not x.is_sparse_csr:
        return x.index_select(0, order)
    counts = x.crow_indices().diff()[order]
    offsets = cumsum(counts)
    entries = (x.crow_indices()[order] - offsets[:-1]).repeat_interleave(counts)
    entries += torch.arange(len(entries), device=x.device)
    return torch.sparse_csr_tensor(offsets, x.col_indices()[entries], x.values()[entries], x.shape)


def masked(x, rate):
    keep = torch.rand(x.shape[1], device=x.device) >= rate
    if not x.is_sparse_csr:
        return x * keep.float()
    values = x.values() * keep[x.col_indices()]
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)


def barlow_loss(*views):
    # A batch norm standardises several times as fast as `mean` and `std` do.
    first, second = (batch_norm(z, None, None, training=True, eps=1e-15) for z in views)
    correlation = first.T @ second / len(first)
    diagonal = correlation.diagonal()
    redundancy = correlation.square().sum() - diagonal.square().sum()
    return (1 - diagonal).square().sum() + redundancy / len(diagonal)


def train(model, batches, settings, callback):
    optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    for epoch in range(1, settings.epochs + 1):
        for arguments in batches():
            optimizer.zero_grad()
            loss = model.loss(*arguments)
            loss.backward()
            optimizer.step()
        callback(epoch, loss.item())


class AdjacencyEncoder(nn.Module):
    def __init__(self, n_features, dim):
        super().__init__()
        self.convolution = Convolution(n_features, dim)
        self.activation = nn.PReLU()

    def forward(self, x, adjacency):
        return self.activation(self.convolution(x, adjacency))


class DiffusionEncoder(nn.Module):
    def __init__(self, n_features, dim, alpha):
        super().__init__()
        self.linear = Projection(n_features, dim)
        self.diffusion = Diffusion(APPNP_STEPS, alpha, normalize=False)
        self.bias = nn.Parameter(torch.zeros(dim))
        self.activation = nn.PReLU()

    def forward(self, x, adjacency):
        return self.activation(self.diffusion(self.linear(x), adjacency) + self.bias)


class DGI(nn.Module):
    def __init__(self, n_features, settings):
        super().__init__()
        self.model = DeepGraphInfomax(
            settings.dim,
            AdjacencyEncoder(n_features, settings.dim),
            summary=lambda nodes, *_: nodes.mean(0).sigmoid(),
            corruption=lambda x, adjacency: (shuffled(x), adjacency),
        )

    def loss(self, x, adjacency):
        return self.model.loss(*self.model(x, adjacency))

    def embed(self, x, adjacency):
        return self.model.encoder(x, adjacency)


class MVGRL(nn.Module):
    def __init__(self, n_features, settings):
        super().__init__()
        dim = settings.dim
        self.encoders = nn.ModuleList(
            [AdjacencyEncoder(n_features, dim), DiffusionEncoder(n_features, dim, settings.alpha)]
        )
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(dim, dim)))
        self.bias = nn.Parameter(torch.zeros(()))

    def loss(self, x, adjacency):
        fake = shuffled(x)
        clean = [encoder(x, adjacency) for encoder in self.encoders]
        corrupted = [encoder(fake, adjacency) for encoder in self.encoders]
        crossed = [self.weight @ nodes.mean(0).sigmoid() for nodes in reversed(clean)]
        scores = [nodes @ way for nodes, way in zip(clean + corrupted, crossed * 2, strict=True)]
        truth = (torch.arange(4 * len(x), device=x.device) < 2 * len(x)).float()
        return binary_cross_entropy_with_logits(torch.cat(scores) + self.bias, truth)

    def embed(self, x, adjacency):
        return sum(encoder(x, adjacency) for encoder in self.encoders)


class GraphBarlowTwins(nn.Module):
    def __init__(self, n_features, settings):
        super().__init__()
        self.settings = settings
        self.first = Convolution(n_features, 2 * settings.dim, bias=False)
        self.between = nn.Sequential(nn.BatchNorm1d(2 * settings.dim), nn.PReLU())
        self.second = Convolution(2 * settings.dim, settings.dim, bias=False)

    def loss(self, x, adjacency):
        edges = adjacency.to_sparse_coo().indices()
        return barlow_loss(*(self.embed(*self.augment(x, edges)) for _ in range(2)))

    def embed(self, x, adjacency):
        return self.second(self.between(self.first(x, adjacency)), adjacency)

    def augment(self, x, edges):
        draws = torch.rand(edges.shape[1], device=edges.device)
        keep = (draws >= self.settings.edge_drop) | (edges[0] == edges[1])
        return masked(x, self.settings.feature_mask), normalized(edges[:, keep], len(x))


METHODS = {"dgi": DGI, "mvgrl": MVGRL, "gbt": GraphBarlowTwins}


def fit_transform(settings, graph, features, device, callback):
    """Train the peer of the selfgraph estimator `settings`, and embed the graph."""
    x = torch.tensor(features, device=device)
    x = x.to_sparse_csr() if x.count_nonzero() < MAX_SPARSE_DENSITY * x.numel() else x
    looped = (graph.adjacency + sparse.eye_array(len(x))).sorted_indices()
    adjacency = normalized(torch.tensor(np.array(looped.nonzero()), device=device).long(), len(x))
    model = METHODS[settings.name](x.shape[1], settings).to(device)
    train(model, lambda: [(x, adjacency)], settings, callback)
    with torch.no_grad():
        return model.eval().embed(x, adjacency).cpu().numpy()
