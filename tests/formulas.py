"""The papers' formulas, written the slow and obvious way: dense, in float64, sharing no code."""

import torch
from scipy.sparse.csgraph import shortest_path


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


def mean(weights):
    return weights / weights.sum(1, keepdim=True)


def distance(weights, owners, hops):
    steps = torch.tensor(shortest_path(weights.contiguous().numpy(), unweighted=True))
    logits = torch.where((steps > 0) & (steps <= hops), 1 / steps, 0)
    return logits.masked_fill(owners[:, None] != owners, -torch.inf).softmax(1)


def gcn(encoder, view, hidden, batch_norm=False, linear_output=False):
    """Each layer's PReLU(MHW + b), with the weights of `encoder`."""
    outputs = []
    for layer in encoder.layers:
        hidden = view @ hidden @ layer.weight
        if not (linear_output and layer is encoder.layers[-1]):
            shift, activation = layer.finish
            hidden = standardized(hidden, 1e-5) * shift.weight if batch_norm else hidden
            hidden = prelu(hidden + shift.bias, activation.slope)
        outputs.append(hidden)
    return outputs


def mean_pool(encoder, weights, hidden):
    for layer in encoder.layers:
        joined = torch.cat([hidden @ layer.own, mean(weights) @ hidden @ layer.weight], 1)
        hidden = prelu(joined, layer.finish.slope)
    return hidden


def dense_skip(encoder, weights, features):
    def pool(layer, rows):
        return prelu(mean(weights) @ rows @ layer.weight, layer.activation.slope)

    one, two, three = encoder.layers
    first = pool(one, features)
    second = pool(two, first + features @ one.skip)
    return pool(three, second + first + features @ one.skip)


def gat(encoder, weights, hidden):
    for layer in encoder.layers:
        heads = []
        for weight, source, target in zip(
            layer.weights, layer.to_source, layer.to_target, strict=True
        ):
            values = hidden @ weight
            shares = weights * prelu((values @ target)[:, None] + values @ source, 0.2).exp()
            heads.append(mean(shares) @ values)
        skip = hidden @ layer.skip + layer.finish[0].bias
        if layer is encoder.layers[-1]:
            return sum(heads) / len(heads) + skip
        hidden = torch.cat(heads, 1) + skip
        hidden = torch.where(hidden > 0, hidden, hidden.exp() - 1)
    raise AssertionError


def linear(layer, rows):
    return rows @ layer.weight + layer.shift.bias


def head(module, rows):
    if hasattr(module, "shortcut"):
        return head(module.stages, rows) + linear(module.shortcut, rows)
    for stage, activation in module.children():
        rows = prelu(linear(stage, rows), activation.slope)
    return rows


def diffpool(module, view, nodes, averaged):
    """One graph's clusters."""
    shares = (view @ nodes @ module.assign.weight).softmax(1)
    features = shares.T @ nodes / (shares.sum(0)[:, None] if averaged else 1)
    mixed = mean(shares.T @ view @ shares) @ features
    return prelu(linear(module.linear, mixed), module.activation.slope)


def estimate(objective, anchors):
    """`anchors` holds each anchor's positive scores and its negative scores."""
    positives, negatives = (torch.cat(side) for side in zip(*anchors, strict=True))
    if objective == "jsd":
        return softplus(-positives).mean() + softplus(negatives).mean()
    if objective == "dv":
        return -positives.mean() + negatives.exp().mean().log()
    terms = [-p + (p.exp() + others.exp().sum()).log() for own, others in anchors for p in own]
    return sum(terms) / len(terms)


def infomax(clean, corrupted, summarized, discriminator):
    summary = torch.sigmoid(summarized.mean(0))
    bilinear, bias = discriminator.weight, discriminator.bias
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
        torch.autograd.grad(
            result, inputs, seed.to(result.device), retain_graph=True, materialize_grads=True
        )
        for result in (ours, formula)
    )
    torch.testing.assert_close(found, expected, **close)
