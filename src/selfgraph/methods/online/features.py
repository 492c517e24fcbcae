"""New nodes' rows of the feature matrix."""

from threading import Lock

import numpy as np
import pandas as pd

from selfgraph.arrays import unit_rows
from selfgraph.errors import InputError
from selfgraph.features import FeatureSet
from selfgraph.features.base import FeatureMap, edgeless
from selfgraph.features.columns import TableEncoder
from selfgraph.features.degrees import DegreeFeatures, RoleFeatures, degree_histogram
from selfgraph.features.edges import PooledEdges
from selfgraph.features.given import GivenFeatures
from selfgraph.features.matrices import as_dense
from selfgraph.features.positions import ROLE_WEIGHT, Positions
from selfgraph.features.sentences import SentenceFeatures
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.features.typed import TypedFeatures
from selfgraph.graph import Array, Graph
from selfgraph.index import NodeIndex
from selfgraph.methods.online.cells import row_encoder
from selfgraph.methods.online.nodes import Embed, NewNodes
from selfgraph.sparse import Adjacency


def feature_encoder(features: FeatureSet, graph: Graph, text: TextEncoder | None) -> Embed:
    parts = [_part_encoder(part, graph, text) for part in features.parts]
    return lambda new: np.concatenate(
        [np.zeros((len(new), 0)), *(part(new) for part in parts)], axis=1, dtype=np.float32
    )


def _part_encoder(part: FeatureMap, graph: Graph, text: TextEncoder | None) -> Embed:
    match part:
        case GivenFeatures() | TableEncoder():
            encode = row_encoder(part)
            return lambda new: np.array([encode(row) for row in new.rows])
        case TypedFeatures():
            return _typed(part, graph)
        case SentenceFeatures():
            return _sentences(part, text)
        case DegreeFeatures() | RoleFeatures():
            raise InputError(
                f"With `features={part.kind!r}` a new node changes its neighbours' features, which "
                "`online` cannot follow: use `transform`."
            )
        case PooledEdges():
            return _pooled_edges(part, graph)
    known = as_dense(part.transform(graph))
    if isinstance(part, Positions):
        positions, roles = known[:, : part.width], _roles(known[:, part.width :])
        return lambda new: np.hstack([unit_rows(new.edges.normalized.mean(positions)), roles(new)])
    return lambda new: new.edges.normalized.mean(known)


def _typed(part: TypedFeatures, graph: Graph) -> Embed:
    encoders = [_part_encoder(each, graph, None) for each in part.parts]

    def encode(new: NewNodes) -> Array:
        blocks = [
            encoder(new) if name == new.node_type else np.zeros((len(new), width), np.float32)
            for name, encoder, width in zip(part.types, encoders, part.widths, strict=True)
        ]
        return np.hstack(blocks)

    return encode


def _sentences(part: SentenceFeatures, text: TextEncoder | None) -> Embed:
    lock = Lock()  # A tokenizer serves one thread at a time.

    def encode(new: NewNodes) -> Array:
        names = [block.name for block in part.blocks]
        frame = pd.DataFrame({name: [row.get(name) for row in new.rows] for name in names})
        nodes = edgeless(frame)
        if new.node_type is not None:
            index = NodeIndex.typed(np.array([f"{new.node_type}:{row}" for row in nodes.ids]))
            nodes = nodes.replace(index=index, features_by_type={new.node_type: frame})
        with lock:
            return as_dense(part.transform(nodes, text))

    return encode


def _roles(known: Array) -> Embed:
    """`known` has each node's degree histogram, and the mean of those one and two hops away."""
    known_own, known_near, _ = np.split(known, 3, axis=1)

    def encode(new: NewNodes) -> Array:
        step = new.edges.view(Adjacency.mean)
        own = degree_histogram(new.edges.sizes) * (ROLE_WEIGHT / 3**0.5)
        near = step.loops * own + step.sum(known_own)
        return np.hstack([own, near, step.loops * near + step.sum(known_near)])

    return encode


def _pooled_edges(part: PooledEdges, graph: Graph) -> Embed:
    """A new edge has no columns, so it is taken to be like the other edges of its known end."""
    degrees = np.diff(graph.undirected().adjacency.indptr).clip(min=1)
    known = as_dense(part.transform(graph)) / np.log1p(degrees, dtype=np.float32)[:, None]
    if part.directed:  # What goes out of a neighbour comes into the new node.
        known = np.roll(known, part.width, axis=1)
    return lambda new: new.edges.normalized.mean(known) * np.log(new.edges.sizes)[:, None]
