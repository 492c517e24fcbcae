"""Encoders: from features and a view of the graph to one vector per node."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from selfgraph.nn.layers import Convolution, DenseSkip, GraphAttention, Layer, MeanPool
from selfgraph.nn.parts import dropout
from selfgraph.sparse import (
    Adjacency,
    HiddenFeatures,
    LayerInput,
    NodeFeatures,
    Normalization,
    Operator,
)

_HEAD_WIDTH = 256


class Encoder(nn.Module, ABC):
    """The base of all encoders. A generator is passed only in training, for dropout."""

    depth: int
    """How many hops it reads, or 0 if that is not known."""
    widths: list[int]
    """The width of each of its `outputs`."""
    view: Normalization
    """The normalisation of the adjacency that it expects."""
    propagates_once = False
    """Whether it reads the graph only through MX, which can then be precomputed."""

    @abstractmethod
    def outputs(
        self, features: NodeFeatures, view: Operator, generator: torch.Generator | None = None
    ) -> Iterator[Tensor]:
        """Each layer's vectors."""

    def forward(
        self, features: NodeFeatures, view: Operator, generator: torch.Generator | None = None
    ) -> Tensor:
        return deque(self.outputs(features, view, generator), maxlen=1)[0]


class Stack(Encoder):
    """An encoder that applies its layers in turn."""

    def __init__(
        self,
        layers: Iterable[Layer],
        widths: Sequence[int],
        view: Normalization,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.depth, self.widths, self.view, self.dropout = len(widths), list(widths), view, dropout
        self.propagates_once = [type(layer) for layer in self.layers] == [Convolution]

    def outputs(
        self, features: NodeFeatures, view: Operator, generator: torch.Generator | None = None
    ) -> Iterator[Tensor]:
        rows: LayerInput = features
        for index, layer in enumerate(self.layers):
            hidden = layer(rows, view.for_layer(index))
            hidden = hidden if generator is None else dropout(hidden, self.dropout, generator)
            rows = HiddenFeatures(hidden)
            yield hidden


def gcn(
    widths: Sequence[int],
    generator: torch.Generator | None = None,
    *,
    batch_norm: bool = False,
    linear_output: bool = False,
    dropout: float = 0.0,
    mirrored: bool = False,
) -> Stack:
    """Layers PReLU(ÂHW + b). `widths` is the number of features, then each layer's width.

    If `mirrored` and the first layer is at least twice as wide as the features, its units start
    in opposite pairs. As PReLU(z) − PReLU(−z) is linear, a linear model can recover the features.
    """
    layers = [
        Convolution(
            *shape, generator, batch_norm=batch_norm, linear=linear_output and index == len(widths)
        )
        for index, shape in enumerate(pairwise(widths), start=2)
    ]
    if mirrored and (half := widths[1] // 2) >= widths[0]:
        weight = layers[0].weight.data
        weight[:, half : 2 * half] = -weight[:, :half]
    return Stack(layers, widths[1:], Adjacency.normalized, dropout)


def mean_pool(
    n_features: int, dim: int, depth: int = 3, generator: torch.Generator | None = None
) -> Stack:
    """DGI's encoder for large graphs."""
    shapes = pairwise([n_features] + [dim] * depth)
    return Stack([MeanPool(*shape, generator) for shape in shapes], [dim] * depth, Adjacency.mean)


def dense_skip(
    n_features: int, dim: int, depth: int = 3, generator: torch.Generator | None = None
) -> Stack:
    """DGI's encoder for many graphs."""
    layers = [
        DenseSkip(*shape, generator, first=index == 0, last=index == depth - 1)
        for index, shape in enumerate(pairwise([n_features] + [dim] * depth))
    ]
    return Stack(layers, [dim] * depth, Adjacency.mean)


def gat(
    n_features: int, dim: int, depth: int = 3, generator: torch.Generator | None = None
) -> Stack:
    """G-BT's attention encoder: layers of four heads, then one that averages six."""
    inputs = [n_features] + [4 * _HEAD_WIDTH] * (depth - 1)
    layers = [GraphAttention(size, 4, _HEAD_WIDTH, generator, last=False) for size in inputs[:-1]]
    layers.append(GraphAttention(inputs[-1], 6, dim, generator, last=True))
    return Stack(layers, [*inputs[1:], dim], Adjacency.unnormalized)
