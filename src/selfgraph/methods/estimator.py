"""The scikit-learn estimator that every method shares."""

import math
import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from selfgraph.collection import Collection
from selfgraph.errors import InputError, TrainingError
from selfgraph.features import FeatureSet, Scaling
from selfgraph.graph import Graph, Matrix
from selfgraph.io import as_data
from selfgraph.methods import settings
from selfgraph.methods.encoders import EncoderChoice
from selfgraph.methods.model_file import SavedModel
from selfgraph.methods.task import Task
from selfgraph.training import (
    Batch,
    Callback,
    Method,
    Plan,
    choose_device,
    choose_precision,
    infer,
    progress_bar,
    reuse_memory,
    train,
    training_batches,
)
from selfgraph.wording import counted

Vectors = NDArray[np.float32]

_USUAL_STEPS = 500  # With many batches an epoch, default training ends after about this many.


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Learns one vector per node of a graph, or per graph of a collection, without labels.

    Parameters
    ----------
    dim : int
        The width of the vectors.
    level : {"auto", "node", "graph"}
        What gets a vector. "auto" is graphs, if a collection is given or was fitted.
    encoder : {"gcn", "mean-pool", "dense-skip", "gat"} or torch.nn.Module
        A module is copied and called as `module(x, edge_index)`; its width replaces `dim`.
    layers : int or None
        The encoder's depth. None is the depth in the paper.
    epochs : int or None
        The most epochs to train for; with 0 the encoder stays untrained. None is 100 (G-BT: 50),
        or fewer if that would take over 500 steps.
    batch_size : int or None
        Graphs a step for a collection, where None is 64. For one graph, nodes a step, where None
        is all of them.
    learning_rate, weight_decay : float
        The optimiser's settings.
    features : "auto", or any of "given", "structure", "roles" and "degrees" joined by "+"
        The graph's own features, or ones derived from its edges. For one graph "auto" is "given"
        or, if there are none, "structure", which suits only graphs that share most nodes with the
        fitted one. For a collection it is "given+degrees".
    scaling : {"auto", "standard", "l2", "l1", "l1-clipped", "none"}
        How given numbers are scaled. "auto" is "l2" for sparse ones, and otherwise "standard".
    device : str
        "cpu", "cuda", "cuda:1" and so on. "auto" is the GPU if there is one.
    precision : {"auto", "bf16", "fp32"}
        The precision of training. Weights and inference are always float32.
    random_state : int, RandomState or None
        The seed. The global random state is left as it is.
    verbose : bool
        Whether to show a progress bar and a summary on stderr.

    Attributes
    ----------
    method_ : the trained PyTorch module
    features_ : the fitted map from a graph to its feature matrix
    task_ : the number of features, and the kind of data that was fitted
    losses_ : each epoch's loss
    """

    name: ClassVar[str]
    """What the command line and the model file call the method."""
    usual_epochs: ClassVar[int] = 100

    dim: settings.Size = 512
    level: Literal["auto", "node", "graph"] = "auto"
    encoder: EncoderChoice = "gcn"
    layers: settings.OptionalSize = None
    epochs: settings.OptionalCount = None
    batch_size: settings.OptionalSize = None
    learning_rate: settings.Positive = 1e-3
    weight_decay: settings.Amount = 0.0
    features: settings.FeatureChoice = "auto"
    scaling: Scaling = "auto"
    device: str = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    random_state: settings.Seed = None
    verbose: bool = False

    @abstractmethod
    def build(self, task: Task, generator: torch.Generator) -> Method:
        """The untrained method that these settings describe. It refuses those that conflict."""

    @abstractmethod
    def plan(self, epochs: int) -> Plan:
        """How these settings train it."""

    def check(self) -> None:
        """Refuse any setting that makes no sense by itself. `fit` does this first."""
        settings.check_settings(self)
        choose_device(self.device)

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Train on a graph or a collection. `y` is ignored; `callback(epoch, loss)` may stop it."""
        self._fit(as_data(X), callback)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Vectors:
        """Train on `X`, and return one row per node or per graph, in order."""
        return self._fit(as_data(X), callback)

    def transform(self, X: Any) -> Vectors:
        """One row per node or per graph of `X`, which need not be what was fitted."""
        check_is_fitted(self)
        self.check()
        data = as_data(X)
        features: Matrix = np.zeros((0, self.task_.n_features), np.float32)
        if Collection.around(data).nodes.n_nodes:  # Empty graphs need no columns.
            features = self.features_.transform(data)
            self._describe(self.features_, data)
        vectors = self._infer(self.method_, self.task_, data, features, calibrate=False)
        if not np.isfinite(vectors).all():
            raise InputError("These features are too large for the model: check their units.")
        return vectors

    def embeds_graphs(self, data: Graph | Collection, task: Task | None = None) -> bool:
        """Whether the vectors of `data` are its graphs', rather than its nodes'."""
        if self.level != "auto":
            return self.level == "graph"
        return isinstance(data, Collection) or (task or self.task_).collection

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which `selfgraph.load` opens."""
        check_is_fitted(self)
        self.check()
        weights = {name: value.cpu().numpy() for name, value in self.method_.state_dict().items()}
        saved = self._fitted_settings | {"level": self.level}
        SavedModel(self.name, saved, weights, self.features_, self.task_, self.losses_).write(path)

    @classmethod
    def restore(cls, saved: SavedModel) -> Self:
        """The fitted estimator that `saved` describes."""
        self = cls(**saved.settings)
        self.check()
        method = self.build(saved.task, torch.Generator())
        method.load_state_dict({name: torch.tensor(value) for name, value in saved.weights.items()})
        self._keep(method, saved.features, saved.task, saved.losses)
        return self

    @property
    def _n_features_out(self) -> int:
        return self.method_.width

    def _fit(self, data: Graph | Collection, callback: Callback | None) -> Vectors:
        self.check()
        graphs = Collection.around(data)
        if not graphs.nodes.n_nodes:
            raise InputError("There is nothing to fit: the data has no nodes.")
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=3).tolist()
        feature_set = FeatureSet.fit(data, self.features, self.scaling, seeds[0])
        features = feature_set.transform(data)
        task = Task.of(data, features.shape[1])
        # Weights are drawn on the CPU, so that a seed starts from the same ones on every device.
        method = self.build(task, torch.Generator().manual_seed(seeds[1]))
        self._describe(feature_set, data)
        losses = self._train(method, task, graphs, features, seeds[2], callback)
        vectors = self._infer(method, task, data, features, calibrate=True)
        if not np.isfinite(vectors).all():
            raise TrainingError(
                "Training diverged: the vectors are not finite, "
                f"so try a learning_rate below {self.learning_rate:g}."
            )
        self._keep(method, feature_set, task, losses)
        return vectors

    def _train(
        self,
        method: Method,
        task: Task,
        graphs: Collection,
        features: Matrix,
        seed: int,
        callback: Callback | None,
    ) -> list[float]:
        start, title, device = time.perf_counter(), type(self).__name__, choose_device(self.device)
        dtype, generator = choose_precision(self.precision, device), torch.Generator(device)
        batches = training_batches(
            method.to(device),
            Batch.whole(graphs, features, dtype, device),
            self.batch_size,
            generator.manual_seed(seed),
            of_graphs=task.collection,
        )
        if not batches:
            return []
        usual = min(self.usual_epochs, math.ceil(_USUAL_STEPS / len(batches)))
        plan = self.plan(usual if self.epochs is None else self.epochs)
        with reuse_memory() as tidy, progress_bar(title, plan.epochs, visible=self.verbose) as show:
            losses = train(
                method, batches, plan, generator, [tidy, show, *filter(None, [callback])]
            )
        self._say(
            f"Trained {title} for {counted(len(losses), 'epoch')} "
            f"in {time.perf_counter() - start:.1f} s ({device}, {str(dtype).split('.')[-1]})."
        )
        return losses

    def _infer(
        self,
        method: Method,
        task: Task,
        data: Graph | Collection,
        features: Matrix,
        calibrate: bool,
    ) -> Vectors:
        device, of_graphs = choose_device(self.device), self.embeds_graphs(data, task)
        whole = Batch.whole(Collection.around(data), features, torch.float32, device)
        return infer(method.to(device), whole, of_graphs=of_graphs, calibrate=calibrate).numpy()

    def _keep(self, method: Method, features: FeatureSet, task: Task, losses: list[float]) -> None:
        self.method_, self.features_, self.task_, self.losses_ = method, features, task, losses
        # Copied now, as a later `set_params` must not make the file disagree with its weights.
        self._fitted_settings = self.get_params(deep=False)
        del self._fitted_settings["device"], self._fitted_settings["verbose"]

    def _describe(self, features: FeatureSet, data: Graph | Collection) -> None:
        if self.verbose:  # Counting gaps and known ids is another pass over the data.
            self._say(features.describe(data))

    def _say(self, message: str) -> None:
        if self.verbose:
            print(message, file=sys.stderr)
