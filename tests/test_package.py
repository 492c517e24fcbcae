"""The package declares what it imports. `.ci/package` checks that it installs and runs."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def imported():
    for file in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_the_dependencies_are_what_the_source_imports():
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["chem"]
    declared = {re.match(r"[\w-]+", each)[0].replace("-", "_") for each in requirements}
    used = {name.partition(".")[0] for name in imported()} - {*sys.stdlib_module_names, "selfgraph"}
    # Pandas imports calamine for us, and polars is imported only if its frames are asked for.
    assert declared - {"python_calamine", "scikit_learn"} == used - {"polars", "sklearn"}
