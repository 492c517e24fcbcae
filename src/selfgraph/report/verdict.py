"""A panel of scores, and the sentence that says what they amount to."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from selfgraph.graph import Array
from selfgraph.wording import counted

MODEL = "this model"

_MIN_TESTED, _MIN_OF_EACH_CLASS = 30, 5
_MIN_GAIN = 0.2  # The share of the way from a guess to a perfect score.
_SCORES = {
    "accuracy": "{:.1f}% accuracy",
    "roc_auc": "a ROC-AUC of {:.1f}%",
    "micro_f1": "a micro-F1 of {:.1f}%",
    "r2": "{:.1f}% of the variance explained",
}


@dataclass(frozen=True)
class Bar:
    name: str
    score: float
    std: float | None = None


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "mixed", "bad", "unknown"]
    text: str


@dataclass(frozen=True)
class Panel:
    title: str
    verdict: Verdict
    caption: str
    metric: str | None = None
    rows: list[Bar] = field(default_factory=list)
    """The model, then the baselines, then the guess that needs no vectors."""

    @classmethod
    def empty(cls, reason: str) -> Self:
        return cls("Scores", Verdict("unknown", f"These vectors were not tested: {reason}"), "")


def judge(task: str, metric: str, bars: list[Bar], tested: Array, unit: str = "row") -> Verdict:
    """`task` completes "the vectors …", and `tested` has the true value of each test case."""
    own, *baselines, guess = bars
    score = _SCORES[metric].format(own.score)
    if shortage := _shortage(metric, tested, unit):
        return Verdict(
            "unknown", f"It is not known whether the vectors {task}: {shortage}, which is too few."
        )
    # A guess of the mean explains less than nothing of rows that it has not seen.
    floor = max(guess.score, 0)
    if own.score <= floor + _margin(metric, floor, own, tested):
        versus = f"{score}, against {guess.score:.1f}%, a gap that luck could explain"
        if own.score <= guess.score or own.score <= 0:
            versus = f"{score}, against {guess.score:.1f}%"
        return Verdict("bad", f"The vectors {task} no better than a guess: {versus}.")
    if own.score - floor < _MIN_GAIN * (100 - floor):
        versus = f"{score}, against {guess.score:.1f}%"
        return Verdict("mixed", f"The vectors {task} only a little better than a guess: {versus}.")
    start = f"The vectors {task} with {score}, against {guess.score:.1f}% for a guess"
    if not baselines:
        return Verdict("good", f"{start}.")
    best = max(baselines, key=lambda bar: bar.score)
    rival, lead = f"{best.name} ({best.score:.1f}%)", own.score - best.score
    if abs(lead) <= _margin(metric, own.score, own, tested):
        return Verdict("mixed", f"{start}, and about as well as {rival}.")
    if lead < 0:
        return Verdict("mixed", f"{start}, but worse than {rival}.")
    return Verdict("good", f"{start}, and better than {rival}.")


def _shortage(metric: str, tested: Array, unit: str) -> str | None:
    if len(tested) < _MIN_TESTED:
        return f"the test has just {counted(len(tested), unit)}"
    if metric == "roc_auc" and (rarer := _rarer_class(tested)) < _MIN_OF_EACH_CLASS:
        return f"the test has just {counted(rarer, unit)} of the rarer class"
    return None


def _rarer_class(tested: Array) -> int:
    return int(min(np.count_nonzero(tested == 0), np.count_nonzero(tested == 1)))


def _margin(metric: str, score: float, own: Bar, tested: Array) -> float:
    """The gap from `score` that luck could explain: about two standard errors."""
    share, count = float(np.clip(score / 100, 0.01, 0.99)), len(tested)
    if metric == "r2":
        variance = 4 * share * (1 - share) ** 2 / count
    elif metric == "roc_auc":  # At 50% this is the variance of the Mann-Whitney statistic.
        rarer = _rarer_class(tested)
        variance = share * (1 - share) / 3 * (1 / rarer + 1 / (count - rarer))
    else:
        variance = share * (1 - share) / count
    return max(200 * float(variance**0.5), own.std or 0)
