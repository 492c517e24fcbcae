"""Read what a caller says of new nodes: their neighbours' ids, their cells and their type."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.features import FeatureSet
from selfgraph.features.columns import TableEncoder
from selfgraph.graph import Array, Graph
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.methods.online.cells import as_numbers
from selfgraph.methods.online.edges import Links
from selfgraph.methods.online.nodes import Row
from selfgraph.wording import listed


class Linked(NamedTuple):
    """One new node's neighbours, as rows of the graph with the edges' weights."""

    outgoing: dict[int, float]
    incoming: dict[int, float]


class RequestReader:
    def __init__(self, graph: Graph, features: FeatureSet, linked_types: Array) -> None:
        """`linked_types` says for each pair of types whether the graph has edges between them."""
        self.index, self.linked_types = graph.index, linked_types
        self.rows = {text: row for row, text in enumerate(self.index.text.to_pylist())}
        self.types: list[str | None] = [*self.index.type_names] or [None]
        self.any_type = self.types[0]
        given = features.given_by_type
        self.used = {
            name: part.columns if isinstance(part, TableEncoder) else [MATRIX_COLUMN]
            for name in self.types
            if (part := given.get(name, given.get(None)))
        }
        # A caller may pass a whole row of the node table, with its id and its label.
        self.accepted = {
            name: {*self.used.get(name, ())}.union(
                *(table.columns for table in graph.schema.nodes if table.node_type in (name, None))
            )
            for name in self.types
        }

    def knows(self, node: object) -> bool:
        text = str(node)
        return text in self.rows or (not text.isascii() and self.index.align([node])[0] >= 0)

    def read(
        self,
        neighbors: Sequence[Any],
        features: Sequence[Any],
        incoming: Sequence[Any],
        node_type: str | None,
    ) -> tuple[str | None, list[Row], list[Linked]]:
        linked = [Linked(*map(self._edges, pair)) for pair in zip(neighbors, incoming, strict=True)]
        cells = [_cells(each) for each in features]
        if node_type is None:
            node_type = self._likely_type(cells, linked)
        elif (node_type := str(node_type).lower()) not in self.types:
            self.index.rows_of_type(node_type)  # It raises the error.
        return node_type, [self._row(each, node_type) for each in cells], linked

    def links(self, linked: Sequence[Linked], node_type: str | None) -> Links:
        edges = [
            (owner, row, each.outgoing.get(row, 0), each.incoming.get(row, 0))
            for owner, each in enumerate(linked)
            for row in each.outgoing | each.incoming
        ]
        table = np.array(edges, float).reshape(-1, 4).T
        owners, rows = table[:2].astype(int)
        return Links(len(linked), self.types.index(node_type), owners, rows, table[2:])

    def _edges(self, given: Any) -> dict[int, float]:
        """A weight of zero means no edge, and NaN the usual weight."""
        if given is None:
            return {}
        if not isinstance(given, Mapping):
            one = str(given) in self.rows if isinstance(given, tuple) else False
            ids = given if pd.api.types.is_list_like(given) and not one else [given]
            return dict.fromkeys(self._rows(list(ids)), math.nan)
        for node, weight in given.items():
            if not (isinstance(weight, int | float | np.number) and 0 <= weight < math.inf):
                raise InputError(
                    f"Edge weights must be finite and not negative, but {node!r} has {weight!r}."
                )
        pairs = zip(self._rows([*given]), given.values(), strict=True)
        return {row: weight for row, weight in pairs if weight}

    def _rows(self, ids: list[Any]) -> list[int]:
        try:
            return [self.rows[str(each)] for each in ids]
        except KeyError:  # Another spelling is found here, and an unknown id is named.
            return [*self.index.find(ids, "node")]

    def _likely_type(self, cells: Sequence[Any], linked: Sequence[Linked]) -> str | None:
        """The one type that has these columns, or else the one that links to such neighbours."""
        if self.index.types is None:
            return None
        names = {name for each in cells if isinstance(each, Mapping) for name in each}
        types = [name for name in self.types if names <= self.accepted[name]] or self.types
        if not all(isinstance(each, Mapping) for each in cells):
            types = [name for name in types if name in self.used] or types
        if len(types) > 1:
            rows = [row for each in linked for edges in each for row in edges]
            fits = self.linked_types[:, self.index.types.codes[rows]].all(axis=1)
            types = [name for name in types if fits[self.types.index(name)]] or types
        if len(types) > 1:
            raise InputError(
                f"The new node may be of the types {listed(types)}: give `node_type=`."
            )
        return types[0]

    def _row(self, cells: Any, node_type: str | None) -> Row:
        """The cells that the model reads and that are not blank."""
        used = self.used.get(node_type, [])
        if used == [MATRIX_COLUMN] and isinstance(cells, Mapping) and 0 in cells:
            cells = [*cells.values()]  # A row of a matrix, from a data frame.
        if not isinstance(cells, Mapping):
            if MATRIX_COLUMN in used or not used:
                return {MATRIX_COLUMN: cells} if used else {}
            cells = dict(zip(used, as_numbers(cells, len(used), "features"), strict=True))
        if unknown := [name for name in cells if name not in self.accepted[node_type]]:
            whose = "" if node_type is None else f" for the type {node_type!r}"
            raise InputError(
                f"There is no column {listed(unknown)}{whose}; the model reads "
                f"{listed(used, 10) if used else 'none'}."
            )
        return {name: cells[name] for name in used if pd.isna(cells.get(name)) is not True}


def _cells(features: Any) -> Any:
    """A mapping from columns to cells, or a row of numbers as it was given."""
    if isinstance(features, pd.DataFrame):
        if len(features) != 1:
            raise InputError(f"`features=` has {len(features):,} rows: use `embed_batch`.")
        return features.to_dict("records")[0]
    if isinstance(features, pd.Series):
        return features.to_dict()
    return {} if features is None else features
