"""The graph that a link predictor ranks, as plain data for its model file."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.features.state import State
from selfgraph.graph import EdgeList
from selfgraph.index import NodeIndex
from selfgraph.methods.links.context import Columns
from selfgraph.methods.links.features import EndColumns
from selfgraph.methods.links.graph import LinkGraph

_EDGE_LISTS = ("links", "others", "negatives")
_EDGE_ARRAYS = ("sources", "targets", "weights", "times")
_ENDS = ("source_columns", "target_columns")


def graph_state(index: NodeIndex, graph: LinkGraph, columns: EndColumns) -> State:
    ids = index.ids
    return {
        "ids": ids if ids.dtype.kind in "iuf" else [*map(_plain, ids.tolist())],
        "typed": index.types is not None,
        "sources": graph.sources,
        "targets": graph.targets,
        "symmetric": graph.symmetric,
        **{name: _edges_state(getattr(graph, name)) for name in _EDGE_LISTS},
        **{name: each and _columns_state(each) for name, each in zip(_ENDS, columns, strict=True)},
    }


def restore_graph(state: State) -> tuple[NodeIndex, LinkGraph, EndColumns]:
    ids = state["ids"]
    ids = np.fromiter(map(_hashable, ids), object, len(ids)) if isinstance(ids, list) else ids
    edges = {name: _restore_edges(state[name]) for name in _EDGE_LISTS}
    graph = LinkGraph(
        len(ids), state["sources"], state["targets"], symmetric=state["symmetric"], **edges
    )
    sources, targets = (state[name] and _restore_columns(state[name]) for name in _ENDS)
    return NodeIndex.typed(ids) if state["typed"] else NodeIndex(ids), graph, (sources, targets)


def _plain(value: Any) -> Any:
    """An id as JSON. One that is no number, string or tuple of those is known by its text."""
    if isinstance(value, tuple):
        return [*map(_plain, value)]
    return value if isinstance(value, int | float | str | np.number) else str(value)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _edges_state(edges: EdgeList) -> State:
    relations = edges.relations
    names = (
        None if relations is None else {"codes": relations.codes, "names": [*relations.categories]}
    )
    return {name: getattr(edges, name) for name in _EDGE_ARRAYS} | {"relations": names}


def _restore_edges(state: State) -> EdgeList:
    named = state["relations"]
    relations = named and pd.Categorical.from_codes(named["codes"], named["names"])
    return EdgeList(**{name: state[name] for name in _EDGE_ARRAYS}, relations=relations)


def _columns_state(columns: Columns) -> State:
    if (terms := columns.terms) is None:
        return {"vectors": columns.vectors, "terms": None}
    parts = {"data": terms.data, "indices": terms.indices, "indptr": terms.indptr}
    return {"vectors": columns.vectors, "terms": parts | {"width": terms.shape[1]}}


def _restore_columns(state: State) -> Columns:
    vectors, terms = state["vectors"], state["terms"]
    if terms is not None:
        parts = terms["data"], terms["indices"], terms["indptr"]
        terms = sparse.csr_array(parts, (len(vectors), terms["width"]))
    return Columns(vectors, terms)
