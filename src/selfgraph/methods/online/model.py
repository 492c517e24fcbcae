"""The object that `Estimator.online` returns: it checks a request, and runs the parts."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from os import fspath
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features import FeatureSet
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.graph import Array, Graph
from selfgraph.methods.embedder.estimator import node_data
from selfgraph.methods.embedder.stages import StagedModel
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.online.edges import KnownEdges
from selfgraph.methods.online.features import feature_encoder
from selfgraph.methods.online.layers import online_method
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.methods.online.requests import RequestReader
from selfgraph.methods.online.stages import online_pipeline
from selfgraph.methods.space import Space
from selfgraph.training import EncodedGraph

_BATCH_SIZE = 32  # The edges of this many nodes are held as a dense matrix.


class OnlineModel:
    """Embeds nodes that are not in the graph yet. It never changes, so threads can share it.

    Attributes
    ----------
    space : the id of the vectors' space, which is the model's

    Examples
    --------
    >>> from selfgraph import Embedder
    >>> graph = Graph([[0, 1, 0], [0, 0, 1], [0, 0, 0]], ids=["ann", "bo", "cy"])
    >>> online = Embedder(random_state=0).fit(graph).online(graph)
    >>> online.embed(neighbors=["ann", "bo"]).shape, "di" in online
    ((256,), False)
    """

    def __init__(
        self,
        graph: Graph,
        features: FeatureSet,
        edges: KnownEdges,
        encode: Embed,
        embed: Embed,
        space: Space,
    ) -> None:
        self._reader = RequestReader(graph, features, edges.counts > 0)
        self._edges, self._encode, self._embed, self._space = edges, encode, embed, space
        self.space = space.id

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "The result of `online` cannot be pickled: in each process, load the model and call it."
        )

    def __contains__(self, node: object) -> bool:
        """Whether the graph has a node with this id, which can so be a neighbour."""
        return self._reader.knows(node)

    def embed(
        self,
        neighbors: Any = None,
        features: Any = None,
        *,
        node_type: str | None = None,
        incoming: Any = None,
    ) -> Array:
        """The vector of one new node, near to what `transform` would give it in the whole graph.

        Parameters
        ----------
        neighbors : ids, or a dict from id to weight
            The nodes that it links to. They must be in the graph.
        features : dict, or one row of a matrix or a data frame
            Its columns. Any that are left out count as blank.
        node_type : str
            It is needed only if the columns and the neighbours' types leave it open.
        incoming : ids, or a dict from id to weight
            In a directed graph, the nodes that link to it.
        """
        return self._vectors([neighbors], [features], [incoming], node_type).ravel()

    def embed_batch(
        self,
        neighbors: Iterable[Any] | None = None,
        features: Any = None,
        *,
        node_type: str | None = None,
        incoming: Iterable[Any] | None = None,
    ) -> Array:
        """A row for each of several new nodes of one type, as `embed` gives for each alone.

        Each argument has an entry for each node; `features` may be a data frame or a matrix.
        """
        given = {"neighbors": neighbors, "features": features, "incoming": incoming}
        lists = {name: _entries(name, each) for name, each in given.items() if each is not None}
        if len(counts := {len(each) for each in lists.values()}) != 1:
            sizes = ", ".join(f"{name}: {len(each):,}" for name, each in lists.items())
            raise InputError(f"A batch needs one entry for each node, but has {sizes or 'none'}.")
        (count,) = counts
        if not count:
            return self._vectors([None], [None], [None], self._reader.any_type)[:0]
        neighbors, features, incoming = (lists.get(name, [None] * count) for name in given)
        return self._vectors(neighbors, features, incoming, node_type)

    def _vectors(
        self, neighbors: Any, features: Any, incoming: Any, node_type: str | None
    ) -> Array:
        node_type, rows, linked = self._reader.read(neighbors, features, incoming, node_type)
        parts = []
        for start in range(0, len(rows), _BATCH_SIZE):
            some = slice(start, start + _BATCH_SIZE)
            links = self._reader.links(linked[some], node_type)
            new = NewNodes(rows[some], node_type, *self._edges.attach(links))
            new.features = self._encode(new)
            parts.append(self._embed(new))
        if not np.isfinite(vectors := np.concatenate(parts)).all():
            raise InputError("These features are too large for the model: check their units.")
        return self._space.place(vectors)


@torch.no_grad()
def prepare(model: Estimator, encoded: EncodedGraph, space: Space) -> OnlineModel:
    """Run the model on the known graph, and store what new nodes will read of it."""
    graph, features, method = encoded.graph, model.features_, deepcopy(model.method_).cpu()
    if isinstance(method, StagedModel):
        data = node_data(features, encoded, model.task_)
        edges = KnownEdges(graph, data.graph, model.task_.weak_hubs)
        embed = online_pipeline(method.nodes, data)
    else:
        edges, embed = KnownEdges(graph, graph), online_method(method, encoded)
    text = None
    if features.sentences:
        text = TextEncoder(fspath(model.text_model or features.sentences.model), encoded.store)
    encode = feature_encoder(features, graph, text)
    return OnlineModel(graph, features, edges, encode, embed, space)


def _entries(name: str, values: Any) -> Sequence[Any]:
    if isinstance(values, pd.DataFrame):
        return values.to_dict("records")
    if sparse.issparse(values):
        matrix = sparse.csr_array(values)
        return [matrix[row : row + 1] for row in range(matrix.shape[0])]
    if isinstance(values, Mapping) or not pd.api.types.is_list_like(values):
        raise InputError(f"In a batch, `{name}=` must be a list with an entry for each node.")
    return list(values)
