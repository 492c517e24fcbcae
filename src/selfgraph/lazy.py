"""Names that a package imports on first use, as torch and scikit-learn take seconds to load."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def on_first_use(package: str, homes: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """The package's `__getattr__`, given the names that it takes from each of its modules.

    A module that gives no names is itself the name.
    """

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in (names or [home]):
                module = import_module(f"{package}.{home}")
                return getattr(module, name) if names else module
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
