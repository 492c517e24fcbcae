"""Names that a package imports on first use, as torch and scikit-learn take seconds to load."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def on_first_use(package: str, homes: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """The package's `__getattr__`, given the names that it takes from each of its modules.

    Each of those modules is a name too.
    """

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in (home, *names):
                module = import_module(f"{package}.{home}")
                return module if name == home else getattr(module, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
