"""`compare`: every method and baseline on one graph, and which to use."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import pandas as pd

from selfgraph.collection import Collection
from selfgraph.errors import InputError, TrainingError
from selfgraph.evaluation.checks.entrants import Methods, candidates
from selfgraph.evaluation.checks.inputs import as_labels, feature_columns, opened
from selfgraph.evaluation.checks.judge import MOST_ROWS, Judge, over_seeds, seed_range
from selfgraph.evaluation.checks.links import HiddenLinks
from selfgraph.evaluation.checks.targets import targets_of
from selfgraph.evaluation.common.probe import Scores
from selfgraph.graph import Array, Graph
from selfgraph.io import as_data
from selfgraph.io.tables import Column
from selfgraph.wording import counted

Data: TypeAlias = Graph | Collection

_CHANCE: Scores = {"roc_auc": {"test": 50.0, "validation": 50.0}}


def compare(
    data: Any,
    labels: Any = None,
    label: Column | Sequence[Column] | None = None,
    *,
    task: str | None = None,
    methods: Methods = None,
    seeds: int = 3,
    dim: int | None = None,
    train_share: float = 0.6,
    verbose: bool = False,
) -> pd.DataFrame:
    """Score each method and baseline with the same splits and probe, and say which to use.

    Parameters
    ----------
    data : a graph or a collection, in any form that an estimator takes
    labels, label, task, train_share : optional
        As for `evaluate`; by default the data's own labels. Without any, or with `task="links"`,
        some edges are removed before training, and the vectors must find them.
    methods : names or estimators, optional
        What to train; by default every method. The baselines always run.
    seeds : int
        How many times each is trained, each time with another split.
    dim : int, optional
        The width of all vectors. By default each has its own.

    Returns
    -------
    A row for each `method`, with the `metric`, the test `score` and its `std` over seeds, the
    `validation` score, the `seconds` that its vectors took, any `error`, and whether it is the
    one `recommended`. `attrs` has the `verdict` and the `notes`.
    """
    data = as_data(data)
    entrants = candidates(data, methods, dim)
    judge, notes = _judge(data, labels, label, task, train_share)

    def say(*lines: str) -> None:
        if verbose:
            print(*lines, sep="\n", file=sys.stderr)

    say(*notes)
    runs: dict[str, list[Scores]] = {name: [] for name in ("trivial", *entrants)}
    seconds, errors = dict.fromkeys(runs, 0.0), {}
    for seed in seed_range(seeds):
        visible, score, trivial, validated = _trial(data, judge, seed)
        runs["trivial"].append(trivial)
        for name in [name for name in entrants if name not in errors]:
            start = time.perf_counter()
            try:
                vectors = entrants[name](visible, seed=seed)
                seconds[name] += (time.perf_counter() - start) / seeds
                runs[name].append(score(vectors))
            except Exception as error:  # One method's failure must not cost the others' results.
                errors[name] = str(error).partition("\n")[0] or type(error).__name__
            state = "failed" if name in errors else f"{time.perf_counter() - start:.1f} s"
            say(f"Seed {seed + 1} of {seeds}, {name}: {state}.")
    if len(errors) == len(entrants):
        raise TrainingError(f"Every method failed, the first with: {next(iter(errors.values()))}")
    result = _table(runs, seconds, errors)
    luck = 100 / (validated * seeds) ** 0.5  # At least twice a percentage's standard error.
    best, verdict = _choose(
        result.drop(["trivial", *errors]),
        [*candidates(data, ())],
        result["validation"]["trivial"] + luck,
    )
    result = result.assign(recommended=result.index == best).reset_index()
    result.attrs = {"verdict": verdict, "notes": notes}
    return result


def _judge(
    data: Data, labels: Any, label: Any, task: str | None, train_share: float
) -> tuple[Judge | None, list[str]]:
    """The judge of the first label, or None for link prediction; and notes for the summary."""
    notes: list[str] = []
    of_graphs = isinstance(data, Collection)
    asked = labels is not None or task is not None
    if task != "links" and (asked or data.labels is not None):
        labels, label = opened(data if labels is None else labels, label)
        try:
            table, notes = as_labels(labels, data.ids, label, feature_columns(data))
            target = next(targets_of(table, data.ids, task)).sample(MOST_ROWS)
        except InputError as error:
            if asked or of_graphs:
                raise
            notes = [f"The graph's labels are not used: {error}"]
        else:
            judge = Judge(target, of_graphs, train_share)
            return judge, [*notes, *target.notes, f"Probe: {judge.describe()}."]
    if of_graphs:
        raise InputError(
            "Vectors of whole graphs can only be compared on labels, as hidden edges test those of "
            "nodes: give a --label, if only for some graphs, or use embed's default."
        )
    return None, [*notes, "Link prediction: by cosine, on edges that are removed before training."]


def _trial(
    data: Data, judge: Judge | None, seed: int
) -> tuple[Data, Callable[..., Scores], Scores, int]:
    """What methods may see, how vectors are scored, the score without any, and on how many rows."""
    if judge is None:
        links = HiddenLinks.of(Collection.around(data).nodes, seed)
        return links.visible, links.scores, _CHANCE, len(links.linked)

    def score(vectors: Array) -> Scores:
        return judge.scores(vectors[judge.target.rows], [seed])[0]

    return data, score, judge.trivial([seed])[0], judge.validated


def _table(
    runs: dict[str, list[Scores]], seconds: dict[str, float], errors: dict[str, str]
) -> pd.DataFrame:
    # A class that is too rare to be validated on leaves ROC-AUC undefined.
    defined = over_seeds(runs["trivial"])["validation"].notna()
    metric = str(defined.idxmax())
    rows = {
        name: {"error": errors[name]}
        if name in errors
        else {**over_seeds(scores).loc[metric].to_dict(), "seconds": seconds[name]}
        for name, scores in runs.items()
    }
    columns = ["metric", "score", "std", "validation", "validation_std", "seconds", "error"]
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="method"))
    return table.assign(metric=metric).reindex(columns=columns)


def _choose(table: pd.DataFrame, baselines: Sequence[str], guess: float) -> tuple[str, str]:
    """The best on validation, unless a simpler or faster one is within its spread of it.

    `guess` is what a trivial guess may score with luck.
    """
    scores = table["validation"]
    if scores.isna().all():
        return table.index[0], "There are too few labels to choose by, so use the simplest: raw."
    top = str(scores.idxmax())
    margin = table["validation_std"][top]
    tied = table[scores >= scores[top] - margin]
    simple = [name for name in tied.index if name in baselines]
    best = simple[0] if simple else str(tied["seconds"].idxmin())
    reason = f"it has the best validation score, {scores[top]:.1f}"
    if best != top:
        virtue = "simpler" if simple else "faster"
        reason = (
            f"its validation score, {scores[best]:.1f}, is within the spread of the best "
            f"({top}, {scores[top]:.1f} ± {margin:.1f}), and it is {virtue}"
        )
    verdict = f"Use {best}: {reason}."
    if scores[top] <= guess:
        verdict += f" But none of {counted(len(table), 'candidate')} clearly beats a trivial guess."
    return best, verdict
