"""Scores on labels: `evaluate`'s for the model, beside those of baselines that need no training."""

import numpy as np

from selfgraph.evaluation.checks.evaluator import SEEDS, Evaluator, mean_and_std
from selfgraph.evaluation.common.baselines import baselines_for, diffuse, raw_features
from selfgraph.graph import Array, Graph
from selfgraph.report.verdict import MODEL, Bar, Panel, judge

_MAX_BASELINE_SIZE = 2_000_000
"""Nodes and edges together. Above this, baselines that read the edges are too slow."""

_MAX_FOR_ALL_SEEDS = 30_000
"""Rows times classes. Above this a probe is slow, so baselines get only the first split."""


def label_panels(graph: Graph, vectors: Array, evaluators: list[Evaluator]) -> list[Panel]:
    """A panel for each label. The baselines are made once, for all the rows that are scored."""
    rows = np.unique(np.concatenate([each.target.rows for each in evaluators]))
    baselines, caveat = baseline_vectors(graph, rows)
    return [_panel(each, vectors, rows, baselines, caveat) for each in evaluators]


def _panel(
    evaluator: Evaluator, vectors: Array, rows: Array, baselines: dict[str, Array], caveat: str
) -> Panel:
    target, seeds = evaluator.target, range(SEEDS)
    runs = {MODEL: evaluator.scores(vectors[target.rows], seeds)}
    defined = mean_and_std(runs[MODEL])["score"].notna()
    if not defined.any():
        return Panel.empty(f"too few rows have a value of {target.name}.")
    metric, positions = str(defined.idxmax()), rows.searchsorted(target.rows)
    few = len(target.rows) * max(len(target.classes), 1) <= _MAX_FOR_ALL_SEEDS
    for name, matrix in baselines.items():
        runs[name] = evaluator.scores(matrix[positions], seeds if few else seeds[:1])
    runs["trivial guess"] = evaluator.trivial(seeds)
    bars = []
    for name, scores in runs.items():
        table = mean_and_std(scores)
        std = float(table["std"][metric]) if len(scores) > 1 else None
        bars.append(Bar(name, float(table["score"][metric]), std))
    if baselines and not few:
        caveat = f"The baselines are scored on the first split. {caveat}"
    caption = (
        f"Test scores as selfgraph evaluate gives them, over {SEEDS} splits of "
        f"{len(target.rows):,} labelled rows: {evaluator.describe()}. {caveat}"
    )
    verdict = judge(f"predict {target.name}", metric, bars, evaluator.test_values)
    return Panel(f"Predicting {target.name}", verdict, caption, metric, bars)


def baseline_vectors(graph: Graph, rows: Array) -> tuple[dict[str, Array], str]:
    """Each baseline's vectors for these rows, and a note on any that are left out."""
    if graph.is_collection:
        subset, baselines = graph.select_graphs(rows), baselines_for(graph)
        return {f"{name} features": embed(subset) for name, embed in baselines.items()}, ""
    if graph.n_nodes + graph.n_edges <= _MAX_BASELINE_SIZE:
        raw = raw_features(graph)
        return {"raw features": raw[rows], "diffused features": diffuse(graph, raw)[rows]}, ""
    caveat = "At this size, baselines that need the edges are left to selfgraph compare."
    if not graph.features_by_type:
        return {}, caveat
    return {"raw features": raw_features(graph.subgraph(rows))}, caveat
