"""`selfgraph prepare`: files in, a prepared graph out."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.printing import tell
from selfgraph.cli.reading import read_input, reads_input, summary


@reads_input
def prepare(
    edges: options.Input,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="The new folder.")],
    reading: dict[str, Any],
    memory: options.Memory = None,
    quiet: options.Quiet = False,
) -> None:
    """Read the input once, into a folder. Every command opens that at once, in little memory."""
    from selfgraph.io import check_prepared_folder

    check_prepared_folder(output)
    sg.prepare(graph := read_input(edges, reading, memory), output)
    tell([*summary(graph), f"Prepared it in {output}."], quiet)
