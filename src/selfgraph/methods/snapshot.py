"""What a model remembers of its graph's nodes, to tell later how they have changed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from selfgraph.arrays import unit_rows
from selfgraph.features.hashing import random_vectors, rows_in
from selfgraph.features.matrices import spaced_rows
from selfgraph.features.state import Saved, saved_as
from selfgraph.graph import Array, Graph
from selfgraph.memory import row_chunks
from selfgraph.sparse.storage import read_rows
from selfgraph.sparse.streaming import row_ranges
from selfgraph.wording import counted

_MAX_BYTES, _MIN_WIDTH = 2**24, 32
_CODED_AT_ONCE = 4096
_MAX_ANCHORS = 4096
_MIN_COSINE = 0.3  # Nodes that are less like their namesakes than this are other nodes.
_MIN_KNOWN, _MIN_KNOWN_SHARE = 10, 0.1
_MIN_KEPT_EDGES = 2 / 3


@dataclass(frozen=True, eq=False)
class Snapshot(Saved, kind="snapshot"):
    hashes: Array = saved_as("hashes")
    """Of the nodes' ids."""
    degrees: Array = saved_as("degrees")
    center: Array = saved_as("center")
    directions: Array = saved_as("directions")
    """Each vector's from the `center`, in int8. In a large graph they are random projections."""
    anchor_hashes: Array = saved_as("anchor_hashes")
    anchors: Array = saved_as("anchors")
    """Some nodes' whole vectors, as they first were, so that refits' small errors do not add up."""

    @classmethod
    def of(cls, graph: Graph, vectors: Array, earlier: Snapshot | None = None) -> Self:
        hashes, degrees = graph.index.hashes, _degrees(graph)
        center = read_rows(vectors, spaced_rows(len(vectors), 2**14)).numpy().mean(axis=0)
        width = min(vectors.shape[1], max(_MIN_WIDTH, _MAX_BYTES // len(vectors)))
        # The lowest hashes are mostly the same nodes each time. Those without edges go last.
        rows = np.sort(np.lexsort((hashes, degrees == 0))[:_MAX_ANCHORS])
        anchors = read_rows(vectors, rows).numpy()
        if earlier is not None:
            old = rows_in(earlier.anchor_hashes, hashes[rows])
            anchors[old >= 0] = earlier.anchors[old[old >= 0]]
        return cls(
            hashes, degrees, center, _directions(vectors, center, width), hashes[rows], anchors
        )

    def anchors_in(self, graph: Graph) -> tuple[Array, Array]:
        """The graph's rows that are anchors, and their vectors."""
        old = rows_in(self.anchor_hashes, graph.index.hashes)
        return np.flatnonzero(old >= 0), self.anchors[old[old >= 0]]

    def drift(self, graph: Graph, vectors: Array) -> pd.DataFrame:
        """For each node, its cosine distance from what it was, or NaN if it is new."""
        old = rows_in(self.hashes, graph.index.hashes)
        now = _directions(vectors, self.center, self.directions.shape[1])
        distances = np.where(old >= 0, cosine_distances(now, self.directions[old]), np.nan)
        degrees = {"edges_before": self.degrees[old], "edges_now": _degrees(graph)}
        drift = pd.DataFrame({"distance": distances} | degrees)
        drift.attrs["removed"] = len(self.hashes) - int(np.count_nonzero(old >= 0))
        return drift

    def describes(self, vectors: Array, anchors: Array) -> bool:
        """Whether these are the anchors' nodes, and not others that are numbered alike."""
        if len(anchors) < min(_MIN_KNOWN, len(self.anchors)):
            return False
        return bool(1 - cosine_distances(vectors, anchors, self.center).mean() >= _MIN_COSINE)

    def why_a_fragment(self, graph: Graph) -> str | None:
        """The reason, if the graph has known ids but lacks many of their edges."""
        old = rows_in(self.hashes, graph.index.hashes)
        before, now = self.degrees[old[old >= 0]].sum(), _degrees(graph)[old >= 0].sum()
        # Unrelated graphs may share a few ids.
        if now >= _MIN_KEPT_EDGES * before or np.mean(old >= 0) < _MIN_KNOWN_SHARE:
            return None
        return (
            "This graph is only a fragment of the fitted one: its "
            f"{counted(np.count_nonzero(old >= 0), 'known node')} kept {now / before:.0%} of their "
            "edges, so their vectors are worse than those that the whole graph gives"
        )


def cosine_distances(first: Array, second: Array, center: Array | float = 0) -> Array:
    """Between pairs of rows, as seen from the center. Two rows that lie on it are equal."""

    def distances(*pair: Array) -> Array:
        ours, theirs = (unit_rows(rows.astype(np.float32) - center) for rows in pair)
        return np.asarray(np.square(ours - theirs).sum(axis=1) / 2)

    return np.concatenate([*map(distances, row_chunks(first), row_chunks(second), strict=True)])


def _directions(vectors: Array, center: Array, width: int) -> Array:
    axes = random_vectors(np.arange(len(center)) * 2**16, width).numpy()

    def coded(rows: Array) -> Array:
        rows = rows - center if width == len(center) else (rows - center) @ axes
        largest = abs(rows).max(axis=1, keepdims=True).clip(min=1e-12)
        return np.asarray(np.rint(127 * rows / largest), np.int8)

    directions = np.empty((len(vectors), width), np.int8)
    for start in range(0, len(vectors), _CODED_AT_ONCE):
        rows = slice(start, start + _CODED_AT_ONCE)
        directions[rows] = coded(read_rows(vectors, rows).numpy())
    return directions


def _degrees(graph: Graph) -> Array:
    adjacency = graph.adjacency
    degrees = np.diff(adjacency.indptr).astype(np.int32)
    for _, part in row_ranges(adjacency) if graph.directed else ():
        np.add.at(degrees, part.indices, np.int32(1))
    return degrees
