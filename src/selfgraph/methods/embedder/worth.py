"""What the default model found its inputs to be worth, as a table and as sentences."""

import numpy as np
import pandas as pd

from selfgraph.features.relations import relation_weights
from selfgraph.methods.embedder.balance import Balance
from selfgraph.methods.task import Task
from selfgraph.wording import listed

_MUCH_R2 = 0.05


def worth_table(task: Task) -> pd.DataFrame:
    """A row for each column and relation that was measured, and one for the positions."""
    rows: list[tuple[str, str, float, float, str]] = []
    if relevance := task.relevance:
        weights = relevance.weights[relevance.widths.cumsum() - 1]
        for name, r2, weight in zip(relevance.names, relevance.scores, weights, strict=True):
            amount = "much" if r2 >= _MUCH_R2 else "a little" if r2 else "nothing"
            rows.append(("column", name, r2, weight, f"says {amount} about the links"))
    lowered = relation_weights(task.relations)
    for score in task.relations:
        name = "edges" if score.name is None else score.name
        pattern = "no" if not score.gain else "a weak" if name in lowered else "a clear"
        rows.append(("relation", name, score.auc, lowered.get(name, 1), f"shows {pattern} pattern"))
    if not task.collection:
        weight = Balance.of(task).structure
        rows.append(("structure", "positions", np.nan, weight, "used" if weight else "not used"))
    return pd.DataFrame(rows, columns=["kind", "name", "score", "weight", "verdict"])


def worth_sentences(task: Task) -> list[str]:
    table, sentences = worth_table(task).sort_values("score", ascending=False, kind="stable"), []
    columns, relations = (table[table["kind"] == kind] for kind in ("column", "relation"))
    if len(columns):
        sentences.append(f"Columns: {_by_verdict(columns)}.")
    if task.relations and task.relations[0].name is None:
        verdict, auc = relations["verdict"].item(), relations["score"].item()
        sentences.append(f"The graph {verdict}: hidden edges are predicted with AUC {auc:.2f}.")
    elif task.relations:
        lowered = relation_weights(task.relations)
        effect = f", so the edges of {listed(lowered)} count for less" if lowered else ""
        sentences.append(f"Relations: {_by_verdict(relations)}{effect}.")
    if sentences and task.n_features:
        sentences.append(f"The vectors are made {_sources(Balance.of(task))}.")
    return sentences


def _by_verdict(table: pd.DataFrame) -> str:
    """As in "'city' says much about the links; 'age', 'plan' say nothing about the links"."""
    phrases = []
    for verdict, names in table.groupby("verdict", sort=False)["name"]:
        verb, rest = str(verdict).split(maxsplit=1)
        phrases.append(f"{listed([*names])} {verb if len(names) == 1 else verb[:-1]} {rest}")
    return "; ".join(phrases)


def _sources(balance: Balance) -> str:
    if not balance.structure:
        return "from each node's columns and those of the nodes around it"
    return "from both the links and the columns" if balance.features else "mostly from the links"
