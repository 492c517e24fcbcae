"""The papers' protocols for scoring the vectors of nodes. Every score is in percent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid

from selfgraph.errors import InputError
from selfgraph.evaluation.papers.probes import Probe, logistic_probe
from selfgraph.graph import Array, Collection, Graph, Matrix
from selfgraph.methods import Estimator
from selfgraph.split import Split

_RATES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)


def micro_f1(labels: Array, predicted: Array) -> float:
    """Micro-averaged F1. With one label a row, it equals the accuracy."""
    return 100 * float(f1_score(labels, predicted, average="micro"))


def split_scores(
    vectors: Matrix, labels: Array, split: Split, probe: Probe = logistic_probe, seed: int = 0
) -> dict[str, float]:
    """Micro-F1 on the test and validation rows, of a probe that saw only the training labels."""
    predicted = probe(vectors, split.train, labels[split.train], seed)
    parts = {"test": split.test, "validation": split.validation}
    return {
        name: micro_f1(labels[rows], predicted[rows]) for name, rows in parts.items() if len(rows)
    }


def embed_inductively(estimator: Estimator, data: Graph | Collection, hidden: Array) -> Array:
    """Fit without the `hidden` nodes and their edges, then embed every node of `data`.

    In a collection, a graph with a hidden node is hidden altogether.
    """
    if (graph := Graph.of(data)).is_collection:
        graphs = graph.graphs
        visible = graph.select_graphs(np.setdiff1d(np.arange(len(graphs)), graphs.owners[hidden]))
    else:
        visible = graph.subgraph(np.setdiff1d(np.arange(graph.n_nodes), hidden))
    estimator.level = "node"
    return estimator.fit(visible).transform(data)


def search(
    estimator: Estimator,
    data: Graph | Collection,
    split: Split,
    grid: Mapping[str, Sequence[Any]] | None = None,
    probe: Probe = logistic_probe,
) -> pd.DataFrame:
    """Each combination of settings with its validation score, best first. No test label is read.

    The default grid is G-BT's: `feature_mask` and `edge_drop`, each from 0 to 0.5.
    """
    grid = grid or {"feature_mask": _RATES, "edge_drop": _RATES}
    if unknown := set(grid) - set(estimator.get_params()):
        raise InputError(f"{estimator.name} has no setting {min(unknown)!r} to search.")
    if (labels := Graph.of(data).labels) is None:
        raise InputError("A search is scored on node labels, and this data has none.")
    without_test, rows = Split(split.train, split.validation, split.test[:0]), []
    for settings in ParameterGrid(grid):
        vectors = clone(estimator).set_params(level="node", **settings).fit_transform(data)
        rows.append(settings | split_scores(vectors, labels, without_test, probe))
    return pd.DataFrame(rows).sort_values(
        "validation", ascending=False, kind="stable", ignore_index=True
    )
