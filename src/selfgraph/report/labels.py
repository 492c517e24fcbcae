"""The labels that the report shows, each with the evaluator that `evaluate` would give it."""

from dataclasses import dataclass

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.evaluator import TRAIN_SHARE, Evaluator
from selfgraph.evaluation.checks.inputs import match_labels
from selfgraph.evaluation.checks.splits import Splitter
from selfgraph.evaluation.checks.targets import Target, all_binary, targets_of
from selfgraph.graph import Graph
from selfgraph.io.labels import SPLIT_KEY

_MAX_LABELS = 6


@dataclass(frozen=True)
class Label:
    target: Target
    """Every labelled row. The evaluator may keep fewer."""
    evaluator: Evaluator


def labels_of(graph: Graph) -> tuple[list[Label], list[str]]:
    """The labels to score, and notes on them. One that cannot be scored is skipped with a note."""
    if (items := graph.items()).labels is None:
        return [], []
    try:
        table = match_labels(graph, items.index, with_smiles=True)[0]
    except InputError as error:
        return [], [f"The labels are not used: {error}"]
    smiles = table.pop(SPLIT_KEY) if SPLIT_KEY in table else None
    splitter = Splitter.of(None, None, smiles, len(items.index))
    parts = [table] if all_binary(table) else [table[[name]] for name in table]
    labels, notes = [], []
    for part in parts[:_MAX_LABELS]:
        try:
            target = next(targets_of(part, items.index.ids))
            evaluator = Evaluator.of(target, graph.is_collection, TRAIN_SHARE, splitter)
        except InputError as error:
            notes.append(f"A label is not used: {error}")
        else:
            labels.append(Label(target, evaluator))
            notes += evaluator.target.notes
    if len(parts) > _MAX_LABELS:
        notes.append(f"Only the first {_MAX_LABELS} of {len(parts):,} labels are shown.")
    return labels, notes
