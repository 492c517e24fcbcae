"""The scikit-learn estimator that every method shares."""

import sys
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from selfgraph.errors import InputError, TrainingError
from selfgraph.features import FeatureMap, GivenFeatures, Roles, Scaling, Structure
from selfgraph.graph import Graph, Matrix
from selfgraph.io import as_graph
from selfgraph.methods.model_file import SavedModel
from selfgraph.methods.settings import Amount, Count, Positive, Rule, Size, check_settings
from selfgraph.nn import calibrate_batch_norm
from selfgraph.training import (
    Callback,
    Method,
    Plan,
    choose_device,
    choose_precision,
    progress_bar,
    reuse_memory,
    train,
)
from selfgraph.wording import counted

_SEED = Rule(
    "a whole number of 0 or more, a NumPy RandomState, or None",
    lambda value: (
        isinstance(value, np.random.RandomState | None)
        or (isinstance(value, Integral) and int(value) >= 0)
    ),
)


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    """Learns one vector per node, without labels.

    Parameters
    ----------
    dim : int
        The width of the vectors.
    epochs : int
        The most epochs to train for. With 0 the encoder stays untrained.
    learning_rate, weight_decay : float
        The optimiser's settings.
    features : {"auto", "given", "structure", "roles"}
        The graph's own features, or ones derived from its edges. "auto" takes the graph's own if
        it has any, and otherwise "structure", which suits only graphs that share most nodes with
        the fitted one. "roles" suit any graph.
    scaling : {"auto", "standard", "l2", "l1", "l1-clipped", "none"}
        How the graph's own features are scaled. "auto" is "l2" for sparse ones, else "standard".
    device : str
        "cpu", "cuda", "cuda:1" and so on. "auto" is the GPU if there is one.
    precision : {"auto", "bf16", "fp32"}
        The precision of training. Weights and inference are always float32.
    random_state : int, RandomState or None
        The seed. The global random state is never used.
    verbose : bool
        Whether to show a progress bar and a summary on stderr.

    Attributes
    ----------
    method_ : the trained PyTorch module
    feature_map_ : the fitted map from a graph to its feature matrix
    n_features_ : the width of that matrix
    directed_ : whether the fitted graph was directed
    losses_ : each epoch's loss
    """

    name: ClassVar[str]
    """What the command line and the model file call the method."""

    dim: Size = 512
    epochs: Count = 100
    learning_rate: Positive = 1e-3
    weight_decay: Amount = 0.0
    features: Literal["auto", "given", "structure", "roles"] = "auto"
    scaling: Scaling = "auto"
    device: str = "auto"
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    random_state: Annotated[int | np.random.RandomState | None, _SEED] = None
    verbose: bool = False

    @abstractmethod
    def build(self, n_features: int, generator: torch.Generator) -> Method:
        """The untrained method that these settings describe."""

    @abstractmethod
    def plan(self) -> Plan:
        """How these settings train it."""

    def check(self) -> None:
        """Refuse settings that make no sense. `fit` does this first."""
        check_settings(self)
        choose_device(self.device)

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Train on the graph `X`; `y` is ignored. `callback(epoch, loss)` returns true to stop."""
        self._fit(as_graph(X), callback)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, *, callback: Callback | None = None
    ) -> NDArray[np.float32]:
        """Train on the graph `X`, and return one row per entry of `X.ids`."""
        return self._fit(as_graph(X), callback)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """One row per entry of `X.ids`. The graph need not be the fitted one."""
        check_is_fitted(self)
        graph = as_graph(X)
        features = self.feature_map_.transform(graph)
        self._say(self.feature_map_.describe(graph))
        vectors = self._embed(self.method_, graph, features)
        if not np.isfinite(vectors).all():
            raise InputError(
                "This graph's features are too large for the model: check their units."
            )
        return vectors

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which `selfgraph.load` opens."""
        check_is_fitted(self)
        settings = self.get_params()
        del settings["device"], settings["verbose"]  # They belong to a run, not to a model.
        if isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = None
        weights = {name: value.cpu().numpy() for name, value in self.method_.state_dict().items()}
        SavedModel(
            self.name,
            settings,
            weights,
            self.feature_map_,
            self.n_features_,
            self.directed_,
            self.losses_,
        ).write(path)

    @classmethod
    def restore(cls, saved: SavedModel) -> Self:
        """The fitted estimator that `saved` describes."""
        self = cls(**saved.settings)
        self.check()
        self.method_ = self.build(saved.n_features, torch.Generator())
        self.method_.load_state_dict({k: torch.tensor(v) for k, v in saved.weights.items()})
        self.feature_map_, self.n_features_ = saved.feature_map, saved.n_features
        self.directed_, self.losses_ = saved.directed, saved.losses
        return self

    @property
    def _n_features_out(self) -> int:
        return self.dim

    def _fit(self, graph: Graph, callback: Callback | None) -> NDArray[np.float32]:
        self.check()
        device = choose_device(self.device)
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=3).tolist()
        feature_map = self._fit_features(graph, seeds[0])
        features = feature_map.transform(graph)
        self._say(feature_map.describe(graph))
        # Weights are drawn on the CPU, so that a seed starts from the same ones on every device.
        method = self.build(features.shape[1], torch.Generator().manual_seed(seeds[1])).to(device)
        generator = torch.Generator(device).manual_seed(seeds[2])
        # One node has no other to be contrasted or correlated with.
        losses = (
            self._train(method, graph, features, generator, callback) if graph.n_nodes > 1 else []
        )
        with calibrate_batch_norm(method):
            vectors = self._embed(method, graph, features)
        if not np.isfinite(vectors).all():
            raise TrainingError(
                "Training diverged: the vectors are not finite, "
                f"so try a learning_rate below {self.learning_rate:g}."
            )
        self.method_, self.feature_map_, self.n_features_ = method, feature_map, features.shape[1]
        self.directed_, self.losses_ = graph.directed, losses
        return vectors

    def _fit_features(self, graph: Graph, seed: int) -> FeatureMap:
        if self.features == "roles":
            return Roles()
        if self.features == "structure" or (self.features == "auto" and graph.features is None):
            return Structure.fit(graph, seed)
        return GivenFeatures.fit(graph, self.scaling)

    def _train(
        self,
        method: Method,
        graph: Graph,
        features: Matrix,
        generator: torch.Generator,
        callback: Callback | None,
    ) -> list[float]:
        start, title = time.perf_counter(), type(self).__name__
        dtype = choose_precision(self.precision, generator.device)
        batches = [method.batch(graph, features, dtype, generator.device)]
        with reuse_memory(), progress_bar(title, self.epochs, visible=self.verbose) as show:
            callbacks = [show] if callback is None else [show, callback]
            losses = train(method, batches, self.plan(), generator, callbacks)
        self._say(
            f"Trained {title} for {counted(len(losses), 'epoch')} "
            f"in {time.perf_counter() - start:.1f} s "
            f"({generator.device}, {str(dtype).removeprefix('torch.')})."
        )
        return losses

    @torch.no_grad()
    def _embed(self, method: Method, graph: Graph, features: Matrix) -> NDArray[np.float32]:
        device = choose_device(self.device)
        batch = method.batch(graph, features, torch.float32, device)
        return method.to(device).eval().embed(batch).cpu().numpy()

    def _say(self, message: str) -> None:
        if self.verbose:
            print(message, file=sys.stderr)
