"""The check that a command writes over nothing that it reads or writes."""

from collections.abc import Iterable
from pathlib import Path

from selfgraph.errors import InputError


def check_outputs(inputs: Iterable[Path], *outputs: Path | None) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another."""
    from selfgraph.io import check_destination

    taken = [path.expanduser().resolve() for path in inputs]
    for path in filter(None, outputs):
        place = check_destination(path).resolve()
        if any(_is_same(place, other) for other in taken):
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
