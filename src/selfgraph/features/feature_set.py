"""Choose and fit the features that an estimator uses, and put them side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.features.affinity import StructuralFeatures
from selfgraph.features.base import FeatureMap, edgeless, features_of
from selfgraph.features.columns import TableEncoder
from selfgraph.features.columns.terms import Terms
from selfgraph.features.degrees import DegreeFeatures, RoleFeatures
from selfgraph.features.edges import PooledEdges, edge_columns, edge_values
from selfgraph.features.given import GivenFeatures, Scaling
from selfgraph.features.groups import ColumnGroup
from selfgraph.features.matrices import as_dense, hstack, spaced_rows, varies
from selfgraph.features.missing import missing_rows
from selfgraph.features.positions import Positions
from selfgraph.features.sentences import SentenceFeatures, TextColumn
from selfgraph.features.state import Saved, saved_as
from selfgraph.features.text_encoder import TextEncoder
from selfgraph.features.typed import TypedFeatures
from selfgraph.graph import Collection, Features, Graph, Matrix
from selfgraph.memory import check_budget, release
from selfgraph.sparse import BlockStore, baseline_memory

_BLOCK_CELLS = 2**23
_MANY_ROWS = 50_000
_BYTES_PER_TERM = 24  # An index and a weight, which are copied twice as blocks are joined.
_MAX_MISSING = 0.1  # If a larger share of the nodes has no features, structure is added.
_BYTES_PER_POSITION = 3000  # As part of the feature matrix, positions are held whole, with copies.


@dataclass(frozen=True, eq=False)
class FeatureSet(Saved, kind="feature set"):
    """An estimator's fitted features, which it keeps as `features_`."""

    parts: list[FeatureMap] = saved_as("parts", FeatureMap)
    """The maps whose outputs, side by side, are the feature matrix."""
    positional: FeatureMap | None = saved_as("positional", FeatureMap, default=None)
    """The default model's positions. They are a second input, and no part of the feature matrix."""
    omissions: Sequence[str] = ()
    """Phrases for the fit's summary: what gave no features, and why."""

    @classmethod
    def fit(
        cls, graph: Graph, choice: str, scaling: Scaling, store: BlockStore | None = None
    ) -> Self:
        """`choice` is the estimators' setting `features`."""
        self = cls.fit_without_structure(graph, choice, scaling)
        store = store or BlockStore.in_memory(graph.n_nodes)
        required = self.requires_structure(graph, choice)
        if not (required or (choice == "auto" and self._describes_few(graph))):
            return self
        needed = baseline_memory(graph) + _BYTES_PER_POSITION * graph.n_nodes
        check_budget(needed, store.context.budget, ", or use `features='degrees'`")
        return replace(self, parts=[*self.parts, Positions.fit(graph, store, required)])

    @classmethod
    def fit_without_structure(cls, graph: Graph, choice: str, scaling: Scaling) -> Self:
        names = choice.split("+")
        if choice == "auto":
            names = ["given"] * bool(graph.features_by_type) + ["degrees"] * graph.is_collection
            names += ["edges"] * bool(edge_columns(graph))
        parts: list[FeatureMap] = []
        omissions: list[str] = []
        for name in names:
            if name == "given":
                parts += _given(graph, scaling, choice == "auto", omissions)
            elif name == "edges":
                parts += _edges(graph, scaling, parts, omissions)
            elif name == "structure":
                _refuse_collection(graph)
            else:
                parts.append(RoleFeatures() if name == "roles" else DegreeFeatures())
        self = cls(parts, omissions=omissions)
        if not parts and not self.requires_structure(graph, choice):
            raise InputError(
                f"`features={choice!r}` leaves nothing to learn from ({'; '.join(omissions)}): "
                "use `features='auto'`."
            )
        return self

    def refit(
        self, graph: Graph, store: BlockStore, relation_weights: Mapping[str, float] | None = None
    ) -> Self:
        """With the positions brought up to date. Columns are encoded as they were."""

        def updated(part: Any) -> Any:
            return part.refit(graph, store, relation_weights) if type(part) is Positions else part

        return replace(self, parts=[*map(updated, self.parts)], positional=updated(self.positional))

    def with_text_model(self, graph: Graph, encoder: TextEncoder) -> Self:
        """These features, and the encoder's vectors of the text columns that they read."""
        if not (columns := self.text_columns):
            raise InputError(
                "`text_model=` needs a text column among the nodes' features, and there is none: "
                "leave it out, or name one as in `types={'title': 'text'}`."
            )
        return replace(self, parts=[*self.parts, SentenceFeatures.fit(graph, columns, encoder)])

    def requires_structure(self, graph: Graph, choice: str) -> bool:
        """Whether the user asked for it, or nothing else describes one graph's nodes."""
        return "structure" in choice or (
            choice == "auto" and not (graph.is_collection or self.given)
        )

    @property
    def maps(self) -> list[FeatureMap]:
        """The parts, and then the positional features if there are any."""
        return [*self.parts, *filter(None, [self.positional])]

    @property
    def given_by_type(self) -> dict[str | None, GivenFeatures | TableEncoder]:
        """The encoders of the nodes' own features. The key None stands for all nodes."""
        pairs: list[tuple[str | None, FeatureMap]] = []
        for part in self.parts:
            if isinstance(part, TypedFeatures):
                pairs += zip(part.types, part.parts, strict=True)
            else:
                pairs.append((None, part))
        return {
            name: part for name, part in pairs if isinstance(part, GivenFeatures | TableEncoder)
        }

    @property
    def given(self) -> list[GivenFeatures | TableEncoder]:
        return [*self.given_by_type.values()]

    @property
    def columns(self) -> list[str]:
        """The names of the node columns that it reads."""
        tables = [part for part in self.given if isinstance(part, TableEncoder)]
        return [name for table in tables for name in table.columns]

    @property
    def text_columns(self) -> list[TextColumn]:
        """Those of the node columns that hold text."""
        return [
            TextColumn(node_type, name, table.column_length)
            for node_type, table in self.given_by_type.items()
            if isinstance(table, TableEncoder)
            for name in table.text_columns
        ]

    @property
    def sentences(self) -> SentenceFeatures | None:
        """The part that comes from a text model."""
        return next((part for part in self.parts if isinstance(part, SentenceFeatures)), None)

    @property
    def edge_columns(self) -> list[str]:
        tables = [part.table for part in self.parts if isinstance(part, PooledEdges)]
        return [name for table in tables for name in table.columns]

    def transform(
        self,
        data: Graph | Collection,
        store: BlockStore | None = None,
        encoder: TextEncoder | None = None,
    ) -> Matrix:
        """The feature matrix. With `store`, a large one is made in blocks, perhaps in a file.

        Without an `encoder`, the fitted text model, if there is one, is loaded for this call.
        """
        graph = Graph.of(data)
        # `StructuralFeatures` are the positions of models that were saved in format 3 or earlier.
        if any(isinstance(part, StructuralFeatures) for part in self.parts) or any(
            isinstance(part, Positions) and part.required for part in self.maps
        ):
            _refuse_collection(graph)
        if not self.parts:
            return np.zeros((graph.n_nodes, 0), np.float32)
        given: Any = features_of(graph) if any(part.row_wise for part in self.parts) else None
        width = 1 if given is None else given.shape[1]
        whole: dict[FeatureMap, Matrix] = {}
        if sentences := self.sentences:
            encoder = encoder or TextEncoder(sentences.model, store or BlockStore.in_memory(0))
            whole[sentences] = sentences.transform(graph, encoder)
            width += sentences.width
        whole |= {p: p.transform(graph) for p in self.parts if not (p.row_wise or p in whole)}
        if store is not None and graph.n_nodes > _MANY_ROWS and isinstance(given, pd.DataFrame):
            self._check_size(graph, given, store.context.budget)
        step = 1 + _BLOCK_CELLS // width
        if store is None or graph.n_nodes <= 2 * step or sparse.issparse(given):
            return hstack([p.transform(graph) if p.row_wise else whole[p] for p in self.parts])

        def block(rows: slice) -> Matrix:
            some = graph if given is None else edgeless(getattr(given, "iloc", given)[rows])
            release(*whole.values())
            return hstack([p.transform(some) if p.row_wise else whole[p][rows] for p in self.parts])

        blocks = [slice(start, start + step) for start in range(0, graph.n_nodes, step)]
        if isinstance(block(slice(0, 1000)), np.ndarray):
            return store.collect(lambda rows: torch.from_numpy(as_dense(block(rows))), blocks)
        return sparse.vstack([sparse.csr_array(block(rows)) for rows in blocks], format="csr")

    def describe(self, data: Graph | Collection) -> str:
        """A sentence for the summary: where the features of the graph come from."""
        graph = Graph.of(data)
        unused = not self.given and bool(graph.features_by_type)
        phrases = [part.describe(graph) for part in self.maps]
        phrases += ["the graph's own are not used"] * unused + [*self.omissions]
        return f"Features: {'; '.join(phrases)}."

    def groups(self, graph: Graph) -> list[ColumnGroup]:
        """Where the feature matrix's columns come from, in order."""
        return [group for part in self.parts for group in part.groups(graph)]

    def problems(self, graph: Graph) -> list[str]:
        """A warning for each way in which the graph does not suit the fit."""
        return [problem for part in self.maps for problem in part.problems(graph)]

    def recognizes(self, graph: Graph, refit: bool = False) -> bool:
        """Whether it has positions, and these show the graph to be a version of the fitted one."""
        return any(isinstance(p, Positions) and p.recognizes(graph, refit) for p in self.maps)

    def _check_size(self, graph: Graph, table: pd.DataFrame, budget: int) -> None:
        """Terms are encoded in memory, so a sample tells first whether they will fit."""
        encodings = [e for p in self.parts if isinstance(p, TableEncoder) for e in p.encodings]
        sample = table.iloc[spaced_rows(len(table))]
        entries = sum(each.encode(sample).nnz for each in encodings if isinstance(each, Terms))
        needed = _BYTES_PER_TERM * entries * len(table) / len(sample)
        check_budget(
            baseline_memory(graph, streamed=True) + needed, budget, ", or `drop=` a column of text"
        )

    def _describes_few(self, graph: Graph) -> bool:
        """Whether this is one graph, many of whose nodes have no features."""
        if graph.is_collection or not graph.n_edges:
            return False
        nodes = graph.replace(adjacency=sparse.csr_array(graph.adjacency.shape), edges=None)
        some = nodes.subgraph(np.arange(graph.n_nodes)[spaced_rows(graph.n_nodes)])
        given = [part for part in self.parts if not isinstance(part, PooledEdges)]
        return bool(missing_rows(some, FeatureSet(given).transform(some)).mean() > _MAX_MISSING)


