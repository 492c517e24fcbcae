"""`selfgraph similar`: nearest neighbours."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.outputs import check_outputs, deliver_table
from selfgraph.cli.reading import input_files, read_input, reads_input
from selfgraph.errors import InputError

_NOT_ABOUT_LINKS = (
    *("nodes", "features", "label", "keep", "drop", "edge_features", "id_column", "node_header"),
    *("graph_column", "graph_table", "smiles", "keys"),
)


@partial(reads_input, without=_NOT_ABOUT_LINKS)
@options.keeps_to_memory_option
def similar(
    vectors: options.Vectors,
    reading: dict[str, Any],
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="By default, every id.")] = None,
    top: Annotated[int, Option(metavar="K", min=1, help="The most neighbours for each.")] = 10,
    to: Annotated[str | None, Option(metavar="TYPE", help="List only nodes of this type.")] = None,
    among: Annotated[
        Path | None, Option(metavar="VECTORS", help="Look for the neighbours in this file.")
    ] = None,
    exclude: Annotated[
        Path | None, Option(metavar="INPUT", help="Leave out the pairs that these edges link.")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Score every pair, even among 30,000 ids or more.")
    ] = False,
    output: options.TableOutput = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """List the nearest neighbours, by cosine, of some ids or of all."""
    from selfgraph.io.results import check_table_file
    from selfgraph.io.vectors import files_of

    if reading and exclude is None:
        raise InputError("The options for reading edges need the edges: add --exclude INPUT.")
    if output is not None:
        check_table_file(output)
        searched = [*files_of(vectors), *files_of(among or vectors)]
        check_outputs([*searched, *input_files(exclude or vectors, reading)], output)
    links = None if exclude is None else read_input(exclude, reading)
    table = sg.similar(
        vectors, ids or None, top=top, to=to, among=among, exclude=links, exact=exact
    )
    deliver_table(table, "neighbors", output, as_json, quiet)
