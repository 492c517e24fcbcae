"""Prepared graphs: a folder of arrays that open at once, as they are mapped and not read."""

import json
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from selfgraph.errors import InputError
from selfgraph.graph import Collection, EdgeList, Graph, Items, Membership
from selfgraph.index import NodeIndex
from selfgraph.io.drafts import draft_beside
from selfgraph.io.files import replacing
from selfgraph.io.stored_arrays import read_part, write_part
from selfgraph.schema import Options, Schema, Table
from selfgraph.schema.column_types import infer_types
from selfgraph.schema.legacy import schema_of_keywords
from selfgraph.wording import listed

FORMAT = 4
"""Raise this with any change to what is saved or what it means, and migrate the older folders."""
_DESCRIPTION = "selfgraph.json"
_OWN_FILE = re.compile(
    r"selfgraph\.json|(adjacency|features\d*|(graph_)?(ids|labels|names)|sizes|smiles|sources|targets"
    r"|edge_\w+)(-data|-indices|-indptr)?\.(npy|arrow)"
)


def is_prepared(path: Any) -> bool:
    return isinstance(path, str | PathLike) and Path(path, _DESCRIPTION).expanduser().is_file()


def check_prepared_folder(path: str | PathLike[str]) -> Path:
    """Refuse a place that `prepare` would. It replaces nothing but a prepared graph."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    own = _OWN_FILE.fullmatch if is_prepared(path) else lambda name: False
    if path.exists() and not (path.is_dir() and all(own(each.name) for each in path.iterdir())):
        raise InputError(f"Cannot write {path}: it exists, and holds more than a prepared graph.")
    return path


def prepare(data: Graph | Collection, path: str | PathLike[str]) -> None:
    """Write a graph or collection to a folder, whole or not at all, that every reader opens."""
    path, graph = check_prepared_folder(path), Graph.of(data)
    values = dict(adjacency=graph.adjacency, ids=graph.ids, labels=graph.labels, names=graph.names)
    values |= {
        f"features{place or ''}": each for place, each in enumerate(graph.features_by_type.values())
    }
    if graph.edges is not None:
        values |= {
            f"edge_{each.name}": getattr(graph.edges, each.name) for each in fields(EdgeList)
        }
    about = {
        "format": FORMAT,
        "directed": graph.directed,
        "typed": graph.index.types is not None,
        "feature_types": [*graph.features_by_type],
        "nodes": {"positional": graph.index.positional, "label_names": [*graph.label_names]},
        "schema": graph.schema.to_dict(),
        "notes": [*graph.notes],
    }
    if (graphs := graph.membership) is not None:
        values |= dict(sizes=graphs.sizes, graph_ids=graphs.index.ids, graph_labels=graphs.labels)
        values |= dict(smiles=graphs.smiles, graph_names=graphs.names)
        about["graphs"] = {
            "positional": graphs.index.positional,
            "label_names": [*graphs.label_names],
        }
    with draft_beside(path, Path.mkdir) as draft:
        new, old = draft / "new", draft / "old"
        new.mkdir()
        about["parts"] = {k: write_part(new / k, v) for k, v in values.items() if v is not None}
        with replacing(new / _DESCRIPTION) as file:
            file.write(json.dumps(about, indent=1).encode())
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


def read_prepared(given: str | PathLike[str], options: Options) -> Graph:
    path = Path(given).expanduser()
    what = f"{path}, which was prepared: give it to `selfgraph prepare` instead"
    options.allow_only(what, "label")
    if options.types or options.schema != Schema():
        raise InputError(f"`{'types' if options.types else 'schema'}=` does not apply to {what}.")
    try:
        about = json.loads((path / _DESCRIPTION).read_bytes())
        if about["format"] > FORMAT:
            raise InputError(
                f"{path} has format {about['format']}, and this selfgraph reads up to {FORMAT}: "
                "upgrade selfgraph."
            )
        parts = {name: read_part(path / name, **part) for name, part in about["parts"].items()}
        graph = _assemble(
            *(_from_format_1(about, parts) if about["format"] == 1 else (about, parts))
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, EOFError, OSError) as error:
        raise InputError(f"The prepared graph {path} is damaged: prepare it again.") from error
    if options.directed not in (None, graph.directed):
        kind = "directed" if graph.directed else "undirected"
        raise InputError(f"{path} was prepared as {kind}: prepare it anew.")
    if not options.label:
        return graph
    chosen = _only_labels(graph.items(), options.label, path)
    return graph.replace(
        **chosen
        if graph.membership is None
        else {"membership": replace(graph.membership, **chosen)}
    )


def _assemble(about: dict[str, Any], parts: dict[str, Any]) -> Graph:
    ids, nodes, graphs = np.asarray(parts["ids"]), about["nodes"], about.get("graphs")
    edges: dict[str, Any] = {each.name: parts.get(f"edge_{each.name}") for each in fields(EdgeList)}
    if edges["relations"] is not None:
        edges["relations"] = edges["relations"].iloc[:, 0].array
    names = {key: parts[key].iloc[:, 0] for key in ("names", "graph_names") if key in parts}
    return Graph.from_parts(
        parts["adjacency"],
        NodeIndex.typed(ids) if about["typed"] else NodeIndex(ids, None, nodes["positional"]),
        directed=about["directed"],
        features_by_type={
            k: parts[f"features{i or ''}"] for i, k in enumerate(about["feature_types"])
        },
        labels=parts.get("labels"),
        label_names=nodes["label_names"],
        names=names.get("names"),
        edges=None if edges["sources"] is None else EdgeList(**edges),
        membership=graphs
        and Membership(
            NodeIndex(np.asarray(parts["graph_ids"]), None, graphs["positional"]),
            parts.get("graph_labels"),
            graphs["label_names"],
            sizes=parts["sizes"],
            smiles=parts.get("smiles"),
            names=names.get("graph_names"),
        ),
        schema=Schema.from_dict(about["schema"]),
        notes=about["notes"],
    )


def _from_format_1(
    about: dict[str, Any], parts: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """It had no schema, so the types of its columns are inferred now, as a fit inferred them."""
    reading, many = about["reading"], "sizes" in parts
    moved = {"sources": "edge_sources", "targets": "edge_targets", "edge_values": "edge_features"}
    parts = {moved.get(name, name): part for name, part in parts.items()}

    def types(name: str, chosen: Sequence[str] | None) -> dict[str, str]:
        if not isinstance(frame := parts.get(name), pd.DataFrame):
            return {}
        return infer_types(
            Table(name, frame), [*frame.columns], frame.columns if chosen is None else chosen
        )

    schema = schema_of_keywords(
        reading["columns"],
        about["directed"],
        types("features", reading.get("kept", ())),
        types("edge_features", None),
    )
    graphs = {
        "positional": about.get("row_numbers", False),
        "label_names": reading.get("graph_labels", []),
    }
    return {
        "directed": about["directed"],
        "typed": bool(reading["columns"].get("bipartite")) and not many,
        "feature_types": [None] * ("features" in parts),
        "nodes": {
            "positional": many and "ids" not in parts,
            "label_names": reading.get("labels", []),
        },
        "graphs": graphs if many else None,
        "schema": schema.to_dict(),
        "notes": reading["notes"],
    }, {"ids": np.arange(parts["adjacency"].shape[0])} | parts


def _only_labels(items: Items, wanted: Sequence[object], path: Path) -> dict[str, Any]:
    """Only these of its labels. No feature can become one, as it would stay a feature."""
    names = [name.casefold() for name in items.label_names]
    if absent := [name for name in wanted if str(name).casefold() not in names]:
        raise InputError(
            f"{path} was not prepared with the label {listed(absent)}: give that to "
            "`selfgraph prepare`."
        )
    if items.labels is None or items.labels.shape[1:] != (len(names),):
        return {}
    places = [names.index(str(name).casefold()) for name in wanted]
    labels = items.labels[:, places[0] if len(places) == 1 else places]
    return {"labels": labels, "label_names": [items.label_names[place] for place in places]}
