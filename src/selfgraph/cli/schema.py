"""`selfgraph schema`: what was understood of the input."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from selfgraph.cli import options
from selfgraph.cli.outputs import check_outputs
from selfgraph.cli.printing import tell
from selfgraph.cli.reading import input_files, read_input, reads_input, summary


@reads_input
def schema(
    edges: options.Input,
    reading: dict[str, Any],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.toml", help="Write it to this file.")
    ] = None,
    memory: options.Memory = None,
    quiet: options.Quiet = False,
) -> None:
    """Print what each column was taken for. Correct it, and give it back as --schema."""
    from selfgraph.io import replacing

    check_outputs(input_files(edges, reading | {"schema": None}), output)
    graph = read_input(edges, reading, memory)
    tell(summary(graph), quiet)
    if output is None:
        print(graph.schema, end="")
        return
    with replacing(output) as file:
        file.write(str(graph.schema).encode())
    tell([f"Wrote the schema to {output}."], quiet)
