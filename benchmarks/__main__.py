"""Run the benchmark that is named, or list them all. A benchmark is a module with a `main`."""

import ast
import sys
from importlib import import_module
from itertools import groupby
from pathlib import Path

USAGE = "usage: python -m benchmarks NAME [ARGUMENTS]. Each NAME has its own --help."


def summary(path):
    """Read from the source, as importing the module would load torch."""
    return ast.get_docstring(ast.parse(path.read_bytes())).splitlines()[0]


def main():
    files = sorted(Path(__file__).parent.glob("*/*.py"))
    paths = {path.stem: path for path in files if b"\ndef main(" in path.read_bytes()}
    name = sys.argv[1] if sys.argv[1:] else "--help"
    if name in paths:
        del sys.argv[0]
        return import_module(f"benchmarks.{paths[name].parent.name}.{name}").main()
    if name not in ("-h", "--help"):
        return f"There is no benchmark {name!r}; choose from {', '.join(sorted(paths))}."
    print(USAGE)
    for topic, group in groupby(paths.values(), lambda path: path.parent.name):
        print(f"\n{topic}/", *(f"  {path.stem:17}{summary(path)}" for path in group), sep="\n")
    return None


if __name__ == "__main__":
    sys.exit(main())
