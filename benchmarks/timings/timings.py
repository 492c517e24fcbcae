"""Time every feature, through Python and the command line, on a small and a large input.

    python benchmarks/timings [--only PATTERN] [--size small] [--through python] [--profile]

It prints one Markdown table. Each row has its rate, and its ratio to a yardstick: the plain library
call, or the bare arithmetic, for the same input. A yardstick checks nothing and often does less, so
look for a ratio that stands out among its neighbours.

Start-up has rows of its own, in new processes. Every other command goes through the program's real
entry point in this process, once its imports are done. A command also reads, summarises and writes:
readers are timed by `prepare`, writers by `apply`, and features by `embed` without training.
"""

import argparse
import re
import warnings

# isort: off
import readers  # noqa: F401
import collection_readers  # noqa: F401
import database_readers  # noqa: F401
import schemas  # noqa: F401
import writers  # noqa: F401
import features  # noqa: F401
import methods  # noqa: F401
import service  # noqa: F401
import link_prediction  # noqa: F401
import checks  # noqa: F401
from harness import CASES, INTERFACES, SIZES, print_table

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for names")
parser.add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
parser.add_argument("--profile", action="store_true", help="also show where each call's time goes")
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
