"""Graphs of PyG and AnnData. They are known by their classes' names, so neither is imported."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, Graph, Membership, adjacency_of
from selfgraph.graph.features import MATRIX_COLUMN
from selfgraph.index import NodeIndex
from selfgraph.io.formats.arrays import as_matrix
from selfgraph.io.formats.matrices import from_matrix
from selfgraph.io.source import Source, edge_table, node_table
from selfgraph.schema import Options, Table
from selfgraph.schema.model import checked_type
from selfgraph.wording import listed


def is_a(data: Any, package: str, name: str) -> bool:
    classes = type(data).__mro__
    return any(
        each.__module__.partition(".")[0] == package and each.__name__ == name for each in classes
    )


def are_all(items: Any, package: str, name: str) -> bool:
    is_list = isinstance(items, list | tuple)
    return is_list and bool(items) and all(is_a(item, package, name) for item in items)


def is_list_of_graphs(items: Any) -> bool:
    """Whether it is a list whose items must be read one by one."""
    if not isinstance(items, list | tuple):
        return False
    kinds = {type(item): item for item in items}.values()
    own = any(
        isinstance(item, Graph | pd.DataFrame)
        or sparse.issparse(item)
        or is_a(item, "anndata", "AnnData")
        for item in kinds
    )
    return (
        own
        or not items
        or len(
            {type(item).__module__.partition(".")[0] for item in kinds}
            & {"networkx", "torch_geometric"}
        )
        > 1
    )


def from_anndata(data: Any) -> Source:
    """The cells' neighbours and `X`. Nothing in `obs` is read, as that is where the labels are."""
    names = [name for name in data.obsp if not name.endswith("distances")]
    names = ["connectivities"] if "connectivities" in names else names
    if len(names) != 1:
        raise InputError(
            "The AnnData needs its graph in obsp['connectivities'], as scanpy.pp.neighbors "
            f"leaves it, but obsp has {listed(list(data.obsp)) or 'nothing'}."
        )
    return replace(
        from_matrix("The AnnData", data.obsp[names[0]]),
        index=NodeIndex.of(data.obs_names),
        nodes=[
            _nodes("The AnnData", np.arange(data.n_obs), data.X[:] if data.isbacked else data.X)
        ],
        notes=[f"Edges: from obsp[{names[0]!r}]."],
    )


def from_pyg(data: Any) -> Source:
    """`y` is the labels, and no mask is read. Edges that are not all mirrored are directed."""
    title, size = "The PyG graph", data.num_nodes or 0
    edges = _edges(title, data, (size, size))
    sources, targets = np.asarray(edges.nodes)
    matrix = adjacency_of(sources, targets, size)
    if (weights := edges.role("weight")) is not None:
        matrix = sparse.csr_array((weights.to_numpy(), (sources, targets)), (size, size))
    directed = bool(abs(matrix - matrix.T).sum() > 1e-6 * abs(matrix).sum())
    if not directed and _mirrors_are_alike(edges):
        edges = edges.take(sources <= targets)
    nodes = _nodes(title, np.arange(size), _array(data.x), _array(data.y))
    return Source([edges], [nodes], index=NodeIndex(np.arange(size)), directed=directed)


def from_hetero_data(data: Any, directed: bool | None) -> Source:
    """Each type's nodes count from 0. Only a `directed` graph needs ToUndirected's relations."""
    sizes = {name: data[name].num_nodes or 0 for name in data.node_types}
    for key in data.edge_types:  # PyG does not count the nodes of a type that has no attributes.
        for name, ends in zip(key[::2], _pairs(data[key]), strict=True):
            if name not in data.node_types or not data[name].num_nodes:
                sizes[name] = max(sizes.get(name, 0), int(ends.max(initial=-1)) + 1)
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    ids = [f"{checked_type(name)}:{row}" for name, size in sizes.items() for row in range(size)]
    source = Source([], index=NodeIndex.typed(NodeIndex.of(ids).ids))
    for name in (name for name in data.node_types if sizes[name]):
        x, y = (_array(data[name].get(key)) for key in "xy")
        source.nodes.append(
            _nodes(f"The type {name!r}", starts[name] + np.arange(sizes[name]), x, y)
        )
        source.nodes[-1].schema.node_type = checked_type(name)
    for head, relation, tail in data.edge_types:
        is_reverse = relation.startswith("rev_") and (tail, relation[4:], head) in data.edge_types
        if directed or not is_reverse:
            edges = _edges(
                f"The relation {relation!r}", data[head, relation, tail], (sizes[head], sizes[tail])
            )
            edges.nodes = edges.nodes + np.array([[starts[head]], [starts[tail]]])
            edges.schema.source_type, edges.schema.target_type = map(checked_type, (head, tail))
            edges.schema.relation = relation
            source.edges.append(edges)
    source.edges = source.edges or [edge_table("The graph", np.empty((2, 0), int))]
    return source


