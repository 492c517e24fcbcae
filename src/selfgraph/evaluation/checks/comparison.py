"""`compare`: score every method and baseline on one graph, and recommend one."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import pandas as pd

from selfgraph.errors import BudgetError, InputError, TrainingError
from selfgraph.evaluation.checks.candidates import MORGAN, UNTRAINED, Methods, candidates
from selfgraph.evaluation.checks.evaluator import Evaluator, mean_and_std, seed_range
from selfgraph.evaluation.checks.inputs import feature_columns, match_labels, opened
from selfgraph.evaluation.checks.links import LinkSplit
from selfgraph.evaluation.checks.rankers import RANKERS
from selfgraph.evaluation.checks.splits import SplitKind, Splitter, check_split
from selfgraph.evaluation.checks.targets import targets_of
from selfgraph.evaluation.common.baselines import baselines_for
from selfgraph.evaluation.common.probe import Scores
from selfgraph.graph import Array, Graph
from selfgraph.io import as_graph
from selfgraph.io.labels import SPLIT_KEY
from selfgraph.memory import mapped_bytes, require, within_memory
from selfgraph.methods.links.metrics import TOP
from selfgraph.schema import Column
from selfgraph.wording import counted

_LUCK = 0.025  # The chance that worthless candidates seem to beat a trivial guess.


@within_memory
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
    split: SplitKind | None = None,
    split_column: Column | None = None,
    memory: str | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Score each method and baseline with the same splits and probe, and say which to use.

    Parameters
    ----------
    data : a graph or a collection, in any form that an estimator takes
    labels : optional
        By default the data's own. Without any, or with `task="links"`, some edges are removed
        before training, and the vectors must find them. This, `label`, `task`, `train_share`,
        `split` and `split_column` are as for `evaluate`.
    methods : names or estimators, optional
        What to train; by default every method. The baselines always run.
    seeds : int
        How many times each is trained, each time with another split.
    dim : int, optional
        The width of all vectors. By default each has its own.
    memory : str, optional
        The most memory to take, such as "8GB". The default is what is free. A candidate that needs
        more has that as its `error`.

    Returns
    -------
    A row for each `method`, with the `metric`, the test `score` and its `std` over seeds, the
    `validation` score, the `seconds` that its vectors took, any `error`, and whether it is the
    one whose vectors are `recommended`. `attrs` has the `verdict` and the `notes`. For links there
    are also `recall` and `ndcg`, at 20, and rows for `LinkPredictor` and three simple scores.
    """
    check_split(split, split_column, task)
    data = as_graph(data)
    embedders = candidates(data, methods, dim)
    evaluator, notes = _make_evaluator(data, labels, label, task, train_share, split, split_column)

    def log(*lines: str) -> None:
        if verbose:
            sys.stderr.writelines(f"{line}\n" for line in lines)

    log(*notes)
    rankers = {} if evaluator else RANKERS
    runs: dict[str, list[Scores]] = {name: [] for name in ("trivial", *embedders, *rankers)}
    seconds, errors, refusals = dict.fromkeys(runs, 0.0), {}, list[str]()
    vectors: Array | None
    for seed in seed_range(seeds):
        trial = _LabelTrial(data, evaluator, seed) if evaluator else LinkSplit.of(data, seed)
        runs["trivial"].append(trial.trivial())
        for name in [name for name in (*embedders, *rankers) if name not in errors]:
            start = time.perf_counter()
            try:
                if isinstance(trial, LinkSplit) and name in rankers:
                    runs[name].append(rankers[name](trial, seed))
                    seconds[name] += (time.perf_counter() - start) / seeds
                else:
                    vectors = embedders[name](trial.train_graph, seed=seed)
                    seconds[name] += (time.perf_counter() - start) / seeds
                    runs[name].append(trial.scores(vectors))
            except Exception as error:  # One method's failure must not cost the others' results.
                errors[name] = str(error).partition("\n")[0] or type(error).__name__
                if isinstance(error, BudgetError):
                    refusals.append(errors[name])
            vectors = None  # The next candidate needs the room.
            state = "failed" if name in errors else f"{time.perf_counter() - start:.1f} s"
            log(f"Seed {seed + 1} of {seeds}, {name}: {state}.")
    if not (usable := [name for name in embedders if name not in errors]):
        if refusals:
            raise BudgetError(refusals[0])
        raise TrainingError(f"Every method failed, the first with: {next(iter(errors.values()))}")
    result = _score_table(runs, seconds, errors, ["recall", "ndcg"] if rankers else [])
    # An AUC's standard error, which is above a percentage's. The best of several strays further.
    standard_error = 100 / (3 * trial.n_validation * seeds) ** 0.5
    noise = standard_error * NormalDist().inv_cdf(1 - _LUCK / len(usable))
    best, verdict = choose_candidate(
        result.loc[usable],
        [*baselines_for(data), MORGAN, UNTRAINED],
        result["validation"]["trivial"] + noise,
    )
    if isinstance(trial, LinkSplit):
        notes.append(trial.describe())
        log(notes[-1])
        verdict += _ranking_verdict(result["ndcg"].drop(["trivial", *errors]))
    result = result.assign(recommended=result.index == best).reset_index()
    result.attrs = {"verdict": verdict, "notes": notes}
    return result


