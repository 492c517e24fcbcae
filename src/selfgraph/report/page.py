"""Writing the report: its data as JSON, in one file with the scripts that draw it."""

import json
from dataclasses import asdict
from importlib.resources import files
from os import PathLike
from string import Template
from typing import Any

from selfgraph.errors import InputError
from selfgraph.evaluation.checks.evaluator import Evaluator
from selfgraph.evaluation.checks.inputs import as_embeddings, match_labels
from selfgraph.evaluation.checks.targets import Target, all_binary, targets_of
from selfgraph.graph import Array, Embeddings, Graph, Items
from selfgraph.io import as_graph, check_destination, replacing
from selfgraph.methods import Estimator
from selfgraph.report.drawing import map_data
from selfgraph.report.scores import label_panels, link_panel
from selfgraph.wording import counted, listed

_MAX_LABELS = 6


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
    """Write one page that needs no network: a map, the loss, health, scores and the input.

    `vectors` are what the fitted `model` gave for `data`, whose labels, if it has any, colour the
    map and are scored.
    """
    check_report_file(path)
    data = as_graph(data)
    noun = "graph" if model.embeds_graphs(data) else "node"
    # From here on, the graph is a collection if and only if the vectors are of graphs.
    graph = data.replace(membership=data.graphs)
    if noun == "node":
        graph = data.replace(membership=None, index=data.items(of_graphs=False).index)
    vectors = _align_vectors(vectors, graph.items(), noun)
    targets, notes = _targets(graph)
    scores = label_panels(graph, vectors, targets) if targets else [link_panel(graph, vectors)]
    facts = {
        "title": title,
        "noun": noun,
        "count": len(vectors),
        "subtitle": f"{data} · {type(model).__name__}, {vectors.shape[1]:,} wide",
        "map": map_data(graph, vectors, targets),
        "scores": scores,
        "losses": [float(loss) for loss in model.losses_],
        "health": model.health_ and asdict(model.health_),
        "notes": [*data.notes, *model.notes(data), *notes],
    }
    with replacing(path) as file:
        file.write(_render_html(facts).encode())


def _align_vectors(vectors: Any, items: Items, noun: str) -> Array:
    """The vectors as a matrix in the order of `items`. Without ids, they are taken to be in it."""
    given = as_embeddings(vectors)
    if not isinstance(given, Embeddings):
        if len(given) != len(items.index):
            raise InputError(
                f"There are {counted(len(items.index), noun)} for {given.shape} vectors."
            )
        return given
    rows = given.index.align(items.index.ids)
    if (rows < 0).any():
        raise InputError(f"There is no vector for {listed(items.index.ids[rows < 0])}.")
    ordered: Array = given.vectors[rows]
    return ordered


def _targets(graph: Graph) -> tuple[list[Target], list[str]]:
    """The labels to score, and notes on them. One that cannot be scored is skipped with a note."""
    if (items := graph.items()).labels is None:
        return [], []
    try:
        table = match_labels(graph, items.index)[0]
    except InputError as error:
        return [], [f"The labels are not used: {error}"]
    parts = [table] if all_binary(table) else [table[[name]] for name in table]
    targets, notes = [], []
    for part in parts[:_MAX_LABELS]:
        try:
            target = next(targets_of(part, items.index.ids))
            Evaluator(target)  # It refuses too few rows.
        except InputError as error:
            notes.append(f"A label is not used: {error}")
        else:
            targets.append(target)
            notes += target.notes
    if len(parts) > _MAX_LABELS:
        notes.append(f"Only the first {_MAX_LABELS} of {len(parts):,} labels are shown.")
    return targets, notes


def _render_html(facts: dict[str, Any]) -> str:
    from plotly.offline import get_plotlyjs

    def asset(name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    # Users' text reaches the page only here. Without "<" it can close no tag, and the script
    # shows it only as text nodes: none goes to plotly, which reads markup in its labels.
    payload = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("page.html")).substitute(
        style=asset("page.css"),
        facts=payload,
        plotly=get_plotlyjs(),
        script="\n".join(map(asset, ["page.js", "map.js"])),
    )
