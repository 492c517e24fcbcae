"""`selfgraph recommend`: a graph in, suggested links out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import selfgraph as sg
from selfgraph.cli import options
from selfgraph.cli.outputs import check_outputs, deliver_table
from selfgraph.cli.printing import tell
from selfgraph.cli.reading import input_files, read_input, reads_input, summary
from selfgraph.errors import InputError
from selfgraph.wording import listed

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from selfgraph.graph import Graph
    from selfgraph.methods import LinkPredictor


@reads_input
@options.keeps_to_memory_option
def recommend(
    edges: options.Input,
    reading: dict[str, Any],
    ids: Annotated[
        list[str] | None, Argument(metavar="ID", help="By default, every source.")
    ] = None,
    top: Annotated[int, Option(metavar="K", min=1, help="The most suggestions for each.")] = 10,
    to: Annotated[str | None, Option(metavar="TYPE", help="The type of node to suggest.")] = None,
    edge_type: Annotated[
        str | None, Option(metavar="RELATION", help="The relation to predict. The others help.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the known neighbours that lead to each suggestion.")
    ] = False,
    show: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Add this feature column, such as a title. It can be repeated."),
    ] = None,
    repeats: Annotated[
        bool, Option("--repeats", help="Offer known links too, where they repeat over time.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    model_file: Annotated[
        Path | None, Option("--model", metavar="FILE", help="Use a saved model, without a new fit.")
    ] = None,
    save_model: Annotated[
        Path | None, Option(metavar="FILE", help="Also save the model, for --model.")
    ] = None,
    output: options.TableOutput = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Suggest new links for some nodes or for all, and say how well that works."""
    from selfgraph.io.results import check_table_file
    from selfgraph.memory import memory_limit
    from selfgraph.methods.links.footprint import ranking_memory

    if output is not None:
        check_table_file(output)
    check_outputs(filter(None, [model_file, *input_files(edges, reading)]), output, save_model)
    saved = None if model_file is None else _load(model_file, edges, reading, to, edge_type)
    graph = read_input(edges, reading)
    tell(summary(graph), quiet)
    shown = [_column(graph, name) for name in show or ()]
    if repeats and (graph.edges is None or graph.edges.times is None):
        raise InputError("`repeats=True` needs the edges' times: name their column with `time=`.")
    if saved:
        model = saved.set_params(verbose=not quiet).with_graph(graph)
    else:
        chosen = _edge_type(graph, ids, edge_type, to)
        model = sg.LinkPredictor(edge_type=chosen, random_state=seed, verbose=not quiet)
        queries = ids or graph.index.rows_of_type(chosen[0] if chosen else None)
        # Suggestions that will not fit are refused before the fit.
        with memory_limit(None, reserved=ranking_memory(graph.ids, len(queries), top, explain)):
            model.fit(graph)
    if save_model is not None:
        model.save(save_model)
        tell([f"Saved the model to {save_model}."], quiet)
    if saved and to and not ids and to.lower() != model.relation_.target_type:
        ids = [*graph.ids[graph.index.rows_of_type(model.relation_.target_type)]]
    table = model.recommend(ids or None, top, explain=explain, repeats=repeats)
    table.attrs = {"notes": [], "held_out": model.scores_.to_dict("index")}
    deliver_table(_readable(table, shown, as_json), "recommendations", output, as_json, quiet)
    tell([f"{model.held_out_}{' That was when it was fitted.' * bool(saved)}"], quiet)


def _load(
    path: Path, edges: str, reading: dict[str, Any], to: str | None, edge_type: str | None
) -> LinkPredictor:
    """The saved model. Its schema goes into `reading`, so that nothing is guessed anew."""
    from selfgraph.io import existing_file
    from selfgraph.io.prepared import is_prepared
    from selfgraph.memory import require

    require(2 * existing_file(path).stat().st_size)  # It holds a whole graph.
    model = sg.load(path)
    if not isinstance(model, sg.LinkPredictor):
        raise InputError(f"{path} makes vectors: give it to `selfgraph apply`.")
    fitted = model.relation_
    for given, own in ((to, fitted.edge_type[::2]), (edge_type, [fitted.name])):
        if given is not None and given.casefold() not in (str(each).casefold() for each in own):
            raise InputError(f"{path} predicts {fitted}: for {given!r}, leave out --model.")
    if not is_prepared(edges):
        reading.setdefault("schema", model.schema_)
    return model


def _edge_type(
    graph: Graph, ids: list[str] | None, name: str | None, to: str | None
) -> tuple[str | None, ...] | None:
    """The links that the ids can be offered. A mistyped id is refused before the fit."""
    from selfgraph.methods.links.relation import Relation

    # A database may join many pairs of tables, so an id's own table narrows the choice.
    table = ids[0].partition(":")[0] if ids and graph.schema.tables else None
    relation = Relation.choose(
        graph, (table if table in graph.index.type_names else None, name, to), None
    )
    if ids and (rows := graph.index.find(ids, "node", relation.source_type)).size:
        own = None if graph.index.types is None else str(graph.index.types[rows[0]])
        if to is not None or own not in (relation.source_type, relation.target_type):
            relation = Relation.choose(graph, (own, name, to), None)
    return relation.edge_type if any(relation.edge_type) else None


def _column(graph: Graph, name: str) -> Series:
    """A node column, by id."""
    import pandas as pd

    table = graph.features if isinstance(graph.features, pd.DataFrame) else pd.DataFrame()
    for column in table.columns:
        if str(column).casefold() == name.casefold():
            return table[column].set_axis(pd.Index(graph.ids))
    known = f"the node columns in use are {listed(table.columns)}" if table.size else "add `nodes=`"
    raise InputError(f"There is no column {name!r} to show: {known}.")


def _readable(table: DataFrame, shown: list[Series], as_json: bool) -> DataFrame:
    """With the candidates' columns, and the reasons as text, by the first of those."""
    if "because" in table:
        named = shown[0].dropna().to_dict() if shown else {}
        lists = [[named.get(each, each) for each in ids] for ids in table["because"]]
        table["because"] = lists if as_json else ["; ".join(map(str, each)) for each in lists]
    for place, column in enumerate(shown, 3):
        title = f"candidate {column.name}" if column.name in table else str(column.name)
        table.insert(place, title, column.reindex(table["candidate"]).array)
    return table
