"""The same three recipes on PyTorch Geometric, set up as its documentation advises for speed.

The adjacency is CSR, its normalisation is cached wherever the edges stay the same, and the
diffusion is APPNP, so no dense n×n matrix is built.
"""

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.nn import APPNP, DeepGraphInfomax, GCNConv
from torch_geometric.utils import mask_feature

APPNP_STEPS = 10


def to_csr(adjacency):
    parts = (adjacency.indptr, adjacency.indices)
    values = torch.tensor(adjacency.data, dtype=torch.float32)
    return torch.sparse_csr_tensor(
        *(torch.tensor(p).long() for p in parts), values, adjacency.shape
    )


def barlow_loss(*views):
    first, second = ((z - z.mean(0)) / (z.std(0) + 1e-15) for z in views)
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
        self.convolution = GCNConv(n_features, dim, cached=True)
        self.activation = nn.PReLU()

    def forward(self, x, adjacency):
        return self.activation(self.convolution(x, adjacency))


class DiffusionEncoder(nn.Module):
    def __init__(self, n_features, dim, alpha):
        super().__init__()
        self.linear = nn.Linear(n_features, dim, bias=False)
        self.diffusion = APPNP(APPNP_STEPS, alpha, cached=True)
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
            corruption=lambda x, adjacency: (x[torch.randperm(len(x))], adjacency),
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
        shuffled = x[torch.randperm(len(x))]
        clean = [encoder(x, adjacency) for encoder in self.encoders]
        corrupted = [encoder(shuffled, adjacency) for encoder in self.encoders]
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
        options = dict(cached=settings.edge_drop == 0, bias=False)
        self.first = GCNConv(n_features, 2 * settings.dim, **options)
        self.between = nn.Sequential(nn.BatchNorm1d(2 * settings.dim), nn.PReLU())
        self.second = GCNConv(2 * settings.dim, settings.dim, **options)

    def loss(self, x, adjacency):
        return barlow_loss(*(self.embed(*self.augment(x, adjacency)) for _ in range(2)))

    def embed(self, x, adjacency):
        return self.second(self.between(self.first(x, adjacency)), adjacency)

    def augment(self, x, adjacency):
        x, _ = mask_feature(x, self.settings.feature_mask)
        if self.settings.edge_drop:
            keep = torch.rand_like(adjacency.values()) >= self.settings.edge_drop
            offsets = nn.functional.pad(keep.cumsum(0), (1, 0))[adjacency.crow_indices()]
            columns, values = adjacency.col_indices()[keep], adjacency.values()[keep]
            adjacency = torch.sparse_csr_tensor(offsets, columns, values, adjacency.shape)
        return x, adjacency


METHODS = {"dgi": DGI, "mvgrl": MVGRL, "gbt": GraphBarlowTwins}


def fit_transform(settings, graph, features, device, callback):
    """Train the peer of the selfgraph estimator `settings`, and embed the graph."""
    x = torch.tensor(features, device=device)
    adjacency = to_csr(graph.adjacency).to(device)
    model = METHODS[settings.name](x.shape[1], settings).to(device)
    train(model, lambda: [(x, adjacency)], settings, callback)
    with torch.no_grad():
        return model.eval().embed(x, adjacency).cpu().numpy()