def _given(graph: Graph, scaling: Scaling, auto: bool, omissions: list[str]) -> list[FeatureMap]:
    """The encoder of the nodes' own features, unless none is of use. It adds why to `omissions`."""

    def fit(name: str | None, values: Features) -> FeatureMap | None:
        if not isinstance(values, pd.DataFrame):
            constant = not (graph.is_collection or graph.n_nodes == 1 or varies(values))
            return None if auto and constant else GivenFeatures.fit(edgeless(values), scaling)
        table = TableEncoder.fit(
            values, graph.schema.node_features(name), scaling, graph.is_collection
        )
        omissions.extend([] if table.columns else table.omissions())
        return table if table.columns else None

    by_type = graph.features_by_type or {None: features_of(graph)}
    parts = {name: part for name, values in by_type.items() if (part := fit(name, values))}
    if None in parts or not parts:
        return [*parts.values()]
    firsts = {name: edgeless(by_type[name][:1]) for name in parts}
    widths = [part.transform(firsts[name]).shape[1] for name, part in parts.items()]
    return [TypedFeatures([*map(str, parts)], [*parts.values()], widths)]


def _edges(
    graph: Graph, scaling: Scaling, others: list[FeatureMap], omissions: list[str]
) -> list[FeatureMap]:
    """The pooled edge columns, unless none is of use."""
    if not (types := edge_columns(graph)):
        raise InputError("`features='edges'` needs edge columns, but this graph has none.")
    table = TableEncoder.fit(edge_values(graph)[[*types]], types, scaling, graph.is_collection)
    if not table.columns:
        omissions += table.omissions()
        return []
    # An edge column counts for no more than a node column.
    tables = [part for part in FeatureSet(others).given if isinstance(part, TableEncoder)]
    node_weight = max((part.weight for part in tables), default=1)
    return [PooledEdges.fit(graph, table, min(1, table.weight / node_weight) ** 0.5)]


def _refuse_collection(graph: Graph) -> None:
    if graph.is_collection:
        raise InputError(
            "Structure features belong to the nodes of one graph, so a collection needs a model "
            "fitted with `features='roles'` or `features='degrees'`."
        )
