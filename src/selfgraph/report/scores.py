"""The model's score beside the baselines', as far as that can be had without training again."""

from typing import Any

import numpy as np

from selfgraph.collection import Collection
from selfgraph.evaluation.checks.judge import Judge, over_seeds
from selfgraph.evaluation.checks.links import link_auc, sample_pairs
from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common.baselines import baselines_for, diffused, raw_features
from selfgraph.graph import Array, Graph

MOST_ROWS = 5000
MOST_FOR_BASELINES = 2_000_000
"""Nodes and edges together. Past this a baseline that reads them all is no longer quick."""

_SEEDS = range(3)
_MODEL = "this model"


def label_scores(
    items: Graph | Collection, vectors: Array, targets: list[Target]
) -> list[dict[str, Any]]:
    """A panel for each label. The baselines are made once, for all the rows that are scored."""
    rows = np.unique(np.concatenate([target.sample(MOST_ROWS).rows for target in targets]))
    baselines, caveat = _baselines(items, rows)
    entrants, of_graphs = {_MODEL: vectors[rows], **baselines}, isinstance(items, Collection)
    return [_panel(target, of_graphs, rows, entrants, caveat) for target in targets]


def _panel(
    target: Target, of_graphs: bool, rows: Array, entrants: dict[str, Array], caveat: str
) -> dict[str, Any]:
    whole, target = len(target.rows), target.sample(MOST_ROWS)
    which = f"a random {MOST_ROWS:,} of {whole:,}" if whole > MOST_ROWS else f"all {whole:,}"
    judge, places = Judge(target, of_graphs, folds=False), rows.searchsorted(target.rows)
    runs = {name: judge.scores(vectors[places], _SEEDS) for name, vectors in entrants.items()}
    runs["trivial guess"] = judge.trivial(_SEEDS)
    tables = {name: over_seeds(scores) for name, scores in runs.items()}
    defined = tables[_MODEL]["score"].notna()
    if not defined.any():
        return _no_scores("There are too few labels for a score.")
    metric = str(defined.idxmax())
    return {
        "title": f"Predicting {target.name}",
        "metric": metric,
        "rows": [
            {"name": name, "score": table["score"][metric], "std": table["std"][metric]}
            for name, table in tables.items()
        ],
        "caption": (
            f"Test scores over {len(_SEEDS)} splits of {which} labelled rows: "
            f"{judge.describe()}. {caveat}"
        ),
    }


def link_scores(items: Graph | Collection, vectors: Array) -> dict[str, Any]:
    """Without labels: a description of the vectors, which must not pass for a test of them."""
    if isinstance(items, Collection):
        return _no_scores("Whole graphs are scored on labels: embed again with a --label.")
    linked, unlinked = sample_pairs(items, MOST_ROWS, np.random.default_rng(0))
    if not len(linked):
        return _no_scores("There are no labels, and too few edges or too many, for a score.")
    rows, places = np.unique(np.vstack([linked, unlinked]), return_inverse=True)
    pairs = np.split(places.reshape(-1, 2), [len(linked)])
    baselines, caveat = _baselines(items, rows)
    scores = {
        name: link_auc(matrix, *pairs)
        for name, matrix in {_MODEL: vectors[rows], **baselines}.items()
    }
    return {
        "title": "Are linked nodes close?",
        "metric": "roc_auc",
        "rows": [
            {"name": name, "score": score} for name, score in {**scores, "chance": 50}.items()
        ],
        "caption": (
            "These edges were seen in training, so this describes the vectors and does not rank "
            f"them. For a test on hidden edges, run selfgraph compare. {caveat}"
        ),
    }


def _no_scores(reason: str) -> dict[str, Any]:
    return {"title": "Scores", "metric": None, "rows": [], "caption": reason}


def _baselines(items: Graph | Collection, rows: Array) -> tuple[dict[str, Array], str]:
    """Each baseline's vectors for these rows, and what to say of any that are left out."""
    if isinstance(items, Collection):
        some = items.subset(rows)
        return {f"{name} features": make(some) for name, make in baselines_for(some).items()}, ""
    if items.n_nodes + items.n_edges <= MOST_FOR_BASELINES:
        raw = raw_features(items)
        return {"raw features": raw[rows], "diffused features": diffused(items, raw)[rows]}, ""
    caveat = "At this size, baselines that need the edges are left to selfgraph compare."
    if items.features is None:
        return {}, caveat
    return {"raw features": raw_features(items.subgraph(rows))}, caveat
