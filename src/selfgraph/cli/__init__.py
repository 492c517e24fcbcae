"""The command line: it parses arguments, calls the library and prints.

Commands import the library when they run, so that `--help` and mistakes are answered at once.
"""

from selfgraph.cli.app import main, run

__all__ = ["main", "run"]
