"""Where a command's results go, and the check that they overwrite nothing that it needs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from selfgraph.cli.printing import print_json, print_table, tell
from selfgraph.errors import InputError
from selfgraph.wording import counted

if TYPE_CHECKING:
    from pandas import DataFrame

_BYTES_PER_PRINTED_CELL = 200  # A Python object, its text, and that text padded and joined.


def deliver_table(
    table: DataFrame, name: str, output: Path | None, as_json: bool, quiet: bool
) -> None:
    """To a file if one is named, and otherwise to stdout. In JSON its rows are under `name`."""
    from selfgraph.io.results import write_table
    from selfgraph.memory import require

    notes = table.attrs["notes"]
    if output is None:
        require(_BYTES_PER_PRINTED_CELL * table.size, ", or write the rows to a file with -o")
    if output is not None:
        notes += [*write_table(output, table), f"Wrote {counted(len(table), 'row')} to {output}."]
    tell(notes, quiet or not notes)
    if as_json and output is not None:
        print_json(name, table.head(0), output=str(output), rows=len(table))
    elif as_json:
        print_json(name, table)
    elif output is None:
        print_table(table, decimals=4)


def check_outputs(inputs: Iterable[Path], *outputs: Path | None) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another."""
    from selfgraph.io import check_destination

    for path in filter(None, outputs):
        check_destination(path)
    check_apart(inputs, *outputs)


def check_apart(inputs: Iterable[Path], *outputs: Path | None) -> None:
    """Refuse files or folders that would replace an input or one another."""
    taken = [path.expanduser().resolve() for path in inputs]
    for path in filter(None, outputs):
        place = path.expanduser().resolve()
        if any(_is_same(place, other) or place in other.parents for other in taken):
            raise InputError(f"Writing {path} would overwrite another file of this command.")
        for folder in (other for other in taken if other in place.parents):
            # A file like the others there is an input, or would be one next time.
            suffixes = {each.suffix.lower() for each in place.parent.iterdir() if each != place}
            if place.suffix.lower() in suffixes or (place.exists() and not suffixes):
                raise InputError(
                    f"Writing {path} would change the input {folder}: write it elsewhere."
                )
        taken.append(place)


def _is_same(first: Path, second: Path) -> bool:
    """Names that differ in letter case are one file on some systems."""
    return first == second or (first.exists() and second.exists() and first.samefile(second))
