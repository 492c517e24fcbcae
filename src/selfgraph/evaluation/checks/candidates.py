"""The candidates that `compare` scores: the baselines, an untrained encoder and the methods."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any

from sklearn.base import clone

from selfgraph.errors import InputError
from selfgraph.evaluation.common.baselines import baselines_for
from selfgraph.evaluation.common.fingerprints import morgan_features
from selfgraph.graph import Array, Collection, Graph
from selfgraph.io import as_graph
from selfgraph.methods import MVGRL, Estimator
from selfgraph.methods.registry import ESTIMATORS, estimator_class

type Candidate = Callable[..., Array]
"""`candidate(data, seed=0)` returns vectors."""
type Methods = Sequence[str | Estimator] | str | Estimator | None

MORGAN, UNTRAINED = "morgan", "untrained"


def candidates(
    data: Graph | Collection, methods: Methods = None, dim: int | None = None
) -> dict[str, Candidate]:
    """The functions that `compare` runs, by name, the simplest first. Call `f(data, seed=0)`."""
    width: dict[str, Any] = {} if dim is None else {"dim": dim}

    def as_candidate(model: Estimator) -> Candidate:
        model = clone(model).set_params(**width).set_output(transform="default")
        model.check()
        return lambda data, seed: clone(model).set_params(random_state=seed).fit_transform(data)

    by_name: dict[str, Candidate] = {
        name: partial(baseline, **width) for name, baseline in baselines_for(Graph.of(data)).items()
    }
    if Graph.of(data).graphs.smiles is not None:
        # It takes no seed, and is slow, so the last result is kept.
        once = lru_cache(maxsize=1)(morgan_features)
        by_name[MORGAN] = lambda data, seed: once(as_graph(data))
    by_name[UNTRAINED] = as_candidate(MVGRL(epochs=0))
    for model in _estimators(methods):
        names = chain([model.name], (f"{model.name} {number}" for number in count(2)))
        by_name[next(name for name in names if name not in by_name)] = as_candidate(model)
    return by_name


def _estimators(methods: Methods) -> list[Estimator]:
    """An estimator for each method. Those given by name come first, so they get no number."""
    methods = [*ESTIMATORS] if methods is None else methods
    given = [methods] if isinstance(methods, str | Estimator) else [*methods]
    if not all(isinstance(each, str | Estimator) for each in given):
        raise InputError("Each of the methods must be a name, or an estimator such as sg.DGI().")
    classes = dict.fromkeys(estimator_class(each) for each in given if isinstance(each, str))
    return [*(cls() for cls in classes), *(each for each in given if not isinstance(each, str))]
