"""The errors that selfgraph raises on purpose. Each message is one sentence for the user."""

import re
import warnings
from pathlib import Path

_PASSWORD = re.compile(r"(?<=\w:/)/?[^\s:/@]*:\S*(?=@)|(?<=password=)[^\s&;]+", re.IGNORECASE)


def without_passwords(message: str) -> str:
    """A database's address may have been given where a file's name was expected."""
    return _PASSWORD.sub("***", message)


class SelfgraphError(Exception):
    """The base of every error below."""

    def __str__(self) -> str:
        return without_passwords(super().__str__())


class InputError(SelfgraphError, ValueError):
    """A file, graph or setting cannot be used as it is."""


class NoRowsError(InputError):
    """A table has a header at most."""


class BudgetError(InputError):
    """A job needs more memory than it may take. It must never lead to another reading."""


class TrainingError(SelfgraphError, RuntimeError):
    """Training ran, but its result cannot be trusted."""


class TeamError(SelfgraphError, RuntimeError):
    """One of the processes that share a job has gone."""


class SelfgraphWarning(UserWarning):
    """There is a result, but something about the input has changed it."""


def missing_extra(problem: str, extra: str) -> InputError:
    """Selfgraph is not on PyPI, so the command names a folder."""
    return InputError(f"{problem}: run pip install '.[{extra}]' in a clone of selfgraph.")


def warn(message: str) -> str:
    """Warn of something that changes the result, and return the message for the summary."""
    warnings.warn(message, SelfgraphWarning, skip_file_prefixes=(str(Path(__file__).parent),))
    return message
