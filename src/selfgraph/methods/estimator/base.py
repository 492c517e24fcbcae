"""What an estimator is made from: its settings, and the steps that each method supplies."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import fspath
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import InputTags, Tags

from selfgraph.errors import InputError
from selfgraph.features import FeatureSet, Scaling
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.graph import Graph
from selfgraph.memory import (
    budget_of,
    check_budget,
    return_freed_memory,
)
from selfgraph.methods import settings
from selfgraph.methods.task import Task
from selfgraph.parallel import Context, current_group
from selfgraph.sparse import BlockStore, baseline_memory
from selfgraph.training import (
    EncodedGraph,
    Plan,
    Trainer,
    choose_device,
)
from selfgraph.training.hardware import device_budget
from selfgraph.training.progress import progress_bar

Vectors = NDArray[np.float32]

_UNSAVED_SETTINGS = ("device", "memory", "verbose")  # They do not change the result.


class GraphEstimator(BaseEstimator):
    """A scikit-learn estimator whose `X` is a graph. A matrix must be a sparse adjacency."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Not `pairwise`: cross-validation would then refuse a list of graphs, and would give
        # `transform` the edges from test nodes to training nodes, which are not a graph.
        tags.input_tags = InputTags(two_d_array=False, sparse=True, positive_only=True)
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class EstimatorBase[Networks: torch.nn.Module](GraphEstimator, ABC):
    """`Estimator` describes the settings."""

    name: ClassVar[str]
    """What the command line and the model file call the method."""
    usual_epochs: ClassVar[int] = 100
    fixed_settings: ClassVar[tuple[str, ...]] = ("dim", "level", "features", "scaling")
    """Those that shape the networks, so that a refit cannot change them."""

    dim: settings.Size = 512
    level: Literal["auto", "node", "graph"] = "auto"
    epochs: settings.OptionalCount = None
    learning_rate: settings.Positive = 1e-3
    features: settings.FeatureChoice = "auto"
    scaling: Scaling = "auto"
    text_model: settings.TextModel = None
    memory: settings.Memory = None
    device: str = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    random_state: settings.Seed = None
    verbose: bool = False

    @abstractmethod
    def build(self, task: Task, generator: torch.Generator) -> Networks:
        """The untrained networks that these settings describe. It refuses those that conflict."""

    @abstractmethod
    def plan(self, epochs: int) -> Plan:
        """How these settings train them."""

    @abstractmethod
    def fit_embed(
        self,
        method: Networks,
        features: FeatureSet,
        encoded: EncodedGraph,
        task: Task,
        trainer: Trainer,
    ) -> Vectors:
        """Fit the networks to the data, and return its vectors."""

    @abstractmethod
    def embed(self, method: Networks, features: FeatureSet, encoded: EncodedGraph) -> Vectors:
        """The data's vectors from fitted networks."""

    def fit_features(self, graph: Graph, store: BlockStore) -> FeatureSet:
        return FeatureSet.fit(graph, self.features, self.scaling, store)

    def refit_features(
        self, features: FeatureSet, graph: Graph, store: BlockStore, task: Task
    ) -> FeatureSet:
        return features.refit(graph, store)

    def inspect(self, features: FeatureSet, encoded: EncodedGraph) -> tuple[FeatureSet, Task]:
        """What `build` has to know of the data, and the features with any that this adds.

        Every rank must get the same result.
        """
        return features, Task.of(encoded.graph, encoded.features.shape[1])

    def findings(self, task: Task) -> list[str]:
        """Sentences for the summary: what `inspect` found."""
        return []

    def check(self) -> None:
        """Refuse any setting that makes no sense by itself. `fit` does this first."""
        settings.check_settings(self)
        choose_device(self.device)

    def _store(self, graph: Graph) -> BlockStore:
        """The store for this call's matrices, with the context in which the call runs."""
        self.check()
        group = current_group()
        budget = min(group.all_gather_object(budget_of(self.memory)))
        return_freed_memory()
        check_budget(baseline_memory(graph, streamed=True), budget)
        device = choose_device(self.device)
        # The ranks must cut their matrices alike.
        kinds, free = zip(
            *group.all_gather_object((device.type, device_budget(device))), strict=True
        )
        if len(set(kinds)) > 1:
            raise InputError("Only some of the ranks have a GPU: pass `device='cpu'` to all.")
        return BlockStore(graph.n_nodes, Context(device, budget, group, min(free)))

    def _text_encoder(self, store: BlockStore) -> TextEncoder | None:
        if self.text_model is None:
            return None
        progress = partial(progress_bar, "Encoding text", visible=self.verbose)
        return TextEncoder(fspath(self.text_model), store, progress)

    def _saved_settings(self) -> dict[str, Any]:
        saved = {k: v for k, v in self.get_params(deep=False).items() if k not in _UNSAVED_SETTINGS}
        return saved | {"text_model": self.text_model and fspath(self.text_model)}

    def _describe(self, features: FeatureSet, graph: Graph, more: Sequence[str] = ()) -> None:
        if self.verbose:  # Counting gaps and known ids is another pass over the data.
            self._say("\n".join([features.describe(graph), *more]))

    def _say(self, message: str) -> None:
        print(message, file=sys.stderr)
