"""The page: its facts as JSON, beside the script that draws them."""

import json
from dataclasses import asdict
from importlib.resources import files
from os import PathLike
from string import Template
from typing import Any

import numpy as np

from selfgraph.collection import Collection
from selfgraph.errors import InputError
from selfgraph.evaluation.checks.inputs import as_labels
from selfgraph.evaluation.checks.targets import Target, targets_of
from selfgraph.graph import Graph
from selfgraph.io import as_data, check_destination, replacing
from selfgraph.methods import Estimator
from selfgraph.report.drawing import drawing
from selfgraph.report.scores import label_scores, link_scores
from selfgraph.wording import counted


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
    data, vectors = as_data(data), np.asarray(vectors, np.float32)
    graphs = Collection.around(data)
    items, noun = (graphs, "graph") if model.embeds_graphs(data) else (graphs.nodes, "node")
    if vectors.ndim != 2 or len(vectors) != len(items.ids):
        raise InputError(f"There are {counted(len(items.ids), noun)} for {vectors.shape} vectors.")
    target, notes = _target(items)
    facts = {
        "title": title,
        "noun": noun,
        "count": len(vectors),
        "subtitle": f"{data} · {type(model).__name__}, {vectors.shape[1]:,} wide",
        "map": drawing(items, vectors, target),
        "scores": label_scores(items, vectors, target) if target else link_scores(items, vectors),
        "losses": [float(loss) for loss in model.losses_],
        "health": model.health_ and asdict(model.health_),
        "notes": [*graphs.nodes.notes, model.features_.describe(data), *notes],
    }
    with replacing(path) as file:
        file.write(_html(facts).encode())


def _target(items: Graph | Collection) -> tuple[Target | None, list[str]]:
    """Labels that cannot be scored must not cost the user the report."""
    if items.labels is None:
        return None, []
    try:
        target = next(targets_of(as_labels(items, items.ids)[0], items.ids))
    except InputError as error:
        return None, [f"The labels are not used: {error}"]
    if len(target.rows) < 3:
        return None, ["The labels are not used, as fewer than three rows have one."]
    return target, target.notes


def _html(facts: dict[str, Any]) -> str:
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
