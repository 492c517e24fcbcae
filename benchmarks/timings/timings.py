"""Time every feature, through Python and the command line, on a small and a large input.

It prints one Markdown table. Each row has its rate, and its ratio to a yardstick: the plain library
call, or the bare arithmetic, for the same input. A yardstick checks nothing and often does less, so
look for a ratio that stands out among its neighbours.

Start-up has rows of its own, in new processes. Every other command goes through the program's real
entry point in this process, once its imports are done. A command also reads, summarises and writes:
readers are timed by `prepare`, writers by `apply`, and features by `embed` without training.
"""

import re
import warnings
from importlib import import_module

from benchmarks.common import new_parser
from benchmarks.timings.harness import CASES, INTERFACES, SIZES, print_table

# Each registers its cases when it is imported, so this is the order of the rows.
MODULES = [
    "readers",
    "collection_readers",
    "database_readers",
    "schemas",
    "writers",
    "features",
    "methods",
    "service",
    "link_prediction",
    "checks",
]


def main():
    for name in MODULES:
        import_module(f"benchmarks.timings.{name}")
    parser = new_parser(__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression")
    parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--profile", action="store_true", help="also show where the time goes")
    parser.add_argument("--list", action="store_true", help="only print the names")
    arguments = parser.parse_args()
    chosen = [case for case in CASES if re.search(arguments.only, case.name, re.IGNORECASE)]
    if not chosen:
        parser.error(f"no name matches {arguments.only!r}")
    if arguments.list:
        print(*(case.name for case in chosen), sep="\n")
    else:
        warnings.simplefilter("ignore")  # The yardsticks' would land among the rows.
        print_table(chosen, arguments.size, arguments.through, arguments.profile)
