"""Arguments, Markdown tables, timing and processes.

Only the standard library is imported, so that no measured process is charged for this module.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import namedtuple
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from numbers import Integral, Real
from pathlib import Path
from statistics import mean, pstdev

ROOT = Path(__file__).parents[1]
SELFGRAPH = sys.executable, "-m", "selfgraph"

# The names in docs/results.md, where they are not just capitalised.
TITLES = {
    **{name: name.upper() for name in ("dgi", "mvgrl", "cs", "acm", "mutag")},
    **{name: name.upper() for name in ("imdb-b", "imdb-m", "reddit-b")},
    **{name: name for name in ("email-eu-core", "usa-airports")},
    "auto": "Default",
    "gbt": "G-BT",
    "amazon-photo": "Photo",
    "aminer": "AMiner",
    "arxiv": "ogbn-arxiv",
    "blogcatalog": "BlogCatalog (micro-F1)",
    "collegemsg": "CollegeMsg, the last month's classes",
    "collegemsg-first": "CollegeMsg, the first month's classes",
    "facebook-edges": "Facebook's edges",
    "github": "GitHub",
    "imdb-binary": "IMDB-B",
    "imdb-multi": "IMDB-M",
    "movielens": "MovieLens",
    "ptc-mr": "PTC_MR",
    "reddit-binary": "REDDIT-B",
}

# A child's peak starts from its parent's, so a small process stands between.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print('', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
Run = namedtuple("Run", "seconds gigabytes output")


def wild(name=""):
    """The path of a data set that is kept as it was published."""
    return Path(os.environ["SELFGRAPH_DATA"], "wild", name)


def new_parser(description):
    return argparse.ArgumentParser(
        prog=f"python -m benchmarks {sys.argv[0]}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def parse(description, *paths, parts=(), usual=(), **options):
    """Required paths, then any of `parts`, or else the `usual` ones or all; and options.

    An option is given by its default, or by its type if it has none.
    """
    parser = new_parser(description)
    for name in paths:
        parser.add_argument(name, type=Path)
    if parts:
        parser.add_argument("parts", nargs="*", choices=[*parts], default=[*(usual or parts)])
    for name, default in options.items():
        match default:
            case type():
                kind = dict(type=default, default=None)
            case bool():
                kind = dict(action=argparse.BooleanOptionalAction, default=default)
            case list():
                kind = dict(nargs="+", default=default)
            case _:
                kind = dict(type=type(default), default=default)
        parser.add_argument(f"--{name.replace('_', '-')}", help="default: %(default)s", **kind)
    return parser.parse_args()


def title(name):
    return TITLES.get(name, name.capitalize())


def header(*names, left=1):
    """Start a table whose first `left` columns are text, and the rest figures."""
    print()
    row(*names)
    print("|" + "---|" * left + "--:|" * (len(names) - left), flush=True)


def row(*cells):
    """Floats get two decimals."""
    shown = (
        f"{cell:.2f}" if isinstance(cell, Real) and not isinstance(cell, Integral) else cell
        for cell in cells
    )
    print("|" + "".join(f" {cell} |" if cell != "" else " |" for cell in shown), flush=True)


def spread(scores, decimals=1):
    return f"{mean(scores):.2f} ± {pstdev(scores):.{decimals}f}"


def timed(function, /, *arguments, **keywords):
    """A call's result, and its seconds."""
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def apart(function, *arguments):
    """Call a function in a new process, which has imported only the function's module."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def run(*command, **environment):
    """A command's time, its peak memory and what it printed."""
    command = [sys.executable, "-c", MEASURE, *map(str, command)]
    printed, seconds = timed(subprocess.check_output, command, env=os.environ | environment)
    output, _, peak = printed.rpartition(b" ")
    return Run(seconds, int(peak) * 1024 / 1e9, output)


def selfgraph(*arguments, **environment):
    return run(*SELFGRAPH, *arguments, "--quiet", **environment)


def usage(done):
    """The cells for a command's seconds and gigabytes."""
    return f"{done.seconds:.1f}", done.gigabytes
