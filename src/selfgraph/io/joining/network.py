"""What every reader of edges hands over: the input's contents, before any rule is applied."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, EdgeFeatures, Matrix, linked, mirrored
from selfgraph.io.joining.roles import Described
from selfgraph.io.tables import Column, Table
from selfgraph.io.tables.columns import read_feature
from selfgraph.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Network:
    """Distinct ids, and each listed edge as two rows of them, repeats and self-loops included."""

    ids: Array
    sources: Array
    targets: Array
    weights: Array | None = None
    directed: bool | None = None
    """What the input itself says, if anything."""
    edge_columns: Table | None = None
    """The columns to make features of, with a row for each edge."""
    sides: tuple[str, ...] = ()
    """The prefixes of a bipartite graph's ids."""
    lists_nodes: bool = False
    """Whether the input has its own list of nodes, which the next three fields follow."""
    attributes: Described | None = None
    matrix: Matrix | None = None
    labels: Array | None = None
    label_names: Sequence[str] = ()
    claimed: Mapping[str, Sequence[Column]] = field(default_factory=dict)
    """The names under `label` and `keep` that meant `labels` and `matrix`."""
    notes: list[str] = field(default_factory=list)

    def adjacency(self, directed: bool) -> tuple[sparse.csr_array, list[str]]:
        """The edges' matrix, and a count of the rows that gave no edge of their own."""
        size, real = len(self.ids), self._real()
        count = len(self.sources) if isinstance(real, slice) else np.count_nonzero(real)
        if self.weights is None:
            matrix = linked(self.sources, self.targets, size, both_ways=not directed)
        else:
            ends = self.sources[real], self.targets[real]
            matrix = sparse.csr_array((self.weights[real], ends), (size, size))
            matrix = matrix if directed else mirrored(matrix)
        merged = count - matrix.nnz // (1 if directed else 2)
        # A matrix lists each undirected edge both ways, which is not worth a note.
        twice = self.lists_nodes and not directed and merged == matrix.nnz // 2
        loops = np.count_nonzero(self.sources == self.targets)
        zeros = len(self.sources) - count - loops
        counts = {
            f"merged {counted(merged, 'row')} into edges already listed": merged and not twice,
            f"left out {counted(loops, 'self-loop')}": loops,
            f"left out {counted(zeros, 'edge')} of weight 0": zeros,
        }
        return matrix, [f"Edges: {what}." for what, count in counts.items() if count]

    def edge_features(self) -> EdgeFeatures | None:
        if (table := self.edge_columns) is None or not table.names:
            return None
        real = self._real()
        values = pd.DataFrame({name: read_feature(table, name) for name in table.names})
        values = values.iloc[real].reset_index(drop=True)
        return EdgeFeatures(self.sources[real], self.targets[real], values)

    def _real(self) -> Any:
        """The rows that are edges."""
        real = self.sources != self.targets
        if self.weights is not None:
            real &= self.weights != 0
        return slice(None) if real.all() else real


def side_name(column: str) -> str:
    """What the ids in a column are ids of.

    >>> side_name("user_id"), side_name("movieId"), side_name("Paid")
    ('user', 'movie', 'paid')
    """
    return re.sub(r"(?<=.)[_ ](?i:id)$|(?<=[a-z])(Id|ID)$", "", column).casefold()


def from_matrix(
    title: object, matrix: Any, first: int = 0, bipartite: bool | None = None
) -> Network:
    """An adjacency whose nodes are numbered from `first`."""
    entries = sparse.coo_array(matrix)
    height, width = entries.shape
    ids: Array = np.arange(first, first + height)
    if bipartite:
        sides = {"row": height, "column": width}
        names = (f"{side}:{first + n}" for side, size in sides.items() for n in range(size))
        ids = np.fromiter(names, object)
    elif height != width:
        raise InputError(
            f"{title} is a matrix of {height:,} by {width:,}: an adjacency is square, "
            "unless it is read with --bipartite."
        )
    weights = checked_weights(title, entries.data, entries.row + first, entries.col + first)
    return Network(
        ids,
        entries.row,
        entries.col + (height if bipartite else 0),
        None if (weights == 1).all() else weights,
        sides=("row", "column") if bipartite else (),
        lists_nodes=True,
    )


def checked_weights(title: object, weights: Array, sources: Array, targets: Array) -> Array:
    if weights.dtype.kind not in "biuf" or weights.shape != sources.shape:
        raise InputError(f"{title} must have one real number as the weight of each edge.")
    for bad in np.flatnonzero(~np.isfinite(weights) | (weights < 0))[:1]:
        raise InputError(
            f"{title} has the weight {weights[bad]} at ({sources[bad]}, {targets[bad]}), "
            "but weights must be finite numbers of 0 or more."
        )
    return weights.astype(np.float64, copy=False)


def side_by_side(title: str, parts: Sequence[Network]) -> Network:
    """Separate graphs as one, so that each column is judged once, on all of its values."""
    linked_parts = [part for part in parts if len(part.sources)] or parts
    starts = np.cumsum([0, *(len(part.ids) for part in parts)])
    shifts = np.repeat(starts[:-1], [len(part.sources) for part in parts])
    weights = [np.ones(len(p.sources)) if p.weights is None else p.weights for p in parts]
    matrices = [part.matrix for part in parts if part.matrix is not None]
    if matrices and (len(matrices) < len(parts) or len({m.shape[1] for m in matrices}) > 1):
        widths = {0 if part.matrix is None else part.matrix.shape[1] for part in parts}
        raise InputError(f"{title} has graphs with {listed(sorted(widths))} features.")
    described = [part.attributes for part in parts if part.attributes]
    nodes = _stacked(
        title, [(p.attributes.table if p.attributes else None, len(p.ids)) for p in parts]
    )
    labels = [*{name for part in described for name in part.labels}]
    drawing = [*{name for part in described for name in part.drawing}]
    stack: Any = sparse.vstack if any(map(sparse.issparse, matrices)) else np.vstack
    return Network(
        np.arange(starts[-1]),
        np.concatenate([part.sources for part in parts]) + shifts,
        np.concatenate([part.targets for part in parts]) + shifts,
        np.concatenate(weights) if any(part.weights is not None for part in parts) else None,
        directed=one_direction(title, [part.directed for part in linked_parts]),
        edge_columns=_stacked(title, [(p.edge_columns, len(p.sources)) for p in parts]),
        lists_nodes=True,
        attributes=None if nodes is None else Described(nodes, labels=labels, drawing=drawing),
        matrix=stack(matrices) if matrices else None,
        claimed=parts[0].claimed,
        notes=[note for part in parts for note in part.notes],
    )


def one_direction(title: str, directions: Sequence[bool | None]) -> bool | None:
    if len({*map(bool, directions)}) > 1:
        raise InputError(f"{title} has directed and undirected graphs, but must have one kind.")
    return directions[0]


def _stacked(title: str, parts: list[tuple[Table | None, int]]) -> Table | None:
    tables = [table for table, _ in parts if table is not None and table.names]
    if not tables:
        return None
    frames = [pd.DataFrame(index=range(rows)) if t is None else t.frame for t, rows in parts]
    frame = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
    return replace(tables[0], title=title, frame=frame.set_axis(range(1, len(frame) + 1)))
