"""What the default model found its inputs to be worth, as a table and as sentences."""

import numpy as np
import pandas as pd

from selfgraph.features.relations import relation_weights
from selfgraph.methods.embedder.balance import Balance
from selfgraph.methods.task import Task
from selfgraph.wording import listed

_MUCH_R2 = 0.05
_UNTESTED = "cannot be tested on so little data"


def worth_table(task: Task) -> pd.DataFrame:
    """A row for each column and relation that was measured, and one for the positions."""
    rows: list[tuple[str, str, float, float, str]] = []
    if relevance := task.relevance:
        weights = relevance.weights[relevance.widths.cumsum() - 1]
        for name, r2, weight in zip(relevance.names, relevance.scores, weights, strict=True):
            rows.append(("column", name, r2, weight, _column_verdict(r2)))
    lowered = relation_weights(task.relations)
    for score in task.relations:
        pattern = "no" if not score.gain else "a weak" if score.name in lowered else "a clear"
        auc, verdict = (
            (score.auc, f"shows {pattern} pattern") if score.tested else (np.nan, _UNTESTED)
        )
        rows.append(("relation", score.name, auc, lowered.get(score.name, 1), verdict))
    if not task.collection:
        weight = Balance.of(task).structure
        rows.append(("structure", "positions", np.nan, weight, "used" if weight else "not used"))
    return pd.DataFrame(rows, columns=["kind", "name", "score", "weight", "verdict"])


def worth_sentences(task: Task) -> list[str]:
    table, sentences = worth_table(task).sort_values("score", ascending=False, kind="stable"), []
    columns, relations = (table[table["kind"] == kind] for kind in ("column", "relation"))
    if len(columns):
        sentences.append(f"Columns: {_by_verdict(columns)}.")
    if len(relations) > 1:
        lowered = relation_weights(task.relations)
        effect = f", so the edges of {listed(lowered)} count for less" if lowered else ""
        sentences.append(f"Relations: {_by_verdict(relations)}{effect}.")
    elif len(relations) and task.relations[0].tested:
        verdict, auc = relations["verdict"].item(), relations["score"].item()
        sentences.append(f"The graph {verdict}: hidden edges are predicted with AUC {auc:.2f}.")
    if sentences and task.n_features:
        sentences.append(f"The vectors are made {_sources(Balance.of(task))}.")
    return sentences


def _column_verdict(r2: float) -> str:
    if np.isnan(r2):
        return _UNTESTED
    return f"says {'much' if r2 >= _MUCH_R2 else 'a little' if r2 else 'nothing'} about the links"


def _by_verdict(table: pd.DataFrame) -> str:
    """As in "'city' says much about the links; 'age', 'plan' say nothing about the links"."""
    phrases = []
    for verdict, names in table.groupby("verdict", sort=False)["name"]:
        verb, rest = str(verdict).split(maxsplit=1)
        phrases.append(
            f"{listed([*names])} {verb if len(names) == 1 else verb.removesuffix('s')} {rest}"
        )
    return "; ".join(phrases)


def _sources(balance: Balance) -> str:
    if not balance.structure:
        return "from each node's columns and those of the nodes around it"
    return "from both the links and the columns" if balance.features else "mostly from the links"
