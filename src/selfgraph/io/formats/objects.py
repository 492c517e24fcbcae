"""Other libraries' graphs. They are known by their classes' names, so none is imported."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from selfgraph.errors import InputError
from selfgraph.graph import Array, as_ids, linked
from selfgraph.io.arrays import as_matrix
from selfgraph.io.joining.network import Network, checked_weights, from_matrix
from selfgraph.io.tables import Table
from selfgraph.wording import listed


def is_a(data: Any, package: str, *classes: str) -> bool:
    return any(
        kind.__module__.partition(".")[0] == package and kind.__name__ in classes
        for kind in type(data).__mro__
    )


def from_anndata(data: Any) -> Network:
    """The cells' neighbours and `X`. Nothing in `obs` is read, as that is where the labels are."""
    names = [name for name in data.obsp if not name.endswith("distances")]
    names = ["connectivities"] if "connectivities" in names else names
    if len(names) != 1:
        raise InputError(
            "The AnnData needs its graph in obsp['connectivities'], as scanpy.pp.neighbors "
            f"leaves it, but obsp has {listed(list(data.obsp)) or 'nothing'}."
        )
    values = data.X[:] if data.isbacked else data.X
    return replace(
        from_matrix("The AnnData", data.obsp[names[0]]),
        ids=as_ids(data.obs_names),
        matrix=None if values is None else as_matrix("The AnnData", values),
        notes=[f"Edges: from obsp[{names[0]!r}]."],
    )


def from_pyg(data: Any) -> Network:
    """`y` is the labels, and no mask is read. Edges that are not all mirrored are directed."""
    if is_a(data, "torch_geometric", "HeteroData") or "adj_t" in data or "adj" in data:
        raise InputError(
            "A PyG graph needs one edge_index: see to_homogeneous(), and leave out ToSparseTensor."
        )
    size, pairs = data.num_nodes or 0, _array(data.edge_index)
    sources, targets = np.empty((2, 0), int) if pairs is None else pairs
    pattern = linked(sources, targets, size)
    weights = _array(data.edge_weight)
    if weights is not None:
        weights = checked_weights("The PyG graph", weights.ravel(), sources, targets)
        pattern = sparse.csr_array((weights, (sources, targets)), (size, size))
    directed = bool(abs(pattern - pattern.T).sum() > 1e-6 * pattern.sum())
    once = slice(None) if directed else sources <= targets
    columns = pd.DataFrame(_array(data.edge_attr)).add_prefix("edge_attr_")
    if len(columns.columns) and len(columns) != len(sources):
        raise InputError("The PyG graph's edge_attr must have a row for each edge.")
    features, labels = _array(data.x), _array(data.y)
    if features is not None and features.shape[0] != size:
        raise InputError(f"The PyG graph has {size:,} nodes, but x has {features.shape[0]:,} rows.")
    return Network(
        np.arange(size),
        sources[once],
        targets[once],
        None if weights is None else weights[once],
        directed=directed,
        edge_columns=Table("edge_attr", columns.iloc[once]) if len(columns.columns) else None,
        lists_nodes=True,
        matrix=None if features is None else as_matrix("The PyG graph", features),
        labels=labels
        if labels is not None and labels.ndim < 3 and labels.shape[:1] == (size,)
        else None,
        label_names=["y"],
    )


def from_pyg_graphs(graphs: Any) -> tuple[Network, Array, Array | None]:
    """A batch, a data set or a list: its nodes, each graph's size, and the graphs' labels."""
    batches = sys.modules["torch_geometric.data"].Batch  # These graphs have loaded it.
    try:
        batch = graphs if isinstance(graphs, batches) else batches.from_data_list(list(graphs))
    except (KeyError, RuntimeError) as error:
        raise InputError(f"The PyG graphs must all have the same attributes ({error}).") from None
    network, labels = from_pyg(batch), _array(batch.y)
    sizes = np.diff(_array(batch.ptr))
    return network, sizes, labels if labels is not None and len(labels) == len(sizes) else None


def holds_only(items: Sequence[Any], package: str, kind: str) -> bool:
    return bool(items) and all(is_a(item, package, kind) for item in items)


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
