"""The report's score panels: the model beside those baselines that need no training."""

from typing import Any

import numpy as np

from selfgraph.evaluation.checks.evaluator import Evaluator, mean_and_std
from selfgraph.evaluation.checks.pairs import link_auc, sample_pairs
from selfgraph.evaluation.checks.targets import Target
from selfgraph.evaluation.common.baselines import baselines_for, diffuse, raw_features
from selfgraph.graph import Array, Graph

_MAX_SCORED_ROWS = 5000
_MAX_BASELINE_SIZE = 2_000_000
"""Nodes and edges together. Above this, baselines that read the edges are too slow."""

_SEEDS = range(3)
_MODEL_NAME = "this model"


def label_panels(graph: Graph, vectors: Array, targets: list[Target]) -> list[dict[str, Any]]:
    """A panel for each label. The baselines are made once, for all the rows that are scored."""
    rows = np.unique(np.concatenate([target.sample(_MAX_SCORED_ROWS).rows for target in targets]))
    baselines, caveat = _baselines(graph, rows, _MAX_BASELINE_SIZE)
    candidates = {_MODEL_NAME: vectors[rows], **baselines}
    graph_level = graph.is_collection
    return [_label_panel(target, graph_level, rows, candidates, caveat) for target in targets]


def _label_panel(
    target: Target, graph_level: bool, rows: Array, candidates: dict[str, Array], caveat: str
) -> dict[str, Any]:
    total, target = len(target.rows), target.sample(_MAX_SCORED_ROWS)
    which = f"a random {len(target.rows):,} of" if len(target.rows) < total else "all"
    evaluator = Evaluator(target, graph_level, allow_folds=False)
    positions = rows.searchsorted(target.rows)
    runs = {name: evaluator.scores(each[positions], _SEEDS) for name, each in candidates.items()}
    runs["trivial guess"] = evaluator.trivial(_SEEDS)
    tables = {name: mean_and_std(scores) for name, scores in runs.items()}
    defined = tables[_MODEL_NAME]["score"].notna()
    if not defined.any():
        return _empty_panel("There are too few labels for a score.")
    metric = str(defined.idxmax())
    return {
        "title": f"Predicting {target.name}",
        "metric": metric,
        "rows": [
            {"name": name, "score": table["score"][metric], "std": table["std"][metric]}
            for name, table in tables.items()
        ],
        "caption": (
            f"Test scores over {len(_SEEDS)} splits of {which} {total:,} labelled rows: "
            f"{evaluator.describe()}. {caveat}"
        ),
    }


def link_panel(
    graph: Graph, vectors: Array, max_baseline_size: int = _MAX_BASELINE_SIZE
) -> dict[str, Any]:
    """The panel for data without labels: how close linked nodes are, on the training edges."""
    if graph.is_collection:
        return _empty_panel("Whole graphs are scored on labels: embed again with a --label.")
    positives, negatives = sample_pairs(graph, _MAX_SCORED_ROWS, seed=0)
    if not len(positives):
        return _empty_panel("There are no labels, and too few edges or too many, for a score.")
    rows, positions = np.unique(np.vstack([positives, negatives]), return_inverse=True)
    pairs = np.split(positions.reshape(-1, 2), [len(positives)])
    baselines, caveat = _baselines(graph, rows, max_baseline_size)
    scores = {
        name: link_auc(matrix, *pairs)
        for name, matrix in {_MODEL_NAME: vectors[rows], **baselines}.items()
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


def _empty_panel(reason: str) -> dict[str, Any]:
    return {"title": "Scores", "metric": None, "rows": [], "caption": reason}


def _baselines(graph: Graph, rows: Array, max_size: int) -> tuple[dict[str, Array], str]:
    """Each baseline's vectors for these rows, and a note on any that are left out."""
    if graph.is_collection:
        subset, baselines = graph.select_graphs(rows), baselines_for(graph)
        return {f"{name} features": embed(subset) for name, embed in baselines.items()}, ""
    if graph.n_nodes + graph.n_edges <= max_size:
        raw = raw_features(graph)
        return {"raw features": raw[rows], "diffused features": diffuse(graph, raw)[rows]}, ""
    caveat = "At this size, baselines that need the edges are left to selfgraph compare."
    if not graph.features_by_type:
        return {}, caveat
    return {"raw features": raw_features(graph.subgraph(rows))}, caveat
