"""What a refit takes over from the previous model, and how it comes back into that one's space."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError, warn
from selfgraph.graph import Array, Graph
from selfgraph.methods.model_file import SavedModel
from selfgraph.methods.snapshot import Snapshot, cosine_distances
from selfgraph.methods.space import Space
from selfgraph.sparse import BlockStore
from selfgraph.sparse.storage import read_rows
from selfgraph.wording import counted, listed

_EPOCH_SHARE = 1 / 8  # Of those of a first fit.


@dataclass(frozen=True, eq=False)
class Refit:
    previous: SavedModel
    space: Space
    transform: Callable[[], Array]
    """Gives the previous model's vectors of the new graph."""
    why_a_fragment: Callable[[Graph, Array], str | None]

    def inherited_settings(self, estimator: Any, fixed: Sequence[str]) -> dict[str, Any]:
        """The previous settings, for those left at their defaults. The `fixed` cannot change."""
        defaults, previous = {f.name: f.default for f in fields(estimator)}, self.previous.settings
        chosen = [name for name in previous if getattr(estimator, name) != defaults[name]]
        for name in chosen:
            if name in fixed and str(getattr(estimator, name)) != str(previous[name]):
                raise InputError(
                    f"The previous model has `{name}={previous[name]!r}`, which a refit cannot "
                    "change: leave that setting out, or fit without `previous=`."
                )
        return {name: value for name, value in previous.items() if name not in chosen}

    def check(self, graph: Graph) -> None:
        if graph.is_collection != (before := self.previous.task.collection):
            kinds = "one graph", "a collection"
            raise InputError(
                f"The previous model was fitted on {kinds[before]}, "
                f"and this is {kinds[graph.is_collection]}."
            )
        if graph.n_edges and (snapshot := self.previous.snapshot) and not snapshot.degrees.any():
            raise InputError(
                "The previous model was fitted without edges, so a refit could not learn from "
                "them: fit without `previous=`."
            )
        known = {name for table in self.previous.schema.nodes for name in table.columns}
        if new := [n for table in graph.schema.nodes for n in table.features if n not in known]:
            warn(
                f"A refit reads the previous model's columns, and so not {listed(new)}: "
                "to use them, fit without `previous=`."
            )

    @staticmethod
    def epochs(usual: int) -> int:
        return math.ceil(_EPOCH_SHARE * usual)

    def realign(self, graph: Graph, outputs: Array) -> tuple[Space, Snapshot | None, pd.DataFrame]:
        """Move the new networks' outputs into the space, in place.

        It returns the space with that move, the previous snapshot if the graph has its nodes, and
        the drift.
        """
        snapshot = self._snapshot_of(graph, outputs)
        # Positions change with each refit, and errors would add up unless the vectors that nodes
        # first had are the reference. But a map onto those also undoes real change in the graph.
        if snapshot and self.previous.features.recognizes(graph, refit=True):
            rows, targets = snapshot.anchors_in(graph)
        else:
            before, rows = self.transform(), BlockStore.sample_of(np.arange(len(outputs)))
            targets = read_rows(before, rows).numpy()
        space = self.space.aligned(read_rows(outputs, rows).numpy(), targets)
        vectors = space.place(outputs)
        if reason := self.why_a_fragment(graph, vectors):
            warn(f"{reason}. A refit needs the old edges as well as the new ones.")
        if snapshot:
            drift = snapshot.drift(graph, vectors)
        else:
            drift = pd.DataFrame({"distance": cosine_distances(vectors, before, targets.mean(0))})
        return space, snapshot, _ranked(graph.items(space.of_graphs).index.ids, drift)

    def _snapshot_of(self, graph: Graph, outputs: Array) -> Snapshot | None:
        if (snapshot := self.previous.snapshot) is None or self.space.of_graphs:
            return None
        rows, anchors = snapshot.anchors_in(graph)
        # The networks have changed little, so the last alignment still shows who is who.
        placed = self.space.place(read_rows(outputs, rows).numpy())
        return snapshot if snapshot.describes(placed, anchors) else None


def drift_sentence(drift: pd.DataFrame) -> str:
    median, high = drift["distance"].quantile([0.5, 0.9])
    far = f"by a median cosine distance of {median:.3f}, and a tenth of them by over {high:.3f}"
    if "edges_now" not in drift:
        vectors = counted(len(drift), "vector")
        return f"Drift: {vectors} differ from those that the previous model gives this data {far}."
    changes = ", ".join(f"{count:,} {kind}" for kind, count in drift.attrs.items() if count)
    moved = f"Drift: {counted(len(drift), 'known node')} moved {far}"
    return f"{moved} (nodes: {changes})." if changes else f"{moved}."


def _ranked(ids: Array, drift: pd.DataFrame) -> pd.DataFrame:
    """The known rows with their ids, from the one that moved most."""
    known = drift.assign(id=ids)[["id", *drift.columns]].dropna(subset="distance")
    table = known.sort_values("distance", ascending=False, kind="stable", ignore_index=True)
    table.attrs = {"new": len(drift) - len(known), "removed": 0} | drift.attrs
    return table
