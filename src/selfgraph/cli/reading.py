"""What the commands that read a graph share: their options, their summary and their outputs."""

import sys
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Option

import selfgraph as sg
from selfgraph.errors import InputError

if TYPE_CHECKING:
    from selfgraph.graph import Graph

Command: TypeAlias = Callable[..., None]


def _option(kind: Any, flag: str, text: str, metavar: str | None = "COL") -> Any:
    text += " It can be repeated." if kind == list[str] else ""
    return Annotated[kind | None, Option(flag, metavar=metavar, help=text)]


_OPTIONS = {
    "nodes": _option(Path, "--nodes", "A node table. Its columns are the features.", "FILE"),
    "features": _option(Path, "--features", "Features as npy, npz or a JSON map.", "FILE"),
    "label": _option(list[str], "--label", "A column that is never a feature."),
    "keep": _option(list[str], "--keep", "A node column to use, leaving out the others."),
    "drop": _option(list[str], "--drop", "A node column to leave out."),
    "directed": _option(bool, "--directed/--undirected", "Whether edges lead one way only.", None),
    "bipartite": _option(bool, "--bipartite", "Sources and targets are different things.", None),
    "source": _option(
        str, "--source", "The column where edges start: a name, or a position from 0."
    ),
    "target": _option(str, "--target", "The column where edges end."),
    "weight": _option(str, "--weight", "The column of the edges' weights."),
    "edge_features": _option(list[str], "--edge-feature", "An edge column to make a feature of."),
    "id_column": _option(str, "--id", "The ids of the nodes, or of the molecules."),
    "graph_column": _option(str, "--graph", "Which graph of a collection an edge is in."),
    "graph_table": _option(Path, "--graph-table", "The labels of a collection's graphs.", "FILE"),
    "smiles": _option(str, "--smiles", "The molecules in a table."),
    "header": _option(bool, "--header/--no-header", "Whether INPUT has column names.", None),
    "node_header": _option(
        bool, "--node-header/--no-node-header", "Whether the node table has column names.", None
    ),
}


def reads_input(command: Command, without: Collection[str] = ()) -> Command:
    """Put the reading options in place of a command's parameter `reading`.

    That parameter then gets the options that were given, as keywords for `selfgraph.io.read`.
    """
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
        if name not in without
    ]
    own = signature(command).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name != "reading"] + added

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in added}
        command(**arguments, reading={k: value for k, value in given.items() if value is not None})

    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def input_files(path: Path, reading: dict[str, Any]) -> list[Path]:
    return [path, *(value for value in reading.values() if isinstance(value, Path))]


def check_outputs(inputs: Iterable[Path], *outputs: Path | None) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another."""
    from selfgraph.io import check_destination

    taken = {path.expanduser().resolve() for path in inputs}
    for path in filter(None, outputs):
        if (place := check_destination(path).resolve()) in taken:
            raise InputError(f"Writing {path} would overwrite another file of this command.")
        taken.add(place)


def summary(data: "Graph | sg.Collection") -> list[str]:
    """What was understood of the input."""
    return [*sg.Collection.around(data).nodes.notes, f"Read {data}."]


def tell(lines: Iterable[str], quiet: bool) -> None:
    if not quiet:
        print(*lines, sep="\n", file=sys.stderr)
