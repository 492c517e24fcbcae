"""The scikit-learn estimator that every method shares."""

import itertools
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from selfgraph.errors import InputError, TrainingError, warn
from selfgraph.features import FeatureSet, Scaling
from selfgraph.features.sentences import prose_hints
from selfgraph.features.state import Saved
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.graph import Array, Collection, Embeddings, Graph, Matrix
from selfgraph.io import as_graph
from selfgraph.memory import (
    all_finite,
    budget_of,
    check_budget,
    return_freed_memory,
    row_chunks,
)
from selfgraph.methods import settings
from selfgraph.methods.checksum import checksum
from selfgraph.methods.frames import FrameOutput
from selfgraph.methods.model_file import SavedModel
from selfgraph.methods.refit import Refit, drift_sentence
from selfgraph.methods.snapshot import Snapshot
from selfgraph.methods.space import Space
from selfgraph.methods.task import Task
from selfgraph.parallel import Context, ProcessGroup, current_group
from selfgraph.schema import Schema
from selfgraph.sparse import BlockStore, baseline_memory
from selfgraph.training import (
    Callback,
    Checkpoint,
    EncodedGraph,
    Health,
    Plan,
    Trainer,
    choose_device,
    choose_precision,
)
from selfgraph.training.progress import progress_bar

if TYPE_CHECKING:
    from selfgraph.methods.online import OnlineModel

Vectors = NDArray[np.float32]

