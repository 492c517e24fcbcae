"""Fitting an estimator, from the start or from a previous model."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from selfgraph.errors import InputError, TrainingError
from selfgraph.features import FeatureSet
from selfgraph.graph import Graph
from selfgraph.io import as_graph
from selfgraph.memory import (
    all_finite,
)
from selfgraph.methods.estimator.base import Vectors
from selfgraph.methods.estimator.checksum import checksum
from selfgraph.methods.estimator.fitted import FittedEstimator, text_hints, weights_of
from selfgraph.methods.estimator.refit import Refit
from selfgraph.methods.migrations import FORMAT
from selfgraph.methods.snapshot import Snapshot
from selfgraph.methods.space import Space
from selfgraph.methods.task import Task
from selfgraph.parallel import ProcessGroup
from selfgraph.sparse import BlockStore
from selfgraph.training import (
    Callback,
    Checkpoint,
    EncodedGraph,
    Plan,
    Trainer,
    choose_precision,
)
from selfgraph.training.finished import FinishedStages, stages_folder
from selfgraph.training.hardware import gpu_memory_errors


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator[Networks: torch.nn.Module = Any](FittedEstimator[Networks]):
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
        The size of the optimiser's steps. Each method has its own default.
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
    method_ : torch.nn.Module
        The trained networks.
    features_ : FeatureSet
        The fitted map from a graph to its feature matrix.
    schema_ : Schema
        How the fitted graph was read. Pass it as `schema=` to read the next one alike.
    task_ : Task
        The number of features, and the kind of data that was fitted.
    losses_ : list of float
        Each epoch's loss.
    health_ : Health or None
        The spread and effective rank of the trained and the untrained output.
    space_ : str
        The id of the vectors' space, which a refit keeps.
    drift_ : data frame or None
        After a refit, the known nodes and how far each moved.
    """

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Train on a graph or a collection, with the options of `fit_transform`."""
        self.fit_transform(X, **options)
        return self

    @gpu_memory_errors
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

        With `previous`, a fitted model or its file, this is a refit: it starts from that model and
        stays in its space. Settings that are at their defaults are set to that model's.

        `callback(epoch, loss)` stops training by returning true. Progress is saved to the file
        `checkpoint` every few seconds, and long stages to the folder `checkpoint` + ".stages".
        With `resume` the fit goes on from there. Neither is removed afterwards.
        """
        graph = as_graph(X)
        refit = None if previous is None else self._refit_of(previous, graph)
        store = self._store(graph)
        context, group = store.context, store.context.group
        if not store.n_rows:
            raise InputError("There is nothing to fit: the data has no nodes.")
        drawn = np.random.default_rng(self.random_state).integers(2**31, size=3).tolist()
        seeds = group.broadcast_object(drawn)
        fingerprint = self._fingerprint(graph, seeds, group, refit)
        path = None if checkpoint is None else Path(checkpoint).expanduser()
        progress_file = None if path is None else Checkpoint(path, resume, fingerprint, group)
        dtype = choose_precision(self.precision, store.device)
        log = self._say if self.verbose else None
        finished = FinishedStages(
            path and stages_folder(path),
            resume,
            lambda: f"{fingerprint()} {store.device.type} {dtype} {FORMAT}",
            group,
            log,
        )
        method, feature_set, encoded, task = (
            self._previous_networks(refit, graph, store)
            if refit
            else self._new_networks(graph, store, seeds[1], finished)
        )
        method.to(context.device)
        group.broadcast_state(method)  # A user's module brings weights of its own.
        if self.verbose:
            self._describe(
                feature_set, graph, [*self.findings(task), *text_hints(feature_set, graph)]
            )
        trainer = Trainer(
            type(self).__name__,
            partial(self._plan, refit),
            dtype,
            context,
            seeds[2],
            callback,
            progress_file,
            log,
            bool(refit),
            finished,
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
            space = Space.of([*weights_of(method).values(), vectors[:100]], encoded.graph_level)
            earlier = drift = None
        self._set_fitted(method, graph.schema, feature_set, task, trainer.losses, trainer.health)
        self._space, self.drift_ = space, drift
        of_one_graph = not (graph.is_collection or encoded.graph_level)
        self._snapshot = Snapshot.of(graph, vectors, earlier) if of_one_graph else None
        if self.verbose and refit:
            self._say(*self._drift_notes())
        self._warn_if_all_equal(vectors)
        return self._output(vectors, graph)

    def _new_networks(
        self, graph: Graph, store: BlockStore, seed: int, finished: FinishedStages
    ) -> tuple[Networks, FeatureSet, EncodedGraph, Task]:
        """The text model, and the vectors that it keeps, are freed on return."""
        features, encoder = self.fit_features(graph, store), self._text_encoder(store)
        if encoder:
            features = features.with_text_model(graph, encoder)
        features = store.context.group.broadcast_object(features)
        matrix = features.transform(graph, store, encoder)
        del encoder
        encoded = EncodedGraph(graph, matrix, self.embeds_graphs(graph, fitting=True), store)
        features, task = self._inspect_or_resume(features, encoded, finished)
        # Weights are drawn on the CPU, so that a seed starts from the same ones on every device.
        method = self.build(task, torch.Generator().manual_seed(seed))
        return method.float(), features, encoded, task  # Whatever torch's default dtype is.

    def _inspect_or_resume(
        self, features: FeatureSet, encoded: EncodedGraph, finished: FinishedStages
    ) -> tuple[FeatureSet, Task]:
        if encoded.graph.is_collection:  # It has no positions, which are what takes time.
            return self.inspect(features, encoded)
        return finished.run(
            "positions",
            lambda: self.inspect(features, encoded),
            lambda found: {"features": found[0].state(), "task": found[1].state()},
            lambda state: (
                replace(FeatureSet.from_state(state["features"]), omissions=features.omissions),
                Task.from_state(state["task"]),
            ),
        )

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
        refit = Refit(model._saved(), space, partial(model._transform, graph), model.why_a_fragment)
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

    def _fingerprint(
        self, graph: Graph, seeds: list[int], group: ProcessGroup, refit: Refit | None
    ) -> Callable[[], str]:
        """It identifies the run. It reads all the data, so it is computed only if it is needed."""
        about = self._saved_settings() | {"random_state": seeds, "ranks": group.size}
        if refit:
            about["previous"] = refit.space.id, refit.previous.losses
        fingerprint = cache(
            lambda: f"{self.name} {checksum(graph)} {zlib.crc32(repr(about).encode())}"
        )
        if group.size > 1 and len(set(group.all_gather_object(fingerprint()))) > 1:
            raise InputError("The ranks were given different data or settings.")
        return fingerprint
