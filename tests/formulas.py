"""The papers' formulas, written the slow and obvious way: dense, in float64, sharing no code."""

import torch


def with_loops(graph):
    """A + I with row i holding the edges into i. A loop weighs its node's mean edge weight."""
    incoming = torch.tensor(graph.adjacency.toarray()).T.clone()
    loops = []
    for node in range(len(incoming)):
        touching = torch.cat([incoming[node], incoming[:, node]])
        loops.append(touching[touching > 0].mean() if touching.any() else touching.new_ones(()))
    return incoming + torch.stack(loops).diag()


def normalized(weights):
    return weights / (weights.sum(1, keepdim=True) * weights.sum(0, keepdim=True)).sqrt()


def ppr(weights, alpha):
    return alpha * torch.linalg.inv(torch.eye(len(weights)) - (1 - alpha) * normalized(weights))


def heat(weights, time):
    return torch.linalg.matrix_exp(time * (weights / weights.sum(0) - torch.eye(len(weights))))


def prelu(values, slope):
    return torch.where(values > 0, values, slope * values)


def softplus(values):
    return torch.log(1 + values.exp())


def standardized(columns, epsilon=0.0):
    centred = columns - columns.mean(0)
    return centred / (centred.square().mean(0) + epsilon).sqrt()


def gcn_layer(view, features, weights, prefix, layer=0):
    """PReLU(MXW + b)"""
    hidden = view @ features @ weights[f"{prefix}weights.{layer}"]
    hidden = hidden + weights[f"{prefix}activations.{layer}.0.bias"]
    return prelu(hidden, weights[f"{prefix}activations.{layer}.1.slope"])


def gcn2(view, features, weights, prefix):
    """GCN, batch norm, PReLU, GCN."""
    hidden = standardized(view @ features @ weights[f"{prefix}weights.0"], epsilon=1e-5)
    scale, shift = (weights[f"{prefix}activations.0.0.{name}"] for name in ("weight", "bias"))
    hidden = prelu(hidden * scale + shift, weights[f"{prefix}activations.0.1.slope"])
    return view @ hidden @ weights[f"{prefix}weights.1"]


def infomax(clean, corrupted, summarized, weights):
    summary = torch.sigmoid(summarized.mean(0))
    bilinear, bias = weights["discriminator.weight"], weights["discriminator.bias"]
    true = [softplus(-(node @ bilinear @ summary + bias)) for node in clean]
    false = [softplus(node @ bilinear @ summary + bias) for node in corrupted]
    return sum(true + false) / (len(true) + len(false))


def barlow(first, second, redundancy):
    correlation = standardized(first).T @ standardized(second) / len(first)
    width = len(correlation)
    return sum(
        (1 - correlation[i, j]) ** 2 if i == j else redundancy * correlation[i, j] ** 2
        for i in range(width)
        for j in range(width)
    )


def assert_same(ours, formula, inputs, tolerance=1e-8):
    """Two results agree in value, and in their gradient with respect to each input."""
    inputs = list(inputs)
    close = dict(atol=tolerance, rtol=tolerance, check_device=False)
    torch.testing.assert_close(ours, formula, **close)
    seed = torch.randn(ours.shape, dtype=ours.dtype, generator=torch.Generator().manual_seed(0))
    found, expected = (
        torch.autograd.grad(result, inputs, seed.to(result.device), retain_graph=True)
        for result in (ours, formula)
    )
    torch.testing.assert_close(found, expected, **close)