def _make_evaluator(
    data: Graph,
    labels: Any,
    label: Any,
    task: str | None,
    train_share: float,
    split: str | None,
    split_column: Column | None,
) -> tuple[Evaluator | None, list[str]]:
    """The evaluator for the first label, or None for link prediction; and notes for the summary."""
    notes: list[str] = []
    graph_level, items = data.is_collection, data.items()
    labels_requested = labels is not None or task is not None or split not in (None, "random")
    if task != "links" and (labels_requested or items.labels is not None):
        labels, label = opened(data if labels is None else labels, label, split_column)
        with_smiles = split in (None, "scaffold") and task != "clustering"
        try:
            table, notes = match_labels(
                labels, items.index, label, feature_columns(data), split_column, with_smiles
            )
            keys = table.pop(SPLIT_KEY) if SPLIT_KEY in table else None
            target = next(targets_of(table, items.index.ids, task))
        except InputError as error:
            if labels_requested or graph_level:
                raise
            notes = [f"The graph's labels are not used: {error}"]
        else:
            if with_smiles and data.graphs.smiles is not None:
                keys = pd.Series(data.graphs.smiles)
            splitter = Splitter.of(split, split_column, keys, len(items.index))
            evaluator = Evaluator.of(target, graph_level, train_share, splitter)
            return evaluator, [*notes, *evaluator.target.notes, f"Probe: {evaluator.describe()}."]
    if graph_level:
        raise InputError(
            "Vectors of whole graphs can only be compared on labels, as hidden edges test those of "
            "nodes: give a `label=`, if only for some graphs, or use embed's default."
        )
    return None, notes


@dataclass(frozen=True)
class _LabelTrial:
    """One seed's split of the labels, with the methods that `LinkSplit` has for links."""

    train_graph: Graph
    evaluator: Evaluator
    seed: int

    @property
    def n_validation(self) -> int:
        return self.evaluator.n_validation

    def scores(self, vectors: Array) -> Scores:
        require(self.evaluator.memory(vectors.shape[1]) + mapped_bytes(vectors))
        return self.evaluator.scores(vectors[self.evaluator.target.rows], [self.seed])[0]

    def trivial(self) -> Scores:
        return self.evaluator.trivial([self.seed])[0]


def _ranking_verdict(ndcg: pd.Series) -> str:
    return f" For suggesting links, {ndcg.idxmax()} has the best NDCG@{TOP}, {ndcg.max():.1f}."


def _score_table(
    runs: dict[str, list[Scores]],
    seconds: dict[str, float],
    errors: dict[str, str],
    more: list[str],
) -> pd.DataFrame:
    """A row for each candidate, with its scores by the first metric that is defined.

    The metrics in `more` get a column each.
    """
    # A class that is too rare to be validated on leaves ROC-AUC undefined.
    defined = mean_and_std(runs["trivial"])["validation"].notna()
    metric = str(defined.idxmax())
    rows = {
        name: {"error": errors[name]}
        if name in errors
        else (means := mean_and_std(scores)).loc[metric].to_dict()
        | means["score"][more].to_dict()
        | {"seconds": seconds[name]}
        for name, scores in runs.items()
    }
    columns = ["metric", "score", "std", "validation", "validation_std", *more, "seconds", "error"]
    table = pd.DataFrame(list(rows.values()), pd.Index(rows, name="method"))
    return table.assign(metric=metric).reindex(columns=columns)


def choose_candidate(
    table: pd.DataFrame, baselines: Sequence[str], chance: float
) -> tuple[str, str]:
    """The name of the candidate to use, and a sentence that says why.

    It is the best on validation, unless a baseline or a faster method is within one standard
    deviation of that. `chance` is the highest score that a trivial guess could reach by luck.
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
        advantage = "simpler" if simple else "faster"
        reason = (
            f"its validation score, {scores[best]:.1f}, is within the spread of the best "
            f"({top}, {scores[top]:.1f} ± {margin:.1f}), and it is {advantage}"
        )
    verdict = f"Use {best}: {reason}."
    if scores[top] <= chance:
        verdict += f" But none of {counted(len(table), 'candidate')} clearly beats a trivial guess."
    return best, verdict
