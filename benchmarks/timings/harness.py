"""What a case is, and how it becomes a row of the table."""

import cProfile
import gc
import io
import pstats
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache, partial
from typing import NamedTuple

from benchmarks.timings.inputs import Inputs
from selfgraph.cli.app import main

SIZES = ("small", "large")
INTERFACES = ("python", "cli", "yardstick")
SMALL = 200  # Nodes, or graphs.
BRIEF = 0.15  # Seconds. A quicker call is repeated, and its best time counts.
CASES = []


class Trial(NamedTuple):
    """One feature on one input. A command is its words, or a function that starts a process."""

    count: int
    unit: str
    python: Callable | None
    cli: str | Callable | None
    beside: str = ""
    yardstick: Callable | None = None


class Case(NamedTuple):
    name: str
    large: int | None
    """How many nodes, or graphs, its large input has."""
    trial: Callable[[Inputs], Trial]


def case(name, large, variants=None):
    """Register a function from `Inputs` to a `Trial`: once, or with each of the named variants."""

    def register(make):
        if variants is None:
            CASES.append(Case(name, large, make))
        for label, variant in (variants or {}).items():
            CASES.append(Case(f"{name} {label}", large, partial(make, variant)))
        return make

    return register


def command(words):
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        if main(words.split()):
            raise RuntimeError(f"selfgraph {words}: {said.getvalue()}")


def print_table(cases, sizes, interfaces, profile):
    print("| Feature | Input | Python, ms | CLI, ms | Per second | Yardstick | Its ms | Ratio |")
    print("|---|--:|--:|--:|--:|---|--:|--:|")
    inputs = cache(Inputs)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, large, make in cases:
            counts = {"small": SMALL, "large": large}
            for count in filter(None, map(counts.get, sizes)):
                trial = make(inputs(count))
                cli = partial(command, trial.cli) if isinstance(trial.cli, str) else trial.cli
                calls = zip(INTERFACES, (trial.python, cli, trial.yardstick), strict=True)
                calls = {key: call for key, call in calls if call and key in interfaces}
                print(_row(name, trial, {key: _seconds(call) for key, call in calls.items()}))
                sys.stdout.flush()
                for call in calls.values() if profile else ():
                    _profile(call)


@cache  # Several cases share a yardstick.
def _seconds(call):
    times = []
    while sum(times) < BRIEF and len(times) < 3:
        gc.collect()
        gc.freeze()  # Or some unlucky row would pay for a pass over every import and input.
        modules, start = len(sys.modules), time.perf_counter()
        call()
        if len(sys.modules) == modules:  # Imports belong to start-up.
            times.append(time.perf_counter() - start)
    return min(times)


def _row(name, trial, seconds):
    own, bare = seconds.get("python") or seconds.get("cli"), seconds.get("yardstick")
    python, cli, yardstick = (
        _figure(1000 * seconds[key]) if key in seconds else "" for key in INTERFACES
    )
    rate = _figure(trial.count / own) if own else ""
    ratio = f"{own / bare:.1f}" if own and bare else ""
    cells = name, f"{trial.count:,} {trial.unit}", python, cli, rate, trial.beside, yardstick, ratio
    return f"| {' | '.join(cells)} |"


def _figure(value):
    return f"{value:.2g}" if value < 10 else f"{float(f'{value:.3g}'):,.0f}"


def _profile(call):
    with cProfile.Profile() as profile:
        call()
    pstats.Stats(profile, stream=sys.stderr).strip_dirs().sort_stats("cumulative").print_stats(30)
