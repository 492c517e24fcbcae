"""Find an estimator by its method's name, and open model files."""

from os import PathLike
from typing import Any

import torch

from selfgraph.errors import InputError
from selfgraph.methods.dgi import DGI
from selfgraph.methods.embedder import Embedder
from selfgraph.methods.estimator import Estimator
from selfgraph.methods.gbt import GraphBarlowTwins
from selfgraph.methods.links import LinkPredictor
from selfgraph.methods.model_file import SavedModel, read_model
from selfgraph.methods.mvgrl import MVGRL
from selfgraph.wording import listed

ESTIMATORS: dict[str, type[Estimator]] = {
    estimator.name: estimator for estimator in (Embedder, DGI, MVGRL, GraphBarlowTwins)
}


def estimator_class(method: str) -> type[Estimator]:
    if method.lower() not in ESTIMATORS:
        raise InputError(f"There is no method {method!r}; choose from {listed(ESTIMATORS)}.")
    return ESTIMATORS[method.lower()]


def load(
    path: str | PathLike[str],
    *,
    encoder: torch.nn.Module | None = None,
    method: type[Estimator] | None = None,
) -> Any:
    """The fitted estimator or link predictor that `save` wrote to `path`.

    A file holds no code, so a model with your own `encoder` needs a module like it again, and
    one of your own `method` needs its class.
    """
    try:
        description, weights = read_model(path)
        if description["method"] == LinkPredictor.name:
            return LinkPredictor.restore(description, weights)
        saved = SavedModel.of(description, weights)
        custom = saved.settings.get("encoder", "") is None  # A user's module is saved as null.
        if custom != (encoder is not None):
            how = "needs load(path, encoder=module)" if custom else "has a built-in encoder"
            raise InputError(f"The model in {path} {how}.")
        if encoder is not None:
            saved.settings["encoder"] = encoder
        method = method or ESTIMATORS.get(saved.method)
        if method is not None and method.name != saved.method:
            raise InputError(
                f"The model in {path} is of the method {saved.method!r}, not {method.name!r}."
            )
        if method is None:
            raise InputError(
                f"The model in {path} is of the method {saved.method!r}, "
                "so it opens only in Python, with that class: load(path, method=...)."
            )
        return method.restore(saved)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, RuntimeError) as error:
        other = "" if encoder is None else ", or was trained with another encoder"
        raise InputError(f"{path} is a damaged selfgraph model{other}.") from error
