"""Any PyTorch module, a PyG one included, as an encoder."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from selfgraph.errors import InputError
from selfgraph.graph import Graph
from selfgraph.nn.encoders import Encoder
from selfgraph.sparse import Adjacency, NodeFeatures, Operator, SparseMatrix, at_least_float32


class Foreign(Encoder):
    """Trains a copy of `module`, which is called as `module(x)` or `module(x, edge_index)`.

    `x` is a dense float32 matrix. `edge_index` holds sources over targets, without self-loops. A
    module that has an `edge_weight` argument gets that too. `depth` defaults to its `num_layers`.
    """

    def __init__(
        self, module: nn.Module, n_features: int, depth: int | None, generator: torch.Generator
    ) -> None:
        super().__init__()
        if not list(module.parameters()):
            raise InputError("The encoder has no parameters to train.")
        self.module, self.view = copy.deepcopy(module).cpu().float(), Adjacency.relative
        self.arguments = list(inspect.signature(module.forward).parameters)
        # PyG's layers that normalise by degree may cache the first graph they see, and they need
        # the edges of one more hop to know their neighbours' degrees.
        by_degree: list[Any] = [part for part in self.module.modules() if hasattr(part, "cached")]
        for part in by_degree:
            part.cached = False
        depth = depth or getattr(module, "num_layers", None)
        self.depth = depth + bool(by_degree) if depth else 0
        # A trial call finds the width, and initialises lazy layers before the optimiser is made.
        pair = self.view(Adjacency.from_graph(Graph(np.ones((2, 2)))))
        try:
            with torch.no_grad():
                trial = self.eval()(
                    NodeFeatures.from_matrix(np.ones((2, n_features))), pair, generator
                )
            self.widths = [trial.shape[1]]
        except (RuntimeError, TypeError, AttributeError, IndexError) as error:
            raise InputError(
                f"The encoder must turn (x, edge_index), with {n_features:,} features a node, "
                f"into a matrix, but: {error}"
            ) from error

    def outputs(
        self, features: NodeFeatures, view: Operator, generator: torch.Generator | None = None
    ) -> Iterator[Tensor]:
        assert isinstance(view, SparseMatrix), "a foreign encoder needs a view that has edges"
        edges = view.select_entries(~view.pattern.diagonal & (view.values > 0))
        index = torch.stack([edges.pattern.columns, edges.pattern.rows]).long()
        inputs = [at_least_float32(features.to_dense()), index][: len(self.arguments)]
        weights = (
            {"edge_weight": at_least_float32(edges.values)}
            if "edge_weight" in self.arguments
            else {}
        )
        with _seeded(generator):
            vectors: Tensor = self.module(*inputs, **weights)
        yield vectors[: view.pattern.layer_rows[-1]] if view.pattern.layer_rows else vectors


@contextmanager
def _seeded(generator: torch.Generator | None) -> Iterator[None]:
    """Seed torch's global generator, which a user's layers draw from, and restore it afterwards."""
    if generator is None:
        yield
        return
    device = generator.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        seed = int(torch.randint(2**31, (), generator=generator, device=device))
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield
