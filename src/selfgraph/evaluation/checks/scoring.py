"""`evaluate`: how well some vectors predict some labels."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.evaluator import (
    SEEDS,
    TRAIN_SHARE,
    Evaluator,
    mean_and_std,
    seed_range,
)
from selfgraph.evaluation.checks.inputs import as_embeddings, match_labels, opened
from selfgraph.evaluation.checks.splits import SplitKind, Splitter, check_split
from selfgraph.evaluation.checks.targets import targets_of
from selfgraph.graph import Embeddings, Graph
from selfgraph.index import NodeIndex
from selfgraph.io.labels import SPLIT_KEY
from selfgraph.memory import require, within_memory
from selfgraph.schema import Column
from selfgraph.wording import counted


@within_memory
def evaluate(
    vectors: Any,
    labels: Any,
    label: Column | Sequence[Column] | None = None,
    *,
    task: str | None = None,
    seeds: int = SEEDS,
    train_share: float = TRAIN_SHARE,
    split: SplitKind | None = None,
    split_column: Column | None = None,
    level: Literal["node", "graph"] | None = None,
    id_column: Column | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    memory: str | None = None,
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
        How many splits are averaged.
    train_share : float
        The share of rows that train the probe. As many validate it, but at most half of the rest.
    split : {"random", "scaffold", "group", "time"}, optional
        What the test rows must not share with the training rows; by time, they are the latest.
        The default is "scaffold" if the labels come with SMILES, and otherwise "random".
    split_column : column, optional
        Each row's group or time: a column of the table, or one of a graph's labels.
    level : {"node", "graph"}, optional
        Which probe to use. By default it is what the vectors or labels say they are of.
    id_column : optional
        The table's column of ids, if it is not recognised.
    header : bool, optional
        Whether the table's file starts with column names. None works it out.
    encoding : str, optional
        That of the table's file, if it is not UTF-8.
    memory : str, optional
        The most memory to take, such as "8GB". The default is what is free.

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
    check_split(split, split_column, task)
    labels, label = opened(labels, label, split_column)
    graph = labels if isinstance(labels, Graph) else None
    given = as_embeddings(vectors, graph.items().index if graph else None)
    index = given.index if isinstance(given, Embeddings) else len(given)
    if not isinstance(given, Embeddings):
        given = Embeddings(NodeIndex.positions(len(given)), given)
    ids, matrix, metadata = given
    recorded, features = metadata.get("level"), metadata.get("feature_columns")
    # Nodes and graphs are both numbered from 0, so their ids would match without meaning to.
    if graph and graph.is_collection and recorded == "node":
        named = graph.items(of_graphs=False).index
        nodes = NodeIndex(graph.ids) if ids.dtype.kind == "i" else named
        labels = graph = graph.replace(membership=None, index=nodes)
    elif graph and not graph.is_collection and recorded == "graph":
        raise InputError("These vectors are of whole graphs, but the labels are of nodes.")
    level = level or ("graph" if graph and graph.is_collection else recorded)
    reading = dict(id_column=id_column, header=header, encoding=encoding)
    with_smiles = split in (None, "scaffold") and task != "clustering"
    table, notes = match_labels(
        labels, index, label, features or (), split_column, with_smiles, **reading
    )
    splitter = Splitter.of(split, split_column, table.get(SPLIT_KEY), len(ids))
    targets = targets_of(table.drop(columns=SPLIT_KEY, errors="ignore"), ids, task)
    # Each is checked before any is scored.
    evaluators = [Evaluator.of(each, level == "graph", train_share, splitter) for each in targets]
    require(max(each.memory(matrix.shape[1]) for each in evaluators))
    frames = []
    for evaluator in evaluators:
        target = evaluator.target
        scores = mean_and_std(evaluator.scores(matrix[target.rows], seed_range(seeds)))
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
