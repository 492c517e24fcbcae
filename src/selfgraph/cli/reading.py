"""What the commands that read a graph share: their options and their summary."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from selfgraph.cli import options
from selfgraph.cli.flags import as_flags

if TYPE_CHECKING:
    from selfgraph.graph import Graph

type Command = Callable[..., None]


def _option(kind: Any, flag: str, text: str, metavar: str | None = "COL") -> Any:
    text += " It can be repeated." if kind == list[str] else ""
    return Annotated[kind | None, Option(flag, metavar=metavar, help=text)]


_OPTIONS = {
    "nodes": _option(
        list[str], "--nodes", "A node table. Its columns are the features.", "[TYPE=]FILE"
    ),
    "features": _option(
        list[str], "--features", "Features as npy, npz or a JSON map.", "[TYPE=]FILE"
    ),
    "label": _option(list[str], "--label", "A column that is never a feature."),
    "keep": _option(list[str], "--keep", "A node column to use, leaving out the others."),
    "drop": _option(list[str], "--drop", "A node column to leave out."),
    "types": _option(
        list[str], "--type", "A column's type or role, such as zip=category.", "COL=ROLE"
    ),
    "keys": _option(
        list[str], "--key", "A database's foreign key, such as orders.buyer=customers.", "COL=TABLE"
    ),
    "schema": _option(Path, "--schema", "Read as this says; see `selfgraph schema`.", "FILE"),
    "directed": _option(bool, "--directed/--undirected", "Whether edges lead one way only.", None),
    "bipartite": _option(
        bool, "--bipartite/--no-bipartite", "Whether sources and targets are two types.", None
    ),
    "source": _option(
        str, "--source", "The column where edges start: a name, or a position from 0."
    ),
    "target": _option(str, "--target", "The column where edges end."),
    "weight": _option(str, "--weight", "The column of the edges' weights."),
    "relation": _option(str, "--relation", "The column of the edges' relations."),
    "time": _option(str, "--time", "The column of the edges' times."),
    "until": _option(
        str, "--until", "Leave out the edges or rows that are later than this.", "DATE"
    ),
    "edge_features": _option(list[str], "--edge-feature", "An edge column to make a feature of."),
    "id_column": _option(str, "--id", "The ids of the nodes, or of the molecules."),
    "graph_column": _option(str, "--graph", "Which graph of a collection an edge is in."),
    "graph_table": _option(Path, "--graph-table", "The labels of a collection's graphs.", "FILE"),
    "smiles": _option(str, "--smiles", "The molecules in a table."),
    "matrix": _option(bool, "--matrix", "The table is an adjacency matrix.", None),
    "encoding": _option(str, "--encoding", "That of the text files, if it is not UTF-8.", "NAME"),
    "header": _option(bool, "--header/--no-header", "Whether INPUT has column names.", None),
    "node_header": _option(
        bool, "--node-header/--no-node-header", "Whether the node table has column names.", None
    ),
}


def reads_input(command: Command, without: Collection[str] = ()) -> Command:
    """Put the reading options in place of a command's parameter `reading`.

    That parameter then gets the options that were given, as keywords for `read_input`.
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
        command(**arguments, reading=_as_keywords(given))

    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def read_input(path: str | Path, reading: dict[str, Any], memory: str | None = None) -> Graph:
    from selfgraph.io.pipeline import read_any
    from selfgraph.memory import memory_limit
    from selfgraph.schema import Options

    with memory_limit(memory):
        graph = read_any(path, Options(**reading))
    return graph.replace(notes=[*map(as_flags, graph.notes)])  # The report shows them too.


def input_files(path: str | Path, reading: dict[str, Any]) -> list[Path]:
    """All the files and folders that are read."""
    given = [Path(path), reading.get("schema"), reading.get("graph_table")]
    for each in (*reading.get("nodes", ()), *reading.get("features", ())):
        given += each.values() if isinstance(each, dict) else [each]
    return [*filter(None, given)]


def summary(graph: Graph) -> list[str]:
    """What was understood of the input."""
    return [*graph.notes, f"Read {graph}."]


def _as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    keywords = {name: value for name, value in given.items() if value is not None}
    for name in {"nodes", "features"} & keywords.keys():
        keywords[name] = [*map(_typed_file, keywords[name])]
    if "types" in keywords:
        keywords["types"] = options.pairs("--type", "COL=ROLE", keywords["types"], str.rpartition)
    if "keys" in keywords:
        keywords["keys"] = options.pairs("--key", "COL=TABLE", keywords["keys"])
    return keywords


def _typed_file(text: str) -> Path | dict[str, Path]:
    """FILE, or TYPE=FILE unless a file has that very name."""
    name, _, path = text.partition("=")
    return (
        {name: Path(path)} if path and "/" not in name and not Path(text).exists() else Path(text)
    )
