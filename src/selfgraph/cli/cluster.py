"""`selfgraph cluster`: each id's group, and what each group holds."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.outputs import check_outputs, deliver_table
from selfgraph.cli.printing import tell
from selfgraph.cli.reading import input_files, read_input, reads_input, summary
from selfgraph.errors import InputError
from selfgraph.wording import counted

if TYPE_CHECKING:
    from pandas import DataFrame

    from selfgraph.graph import Graph


@partial(reads_input, without=["graph_column"])  # Its flag, --graph, is taken here.
@options.keeps_to_memory_option
def cluster(
    vectors: options.Vectors,
    reading: dict[str, Any],
    graph: Annotated[
        str | None,
        Option(metavar="INPUT", help="What was embedded. Its columns describe the groups."),
    ] = None,
    clusters: Annotated[
        int | None, Option(metavar="K", min=1, help="How many groups. Default: the data decides.")
    ] = None,
    to: Annotated[str | None, Option(metavar="TYPE", help="Group only nodes of this type.")] = None,
    output: options.TableOutput = None,
    descriptions: Annotated[
        Path | None, Option(metavar="FILE", help="A .parquet or .csv file, with a row a group.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    graph_column: Annotated[
        str | None, Option(metavar="COL", help="Which graph of a collection an edge is in.")
    ] = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Put each id in a group, and describe the groups."""
    from selfgraph.io.results import check_table_file, write_table
    from selfgraph.io.vectors import files_of

    reading |= {} if graph_column is None else {"graph_column": graph_column}
    if reading and graph is None:
        raise InputError("The options for reading a graph need the graph: add --graph INPUT.")
    for path in filter(None, [output, descriptions]):
        check_table_file(path)
    inputs = [*files_of(vectors), *input_files(graph or vectors, reading)]
    check_outputs(inputs, output, descriptions)
    source = None if graph is None else _read(graph, reading)
    table = sg.cluster(vectors, source, clusters=clusters, to=to, random_state=seed)
    groups, notes = table.attrs["clusters"], table.attrs["notes"]
    notes[:0] = [] if source is None else summary(source)
    if descriptions is not None:
        notes += write_table(descriptions, _as_table(groups))
        notes.append(f"Wrote {counted(len(groups), 'description')} to {descriptions}.")
    if as_json or output is not None:
        deliver_table(table, "assignments", output, as_json, quiet)
    else:
        tell([*notes, "To write each id's group, add -o FILE."], quiet)
    if not as_json:
        print("\n\n".join(map(_as_text, groups)))


def _read(path: str, reading: dict[str, Any]) -> Graph:
    try:
        return read_input(path, reading)
    except InputError as error:
        message = re.sub(r"`graph_column=([^`]*)`", r"--graph-column \1", str(error))
        raise InputError(re.sub(r"(--graph-column) (?=[ .,:]|$)", r"\1", message)) from None


def _as_table(groups: list[dict[str, Any]]) -> DataFrame:
    import pandas as pd

    table = pd.DataFrame(groups)
    for name in ("members", "names", "traits"):
        table[name] = ["; ".join(map(str, cell)) for cell in table[name]]
    return table


def _as_text(group: dict[str, Any]) -> str:
    """Users' text shows its control characters, and cannot steer the terminal."""
    lines = [
        f"Cluster {group['cluster']}: {counted(group['size'], 'member')}",
        f"  Typical: {'; '.join(group['names'])}",
        *(f"  {trait}" for trait in group["traits"]),
    ]
    return "\n".join(
        "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
        for line in lines
    )
