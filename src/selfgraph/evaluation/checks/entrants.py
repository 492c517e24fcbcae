"""What `compare` runs: the baselines, an untrained encoder and the methods, behind one call."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from selfgraph.collection import Collection
from selfgraph.evaluation.common.baselines import baselines_for
from selfgraph.graph import Array, Graph
from selfgraph.methods.registry import ESTIMATORS, estimator_class

Candidate: TypeAlias = Callable[..., Array]
"""From the data and a keyword `seed` to vectors."""

_UNTRAINED = "mvgrl"


def candidates(
    data: Graph | Collection, methods: Sequence[str] | None = None, dim: int | None = None
) -> dict[str, Candidate]:
    """What `compare` runs, by name, the simplest first. Call one as `f(data, seed=0)`."""
    width: dict[str, Any] = {} if dim is None else {"dim": dim}

    def fitted(method: str, data: Graph | Collection, seed: int, **settings: Any) -> Array:
        return ESTIMATORS[method](random_state=seed, **width, **settings).fit_transform(data)

    names = [methods] if isinstance(methods, str) else ESTIMATORS if methods is None else methods
    ESTIMATORS[_UNTRAINED](**width).check()
    return {
        **{name: partial(baseline, **width) for name, baseline in baselines_for(data).items()},
        "untrained": partial(fitted, _UNTRAINED, epochs=0),
        **{kind.name: partial(fitted, kind.name) for kind in map(estimator_class, names)},
    }