_UNSAVED_SETTINGS = ("device", "memory", "verbose")  # They do not change the result.
_EQUAL_WITHIN = 1e-4  # Vectors that differ by less, for their size, differ only by rounding.


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator[Networks: torch.nn.Module = Any](
    FrameOutput, ClassNamePrefixFeaturesOutMixin, BaseEstimator, ABC
):
    """Learns one vector per node of a graph, or per graph of a collection, without labels.

    Parameters
    ----------
    dim : int
        The width of the vectors.
    level : {"auto", "node", "graph"}
        What gets a vector. "auto" is graphs, if a collection is given or was fitted.
    epochs : int or None
        The most epochs to train for; with 0 the networks stay untrained. None is the method's
        usual number, or fewer if that would take over 500 steps.
    learning_rate : float
    features : "auto", or any of "given", "edges", "structure", "roles", "degrees" joined by "+"
        The nodes' own features, their edges' columns, or features derived from the edges. For one
        graph "auto" is "given" and, if those are missing or tell too little, also "structure",
        which suits only graphs that share most nodes with the fitted one. For a collection it is
        "given+degrees". It adds "edges" if there are any.
    scaling : {"auto", "standard", "l2", "l1", "l1-clipped", "none"}
        How given numbers are scaled. "auto" is "l2" for a sparse matrix and "standard" for a dense
        one, and treats each column of a data frame by its kind.
    text_model : str, path or None
        A sentence-transformers model, by its name on the Hugging Face Hub or its folder, which
        reads the nodes' text columns beside TF-IDF. It needs the extra `text`.
    memory : str or None
        The most memory to take, such as "8GB". None is what is available.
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
    schema_ : how the fitted graph was read; pass it as `schema=` to read the next one alike
    task_ : the number of features, and the kind of data that was fitted
    losses_ : each epoch's loss
    health_ : the spread and effective rank of the trained and the untrained output
    space_ : the id of the vectors' space, which a refit keeps
    drift_ : after a refit, a frame of the known nodes and how far each moved; otherwise None
    """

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

    def notes(self, graph: Graph) -> list[str]:
        """Sentences on where the graph's features come from, and on what the fit found."""
        features = self.features_
        found = *self.findings(self.task_), *_hints(features, graph), *self._drift_notes()
        return [features.describe(graph), *found]

    def check(self) -> None:
        """Refuse any setting that makes no sense by itself. `fit` does this first."""
        settings.check_settings(self)
        choose_device(self.device)

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Train on a graph or a collection, with the options of `fit_transform`."""
        self.fit_transform(X, **options)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        previous: Estimator | str | PathLike[str] | None = None,
        callback: Callback | None = None,
        checkpoint: str | PathLike[str] | None = None,
        resume: bool = False,
    ) -> Vectors:
        """Train on `X`, and return one row per node or per graph, in order. `y` is ignored.

        With `previous`, a fitted model or its file, this is a refit: it starts from that model,
        takes its settings where these are the defaults, and stays in its space.

        `callback(epoch, loss)` stops training by returning true. Progress is saved to the file
        `checkpoint` every few seconds, and with `resume` training goes on from there.
        """
        graph = as_graph(X)
        refit = None if previous is None else self._refit_of(previous, graph)
        store = self._store(graph)
        context, group = store.context, store.context.group
        if not store.n_rows:
            raise InputError("There is nothing to fit: the data has no nodes.")
        drawn = np.random.default_rng(self.random_state).integers(2**31, size=3).tolist()
        seeds = group.broadcast_object(drawn)
        progress_file = self._checkpoint(checkpoint, resume, graph, seeds, group, refit)
        method, feature_set, encoded, task = (
            self._previous_networks(refit, graph, store)
            if refit
            else self._new_networks(graph, store, seeds[1])
        )
        method.to(context.device)
        group.broadcast_state(method)  # A user's module brings weights of its own.
        if self.verbose:
            self._describe(feature_set, graph, [*self.findings(task), *_hints(feature_set, graph)])
        trainer = Trainer(
            type(self).__name__,
            partial(self._plan, refit),
            choose_precision(self.precision, store.device),
            context,
            seeds[2],
            callback,
            progress_file,
            self._say if self.verbose else None,
            refitting=bool(refit),
        )
        vectors = self.fit_embed(method, feature_set, encoded, task, trainer)
        if not all_finite(vectors):
            raise TrainingError(
                "Training diverged: the vectors are not finite, "
                f"so try a `learning_rate=` below {self.learning_rate:g}."
            )
        if refit:
            space, earlier, drift = refit.realign(graph, vectors)
        else:
            space = Space.of([*_weights(method).values(), vectors[:100]], encoded.graph_level)
            earlier = drift = None
        self._set_fitted(method, graph.schema, feature_set, task, trainer.losses, trainer.health)
        self._space, self.drift_ = space, drift
        of_one_graph = not (graph.is_collection or encoded.graph_level)
        self._snapshot = Snapshot.of(graph, vectors, earlier) if of_one_graph else None
        if self.verbose and refit:
            self._say(*self._drift_notes())
        self._warn_if_all_equal(vectors)
        return self._output(vectors, graph)

    def transform(self, X: Any) -> Vectors:
        """One row per node or per graph of `X`, which need not be what was fitted."""
        check_is_fitted(self)
        vectors = self._transform(graph := as_graph(X))
        self._warn_if_all_equal(vectors)
        if reason := self.why_a_fragment(graph, vectors):
            warn(f"{reason}. Give the whole graph, or embed new nodes with `online`.")
        return self._output(vectors, graph)

    def online(self, X: Any) -> OnlineModel:
        """Prepare to embed nodes that are added to the graph `X`, one at a time or in batches.

        It takes about as long as `transform`. The result works on the CPU, and does not change
        when this model is fitted again.
        """
        from selfgraph.methods.online import prepare

        check_is_fitted(self)
        graph = as_graph(X)
        if self.embeds_graphs(graph) or graph.is_collection or not graph.n_nodes:
            raise InputError("`online` adds nodes to one graph. For new graphs, use `transform`.")
        context = Context(torch.device("cpu"), budget_of(self.memory))
        store = BlockStore(graph.n_nodes, context)
        encoded = EncodedGraph(graph, self._encode(self.features_, graph, store), False, store)
        return prepare(self, encoded, self.space_of(False))

    def why_a_fragment(self, graph: Graph, vectors: Vectors) -> str | None:
        """The reason, if the graph has nodes of the fitted one but lacks many of their edges."""
        if self._snapshot is None or self.embeds_graphs(graph):
            return None
        return self._snapshot.why_a_fragment(graph, vectors)

    @property
    def space_(self) -> str:
        check_is_fitted(self)
        return self._space.id

    def embeds_graphs(self, graph: Graph, fitting: bool = False) -> bool:
        """Whether the vectors of the graph are its graphs', rather than its nodes'."""
        if self.level != "auto":
            return self.level == "graph"
        task = None if fitting else getattr(self, "task_", None)
        return graph.is_collection or (task is not None and task.collection)

    def as_embeddings(self, data: Graph | Collection, vectors: Vectors) -> Embeddings:
        """The model's vectors of `data`, with their ids and how they were made."""
        graph = Graph.of(data)
        of_graphs = self.embeds_graphs(graph)
        columns = [*self.features_.columns, *self.features_.edge_columns]
        metadata: dict[str, Any] = {
            "method": self.name,
            "level": "graph" if of_graphs else "node",
            "space": self.space_of(of_graphs).id,
            "settings": self._fitted_settings,
            "feature_columns": [*columns, *self.schema_.table_inputs()],
        }
        if self.why_a_fragment(graph, vectors):
            metadata["fragment"] = True
        return Embeddings(graph.items(of_graphs).index, vectors, metadata)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to one file, which `selfgraph.load` opens."""
        check_is_fitted(self)
        self.check()
        self._saved().write(path)

    @classmethod
    def restore(cls, saved: SavedModel) -> Self:
        """The fitted estimator that `saved` describes."""
        self = cls(**saved.settings)
        self.check()
        method = self._restore_networks(saved)
        self._set_fitted(
            method, saved.schema, saved.features, saved.task, saved.losses, saved.health
        )
        of_graphs = self.level == "graph" or (self.level == "auto" and saved.task.collection)
        self._space = saved.space or Space.of(_weights(method).values(), of_graphs)
        self._snapshot, self.drift_ = saved.snapshot, None
        return self

    @property
    def _n_features_out(self) -> Any:
        return self.method_.width

    def _store(self, graph: Graph) -> BlockStore:
        """The store for this call's matrices, with the context in which the call runs."""
        self.check()
        group = current_group()
        budget = min(group.all_gather_object(budget_of(self.memory)))
        return_freed_memory()
        check_budget(baseline_memory(graph), budget)
        return BlockStore(graph.n_nodes, Context(choose_device(self.device), budget, group))

    def _new_networks(
        self, graph: Graph, store: BlockStore, seed: int
    ) -> tuple[Networks, FeatureSet, EncodedGraph, Task]:
        """The text model, and the vectors that it keeps, are freed on return."""
        features, encoder = self.fit_features(graph, store), self._text_encoder(store)
        if encoder:
            features = features.with_text_model(graph, encoder)
        features = store.context.group.broadcast_object(features)
        matrix = features.transform(graph, store, encoder)
        del encoder
        encoded = EncodedGraph(graph, matrix, self.embeds_graphs(graph, fitting=True), store)
        features, task = self.inspect(features, encoded)
        # Weights are drawn on the CPU, so that a seed starts from the same ones on every device.
        method = self.build(task, torch.Generator().manual_seed(seed))
        return method.float(), features, encoded, task  # Whatever torch's default dtype is.

    def _refit_of(self, previous: Estimator | str | PathLike[str], graph: Graph) -> Refit:
        """It also gives this estimator the previous one's settings."""
        from selfgraph.methods.registry import load

        model = load(previous) if isinstance(previous, str | PathLike) else previous
        if getattr(model, "name", None) != self.name or not hasattr(model, "method_"):
            given = "not fitted" if isinstance(model, type(self)) else f"a {type(model).__name__}"
            raise InputError(
                f"`previous=` must be a fitted {type(self).__name__} or its file, but is {given}."
            )
        space = model.space_of(model.embeds_graphs(graph))
        refit = Refit(model._saved(), space, partial(model._transform, graph))
        refit.check(graph)
        self.set_params(**refit.inherited_settings(self, self.fixed_settings))
        return refit

    def _previous_networks(
        self, refit: Refit, graph: Graph, store: BlockStore
    ) -> tuple[Networks, FeatureSet, EncodedGraph, Task]:
        """A copy of the previous model's networks, with its features brought up to date."""
        saved = refit.previous
        features = self.refit_features(saved.features, graph, store, saved.task)
        matrix = self._encode(features, graph, store)
        encoded = EncodedGraph(graph, matrix, refit.space.of_graphs, store)
        return self._restore_networks(saved), features, encoded, saved.task

    def _plan(self, refit: Refit | None, most_epochs: int) -> Plan:
        epochs = min(self.usual_epochs, most_epochs) if self.epochs is None else self.epochs
        return self.plan(refit.epochs(epochs) if refit else epochs)

    def space_of(self, of_graphs: bool) -> Space:
        """`level` may change after the fit, and refits keep only the fitted level's space."""
        if of_graphs == self._space.of_graphs:
            return self._space
        return Space.of(_weights(self.method_).values(), of_graphs)

    def _drift_notes(self) -> list[str]:
        return [] if self.drift_ is None else [drift_sentence(self.drift_, self._space.of_graphs)]

    def _transform(self, graph: Graph) -> Vectors:
        store, of_graphs = self._store(graph), self.embeds_graphs(graph)
        features: Matrix = np.zeros((0, self.task_.n_features), np.float32)
        if store.n_rows:  # Empty graphs need no columns.
            features = self._encode(self.features_, graph, store)
            self._describe(self.features_, graph)
        encoded = EncodedGraph(graph, features, of_graphs, store)
        vectors = self.embed(self.method_.to(store.device), self.features_, encoded)
        if not all_finite(vectors):
            raise InputError("These features are too large for the model: check their units.")
        return self.space_of(of_graphs).place(vectors)

    def _encode(self, features: FeatureSet, graph: Graph, store: BlockStore) -> Matrix:
        """The feature matrix of a graph that the features were not fitted to."""
        if self.text_model and not features.sentences:
            raise InputError("The model was fitted without a text model: omit `text_model=`.")
        matrix = features.transform(graph, store, self._text_encoder(store))
        for problem in features.problems(graph):
            warn(problem)
        return matrix

    def _saved(self) -> SavedModel:
        saved = self._fitted_settings | {"level": self.level}
        fitted = self.schema_, self.features_, self.task_, self.losses_, self.health_
        architecture = self.method_.state() if isinstance(self.method_, Saved) else None
        weights = _weights(self.method_)
        return SavedModel(
            self.name, saved, architecture, weights, *fitted, self._space, self._snapshot
        )

    def _restore_networks(self, saved: SavedModel) -> Any:
        method: Any
        if saved.architecture:
            method = Saved.from_state(saved.architecture)
        else:
            method = self.build(saved.task, torch.Generator())
        method.float()  # Whatever torch's default dtype is.
        method.load_state_dict({name: torch.tensor(value) for name, value in saved.weights.items()})
        return method

    def _text_encoder(self, store: BlockStore) -> TextEncoder | None:
        if self.text_model is None:
            return None
        progress = partial(progress_bar, "Encoding text", visible=self.verbose)
        return TextEncoder(fspath(self.text_model), store, progress)

    def _checkpoint(
        self,
        path: str | PathLike[str] | None,
        resume: bool,
        graph: Graph,
        seeds: list[int],
        group: ProcessGroup,
        refit: Refit | None,
    ) -> Checkpoint | None:
        about = self._saved_settings() | {"random_state": seeds, "ranks": group.size}
        if refit:
            about["previous"] = refit.space.id, refit.previous.losses
        fingerprint = cache(
            lambda: f"{self.name} {checksum(graph)} {zlib.crc32(repr(about).encode())}"
        )
        if group.size > 1 and len(set(group.all_gather_object(fingerprint()))) > 1:
            raise InputError("The ranks were given different data or settings.")
        return (
            None
            if path is None
            else Checkpoint(Path(path).expanduser(), resume, fingerprint, group)
        )

    def _set_fitted(
        self,
        method: Networks,
        schema: Schema,
        features: FeatureSet,
        task: Task,
        losses: list[float],
        health: Health | None,
    ) -> None:
        self.method_, self.features_, self.task_ = method, features, task
        self.schema_, self.losses_, self.health_ = schema, losses, health
        # Copied now, as a later `set_params` must not make the file disagree with its weights.
        self._fitted_settings = self._saved_settings()

    def _saved_settings(self) -> dict[str, Any]:
        saved = {k: v for k, v in self.get_params(deep=False).items() if k not in _UNSAVED_SETTINGS}
        return saved | {"text_model": self.text_model and fspath(self.text_model)}

    def _describe(self, features: FeatureSet, graph: Graph, more: Sequence[str] = ()) -> None:
        if self.verbose:  # Counting gaps and known ids is another pass over the data.
            self._say("\n".join([features.describe(graph), *more]))

    def _warn_if_all_equal(self, vectors: Vectors) -> None:
        """The health check sees only the network's output on one batch, so it can miss this."""
        if len(vectors) < 2:
            return
        limit = _EQUAL_WITHIN * max(0.01, abs(vectors[0]).max())  # Centred ones are all about 0.
        chunks = itertools.chain([vectors[:100]], row_chunks(vectors))  # A few often settle it.
        if all((abs(rows - vectors[0]) <= limit).all() for rows in chunks):
            message = (
                f"All {len(vectors):,} vectors are equal, as the model finds nothing in the edges "
                "or the features that tells them apart."
            )
            warn(message)
            if self.verbose:
                self._say(message)

    def _say(self, message: str) -> None:
        print(message, file=sys.stderr)


def _weights(method: torch.nn.Module) -> dict[str, Array]:
    return {name: value.cpu().numpy() for name, value in method.state_dict().items()}


def _hints(features: FeatureSet, graph: Graph) -> list[str]:
    return [] if features.sentences else prose_hints(graph, features.text_columns)
