"""The package declares what it imports. `.ci/package` checks that it installs and runs."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import selfgraph as sg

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
    extras = PROJECT["optional-dependencies"]  # Those of `db` are imported by name.
    requirements = PROJECT["dependencies"] + extras["chem"] + extras["text"]
    declared = {re.match(r"[\w-]+", each)[0].replace("-", "_") for each in requirements}
    used = {name.partition(".")[0] for name in imported()} - {*sys.stdlib_module_names, "selfgraph"}
    # Polars is imported only if its frames are asked for.
    assert declared - {"scikit_learn"} == used - {"polars", "sklearn"}


def test_every_public_name_is_found_before_its_module_is_imported():
    # Importing a module makes it an attribute, which would hide a name that was left out.
    for name in sg.__all__:
        assert name.endswith(("Error", "Warning")) or sg.__getattr__(name) is getattr(sg, name)
