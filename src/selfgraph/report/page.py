"""Writing the report: its data as JSON, in one file with the scripts that draw it."""

import json
from dataclasses import asdict
from importlib.resources import files
from os import PathLike
from string import Template
from typing import Any

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.inputs import as_embeddings
from selfgraph.graph import Array, Embeddings, Items
from selfgraph.io import as_graph, check_destination, replacing
from selfgraph.memory import return_freed_memory
from selfgraph.methods import Estimator
from selfgraph.report.budget import check_report_memory
from selfgraph.report.drawing import map_data
from selfgraph.report.hidden_edges import link_panel
from selfgraph.report.labels import labels_of
from selfgraph.report.scores import label_panels
from selfgraph.wording import counted, listed

# They share one scope. Each comes after those that it needs as it loads.
_SCRIPTS = "text panels colors describe molecule camera pixels map legend card search gestures main"


def check_report_file(path: str | PathLike[str]) -> None:
    """Refuse a path that `write_report` would, before any time is spent on training."""
    if check_destination(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so end {path} in .html.")


def write_report(
    path: str | PathLike[str],
    data: Any,
    model: Estimator,
    vectors: Any,
    *,
    title: str = "Embedding report",
) -> None:
    """Write one page that needs no network: a verdict, a map to explore, scores and health.

    `vectors` are what the fitted `model` gave for `data`, whose labels, if it has any, colour the
    map and are scored. Without labels, a copy of the model is fitted to find hidden edges.
    """
    check_report_file(path)
    data = as_graph(data)
    check_report_memory(data, model)
    return_freed_memory()
    noun = "graph" if model.embeds_graphs(data) else "node"
    # From here on, the graph is a collection if and only if the vectors are of graphs.
    graph = data.replace(membership=data.graphs)
    if noun == "node":
        graph = data.replace(membership=None, index=data.items(of_graphs=False).index)
    vectors = _align_vectors(vectors, graph.items(), noun, model.space_of(noun == "graph").id)
    labels, notes = labels_of(graph)
    evaluators = [label.evaluator for label in labels]
    panels = label_panels(graph, vectors, evaluators) if labels else [link_panel(graph, model)]
    return_freed_memory()
    facts = {
        "title": title,
        "noun": noun if graph.graphs.smiles is None else "molecule",
        "count": len(vectors),
        "subtitle": f"{data} · {type(model).__name__}, {vectors.shape[1]:,} wide",
        "map": map_data(graph, vectors, [label.target for label in labels]),
        "scores": [asdict(panel) for panel in panels],
        "worth": _worth(model),
        "losses": [float(loss) for loss in model.losses_],
        "health": model.health_ and asdict(model.health_),
        "notes": [*data.notes, *model.notes(data), *notes],
    }
    with replacing(path) as file:
        file.write(_render_html(facts).encode())


def _align_vectors(vectors: Any, items: Items, noun: str, space: str) -> Array:
    """The vectors as a matrix in the order of `items`. Without ids, they are taken to be in it."""
    given = as_embeddings(vectors)
    if not isinstance(given, Embeddings):
        if len(given) != len(items.index):
            raise InputError(
                f"There are {counted(len(items.index), noun)} for {given.shape} vectors."
            )
        return given
    given.check_space(space, "the model is")
    rows = given.index.align(items.index.ids)
    if (rows < 0).any():
        raise InputError(f"There is no vector for {listed(items.index.ids[rows < 0])}.")
    ordered: Array = given.vectors[rows]
    return ordered


def _worth(model: Estimator) -> Any:
    """The rows of `worth_`, with None for NaN. Only the default model has any."""
    table = getattr(model, "worth_", None)
    return [] if table is None else json.loads(table.to_json(orient="records"))


def _render_html(facts: dict[str, Any]) -> str:
    def asset(name: str) -> str:
        return files(__package__).joinpath("web", name).read_text("utf-8")

    # Users' text reaches the page only here. Without "<" it can close no tag, and the scripts
    # show it only as text nodes or on the canvas.
    payload = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("page.html")).substitute(
        style=asset("page.css") + asset("explorer.css"),
        facts=payload,
        script="\n".join(asset(f"{name}.js") for name in _SCRIPTS.split()),
    )
