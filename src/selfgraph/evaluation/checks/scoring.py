"""`evaluate`: how well some vectors predict some labels."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.evaluation.checks.evaluator import MAX_ROWS, Evaluator, mean_and_std, seed_range
from selfgraph.evaluation.checks.inputs import as_labels, as_vectors, has_ids, opened
from selfgraph.evaluation.checks.targets import targets_of
from selfgraph.graph import Graph
from selfgraph.io.tables import Column
from selfgraph.wording import counted


def evaluate(
    vectors: Any,
    labels: Any,
    label: Column | Sequence[Column] | None = None,
    *,
    task: str | None = None,
    seeds: int = 5,
    train_share: float = 0.6,
    level: Literal["node", "graph"] | None = None,
    id_column: Column | None = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """Score vectors by how well a linear model predicts labels from them.

    Parameters
    ----------
    vectors : file, data frame indexed by id, or matrix
    labels : table (a file or data frame), series, mapping, `Graph`, `Collection` or array
        An array has an entry for each vector. The rest are matched by id, and may be partial.
        A matrix has no ids, so it needs its graph, or labels without ids in its own order.
    label : column or list of columns, optional
        The table's label. Several columns of zeros and ones are one multi-label task.
    task : {"classification", "multi-label", "regression", "clustering"}, optional
        By default the labels' values decide.
    seeds : int
        How many random splits are averaged.
    train_share : float
        The share of rows that train the probe. As many validate it, but at most half of the rest.
    level : {"node", "graph"}, optional
        Which probe to use. By default it is what the vectors or labels say they are of.
    id_column, header : optional
        How to read the table, if it is not recognised.

    Returns
    -------
    A row for each `label` and `metric`, with the `task`, the test `score`, its `std` over seeds,
    and the `trivial` score that needs no vectors. `attrs["notes"]` says what was understood.

    Examples
    --------
    >>> scores = evaluate([[0, 1], [1, 0], [1, 1]] * 10, ["a", "b", "c"] * 10)
    >>> scores.set_index("metric").loc["accuracy", ["score", "trivial"]].astype(int).tolist()
    [100, 33]
    """
    if level not in (None, "node", "graph"):
        raise InputError(f"level must be 'node' or 'graph', not {level!r}.")
    labels, label = opened(labels, label)
    ids, matrix, metadata = as_vectors(vectors, labels)
    bare, recorded = not has_ids(vectors, labels), metadata.get("level")
    # Nodes and graphs are both numbered from 0, so their ids would match without meaning to.
    if recorded == "node" and isinstance(labels, Collection):
        labels = labels.nodes if ids.dtype.kind == "i" else labels.named_nodes
    elif recorded == "graph" and isinstance(labels, Graph):
        raise InputError("These vectors are of whole graphs, but the labels are of nodes.")
    level = level or ("graph" if isinstance(labels, Collection) else recorded)
    features = metadata.get("feature_columns")
    table, notes = as_labels(
        labels, ids, label, features or (), bare, id_column=id_column, header=header
    )
    frames = []
    for whole in [*targets_of(table, ids, task)]:  # Each is checked before any is scored.
        target = whole.sample(MAX_ROWS)
        evaluator, rows = Evaluator(target, level == "graph", train_share), matrix[target.rows]
        scores = mean_and_std(evaluator.scores(rows, seed_range(seeds)))
        trivial = mean_and_std(evaluator.trivial(range(seeds)))["score"]
        frames.append(scores.assign(label=target.name, task=target.task, trivial=trivial))
        notes += [*target.notes, f"Probe: {evaluator.describe()}; {counted(seeds, 'seed')}."]
    if features is None:
        notes.append(
            "Could not check that the label was not one of the vectors' features, which would "
            "inflate these scores: only the Parquet and npz files of embed record them."
        )
    result = pd.concat(frames).reset_index()[["label", "task", "metric", "score", "std", "trivial"]]
    result.attrs["notes"] = notes
    return result
