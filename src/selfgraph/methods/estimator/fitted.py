"""What a fitted estimator does: transform, serve new nodes, and go to and from its file."""

import itertools
from copy import deepcopy
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from selfgraph.errors import InputError, warn
from selfgraph.features import FeatureSet
from selfgraph.features.sentences import prose_hints
from selfgraph.features.state import Saved
from selfgraph.graph import Array, Collection, Embeddings, Graph, Matrix
from selfgraph.io import as_graph
from selfgraph.memory import (
    all_finite,
    budget_of,
    row_chunks,
)
from selfgraph.methods.estimator.base import EstimatorBase, Vectors
from selfgraph.methods.estimator.frames import FrameOutput
from selfgraph.methods.estimator.refit import drift_sentence
from selfgraph.methods.model_file import SavedModel
from selfgraph.methods.snapshot import Snapshot
from selfgraph.methods.space import Space
from selfgraph.methods.task import Task
from selfgraph.parallel import Context
from selfgraph.schema import Schema
from selfgraph.sparse import BlockStore
from selfgraph.sparse.storage import read_rows
from selfgraph.training import (
    EncodedGraph,
    Health,
)
from selfgraph.training.hardware import gpu_memory_errors

if TYPE_CHECKING:
    from selfgraph.methods.online import OnlineModel

_EQUAL_WITHIN = 1e-4  # Vectors that differ by less, for their size, differ only by rounding.


class FittedEstimator[Networks: torch.nn.Module](
    FrameOutput, ClassNamePrefixFeaturesOutMixin, EstimatorBase[Networks]
):
    drift_: pd.DataFrame | None
    _space: Space
    _snapshot: Snapshot | None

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
        if reason := self.why_a_fragment(graph):
            warn(f"{reason}.")
        context = Context(torch.device("cpu"), budget_of(self.memory))
        store = BlockStore(graph.n_nodes, context)
        encoded = EncodedGraph(graph, self._encode(self.features_, graph, store), False, store)
        return prepare(self, encoded, self.space_of(False))

    def why_a_fragment(self, graph: Graph, vectors: Vectors | None = None) -> str | None:
        """The reason, if the graph has nodes of the fitted one but lacks many of their edges.

        Unrelated graphs may be numbered alike. The positions, or else the `vectors`, tell.
        """
        snapshot = None if self.embeds_graphs(graph) else self._snapshot
        if snapshot is None or not (reason := snapshot.why_a_fragment(graph)):
            return None
        if not graph.index.is_enumeration or self.features_.recognizes(graph):
            return reason
        rows, anchors = snapshot.anchors_in(graph)
        if vectors is None or not snapshot.describes(read_rows(vectors, rows).numpy(), anchors):
            return None
        return reason

    @property
    def space_(self) -> str:
        check_is_fitted(self)
        return self._space.id

    def space_of(self, of_graphs: bool) -> Space:
        """`level` may change after the fit, and refits keep only the fitted level's space."""
        if of_graphs == self._space.of_graphs:
            return self._space
        return Space.of(weights_of(self.method_).values(), of_graphs)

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

    def notes(self, graph: Graph) -> list[str]:
        """Sentences on where the graph's features come from, and on what the fit found."""
        features = self.features_
        found = *self.findings(self.task_), *text_hints(features, graph), *self._drift_notes()
        return [features.describe(graph), *found]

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
        self._space = saved.space or Space.of(weights_of(method).values(), of_graphs)
        self._snapshot, self.drift_ = saved.snapshot, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A pickle must open on a machine without a GPU."""
        state = dict(super().__getstate__())
        if "method_" in state:
            state["method_"] = deepcopy(self.method_).cpu()
        return state

    @property
    def _n_features_out(self) -> Any:
        return self.method_.width

    @gpu_memory_errors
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
        weights = weights_of(self.method_)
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

    def _drift_notes(self) -> list[str]:
        return [] if self.drift_ is None else [drift_sentence(self.drift_)]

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


def weights_of(method: torch.nn.Module) -> dict[str, Array]:
    return {name: value.cpu().numpy() for name, value in method.state_dict().items()}


def text_hints(features: FeatureSet, graph: Graph) -> list[str]:
    return [] if features.sentences else prose_hints(graph, features.text_columns)
