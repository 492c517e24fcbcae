"""MVGRL's settings."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import torch

from selfgraph import nn
from selfgraph.methods import settings
from selfgraph.methods.encoder_estimator import EncoderEstimator
from selfgraph.methods.mvgrl.method import Head, Mode, MVGRLMethod, Readout
from selfgraph.methods.mvgrl.views import DIFFUSIONS, NAMES, SETTINGS, View
from selfgraph.methods.settings import Rule, number, optional, several
from selfgraph.methods.task import Task
from selfgraph.sparse.diffusion import TOLERANCE
from selfgraph.training import Method, Plan
from selfgraph.wording import listed

_MAX_CLUSTERS = 32
_VIEWS = several(f"two or three of {listed(NAMES, len(NAMES))}", NAMES.__contains__, 2, 3)
_WEIGHTS: Rule = optional(several("a list of numbers", number("", -1e9, 1e9).allows, 1))


@dataclass(kw_only=True, eq=False, repr=False)
class MVGRL(EncoderEstimator):
    """MVGRL. Its GCNs have one layer for one graph, and two for a collection.

    On one graph, a `batch_size` cuts each view down to that many random nodes. Takes the
    parameters of `EncoderEstimator`, and:

    Parameters
    ----------
    views : two or three names
        "adjacency"; the diffusions "ppr", "heat" and "custom"; "distance"; and the random views
        "masked" and "noisy" (features) and "added" and "removed" (edges).
    alpha : float
        PageRank's restart probability.
    heat_time : float
        The heat kernel's time.
    diffusion_weights : numbers or None
        θ₀, θ₁, … of the "custom" view Σ θₖÂᵏ.
    tolerance : float
        The most by which "ppr" and "heat" may differ from the exact operator.
    threshold : float
        If above 0, a diffusion's entries under it are zeroed, its columns are scaled to [0, 1],
        and it is stored. That takes time quadratic in the number of nodes.
    hops : int
        In the "distance" view, pairs further apart than this share one weight.
    view_rate : float
        The share of columns or edges that a random view changes, or its noise's relative size.
    objective : {"jsd", "nce", "nt-xent", "dv"}
        The estimator of mutual information. `temperature` is NT-Xent's.
    mode : {"local-global", "global-global", "hybrid", "multi-scale", "ensemble"}
        What is contrasted with what.
    head : {"auto", "none", "mlp", "residual"}
        The projection heads. "auto" is "none" for one graph and "residual" for a collection.
    readout : {"auto", "sum", "mean", "diffpool"}
        From nodes to their graph. "auto" is "mean" without heads, and "sum" with them.
    batch_norm : bool
    dropout : float
        Regularisation of each GCN layer's output.
    patience : int or None
        Stop after this many epochs without a new lowest loss, and keep the best weights.
    """

    name: ClassVar[str] = "mvgrl"

    views: Annotated[tuple[str, ...], _VIEWS] = ("adjacency", "ppr")
    alpha: Annotated[float, number("a number from 0.005 to below 1", 0.005, 1)] = 0.2
    heat_time: Annotated[float, number("a number from 0.001 to below 1000", 1e-3, 1e3)] = 5.0
    diffusion_weights: Annotated[tuple[float, ...] | None, _WEIGHTS] = None
    tolerance: Annotated[float, number("a number from 1e-10 to below 1", 1e-10, 1)] = TOLERANCE
    threshold: settings.Rate = 0.0
    hops: settings.Size = 3
    view_rate: settings.Rate = 0.2
    objective: nn.Objective = "jsd"
    temperature: settings.Positive = 0.5
    mode: Mode = "local-global"
    head: Literal["auto", Head] = "auto"
    readout: Literal["auto", Readout] = "auto"
    batch_norm: bool = False
    dropout: settings.Rate = 0.0
    patience: settings.OptionalSize = 20

    def gcn(self, task: Task, generator: torch.Generator) -> nn.Encoder:
        return nn.gcn(
            [task.n_features] + [self.dim] * (self.layers or (2 if task.collection else 1)),
            generator,
            batch_norm=self.batch_norm,
            dropout=self.dropout,
            mirrored=not task.collection,
        )

    def build(self, task: Task, generator: torch.Generator) -> Method:
        self._refuse_conflicts(task)
        shared = {name: getattr(self, name) for name in SETTINGS}
        head = self.head if self.head != "auto" else "residual" if task.collection else "none"
        readout = self.readout if self.readout != "auto" else "mean" if head == "none" else "sum"
        return MVGRLMethod(
            [View(name, **shared) for name in self.views],
            [self.make_encoder(task, generator) for _ in self.views],
            generator,
            head=head,
            readout=readout,
            clusters=min(math.ceil(task.largest / 4), _MAX_CLUSTERS),
            mode=self.mode,
            objective=self.objective,
            temperature=self.temperature,
            sub_samples=self.samples(task) and self.batch_size is not None,
        )

    def plan(self, epochs: int) -> Plan:
        return Plan(epochs, self.learning_rate, self.weight_decay, patience=self.patience)

    def _refuse_conflicts(self, task: Task) -> None:
        settings.refuse(
            {
                f"`{name}=` applies only to a view among {listed(views)}": (
                    getattr(self, name) != getattr(MVGRL, name) and not set(views) & set(self.views)
                )
                for name, views in SETTINGS.items()
            }
        )
        diffused = any(view in DIFFUSIONS for view in self.views)
        needs_edges = self.encoder == "gat" or not isinstance(self.encoder, str)
        settings.refuse(
            {
                f"`mode={self.mode!r}` needs a collection, and a `batch_size=` of 2 or more": (
                    self.mode in ("global-global", "hybrid")
                    and not task.has_other_graphs(self.batch_size)
                ),
                "the view 'custom' needs `diffusion_weights=`": (
                    "custom" in self.views and self.diffusion_weights is None
                ),
                "`temperature=` applies only to `objective='nt-xent'`": (
                    self.temperature != MVGRL.temperature and self.objective != "nt-xent"
                ),
                "`batch_norm=` and `dropout=` apply only to `encoder='gcn'`": (
                    self.encoder != "gcn" and (self.batch_norm or self.dropout > 0)
                ),
                "this encoder needs edges, which the view 'distance' does not have": (
                    needs_edges and "distance" in self.views
                ),
                "this encoder needs edges, so a diffusion needs a `threshold=`, such as 0.01": (
                    needs_edges and diffused and not self.threshold
                ),
            }
        )