def from_pyg_graphs(graphs: Any, options: Options) -> Source:
    """A batch, a data set or a list."""
    options.allow_only("PyG's graphs")
    batches = sys.modules["torch_geometric.data"].Batch  # These graphs have loaded it.
    try:
        batch = graphs if isinstance(graphs, batches) else batches.from_data_list(list(graphs))
    except (KeyError, RuntimeError) as error:
        raise InputError(f"The PyG graphs must all have the same attributes ({error}).") from None
    if is_a(batch, "torch_geometric", "HeteroData"):
        raise InputError("A collection cannot have node types: see PyG's to_homogeneous().")
    source, sizes = from_pyg(batch), np.diff(_array(batch.ptr))
    source.index = NodeIndex.positions(sizes.sum())
    source.membership = Membership(NodeIndex.positions(len(sizes)), sizes=sizes)
    source.graphs = [_nodes("The PyG graphs", np.arange(len(sizes)), None, _array(batch.y))]
    return source


def _nodes(title: str, rows: Array, x: Any, y: Any = None) -> Table:
    table = node_table(title, rows)
    if x is not None and x.shape[0] != len(rows):
        raise InputError(f"{title} has {len(rows):,} nodes, but x has {x.shape[0]:,} rows.")
    for name, role, values in (MATRIX_COLUMN, "vector", x), ("y", "label", y):
        if values is not None and 0 < values.ndim < 3 and values.shape[0] == len(rows):
            table.matrices[name], table.schema.columns[name] = as_matrix(title, values), role
    return table


def _pairs(store: Any) -> Array:
    if "adj_t" in store or "adj" in store:
        raise InputError("A PyG graph needs an edge_index: leave out ToSparseTensor.")
    return _array(store.edge_index) if "edge_index" in store else np.empty((2, 0), int)


def _edges(title: str, store: Any, sizes: tuple[int, int]) -> Table:
    pairs = _pairs(store)
    if ((pairs < 0) | (pairs >= np.array(sizes)[:, None])).any():
        raise InputError(f"{title} has an edge_index beyond its numbers of nodes, {sizes}.")
    frame = pd.DataFrame(_array(getattr(store, "edge_attr", None))).add_prefix("edge_attr_")
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    roles = dict.fromkeys(columns, "number")
    is_edge_time = "edge_time" not in store and "time" in store and store.is_edge_attr("time")
    for name, role in ("edge_weight", "weight"), ("time" if is_edge_time else "edge_time", "time"):
        if name in store:
            columns[name], roles[name] = _array(store[name]).ravel(), role
    for name in (name for name, values in columns.items() if len(values) != pairs.shape[1]):
        raise InputError(f"{title} must have a value of {name} for each edge.")
    return edge_table(title, pairs, columns, columns=roles)


def _mirrors_are_alike(edges: Table) -> bool:
    """Whether each edge has the same columns in both directions."""
    if not edges.schema.features:
        return True
    values, (sources, targets) = (
        edges.frame[[*edges.schema.features]].to_numpy(),
        np.asarray(edges.nodes),
    )
    forward, backward = np.lexsort((sources, targets)), np.lexsort((targets, sources))
    return np.array_equal(values[forward], values[backward], equal_nan=True)


def _array(tensor: Any) -> Any:
    if tensor is None or not hasattr(tensor, "detach"):
        return None if tensor is None else np.asarray(tensor)
    tensor = tensor.detach().cpu()
    tensor = tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    places = tuple(entries.indices().numpy())
    return sparse.csr_array((entries.values().numpy(), places), tuple(tensor.shape))
