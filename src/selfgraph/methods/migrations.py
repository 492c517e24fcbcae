"""Bring an older model file up to date as it loads. No runtime class knows an old format.

A step changes the description, which has its arrays in place, and the weights. It uses no class
of the model, so that it keeps its meaning when those change. To change the format,
add a step to `_STEPS`, and a model of the outgoing format to `tests/models`.
"""

from typing import Any

import numpy as np

from selfgraph.schema.legacy import schema_of_keywords

type Data = dict[str, Any]


def _from_1_to_2(model: Data, weights: Data) -> None:
    """Format 2 added the health check and the default model."""
    model["health"] = None
    model["task"] |= {"derived": False, "n_places": 0}


def _from_2_to_3(model: Data, weights: Data) -> None:
    """Format 3 reads `12%` as 0.12. Older models were fitted to it as 12."""
    for part in model["features"]:
        if part["kind"] in ("table", "edges"):
            part.get("table", part)["fractions"] = False


def _from_3_to_4(model: Data, weights: Data) -> None:
    """Format 4 gives each part explicit fields, and adds the schema and the list of stages."""
    parts, task = [_feature_map(part) for part in model["features"]], model["task"]
    derived, n_places = task.pop("derived"), task.pop("n_places")
    task |= {"kind": "task", "n_positions": n_places, "typed": False}
    task |= {"relevance": None, "relations": []}
    task["n_features"] -= n_places
    nodes = _column_types([part for part in parts if part["kind"] == "table"])
    edges = _column_types([part["table"] for part in parts if part["kind"] == "edges"])
    model["schema"] = schema_of_keywords(task["columns"], task["directed"], nodes, edges).to_dict()
    positional = parts.pop() if n_places else None
    model["features"] = {"kind": "feature set", "parts": parts, "positional": positional}
    model["architecture"] = None
    if "nodes.fusion.axes" in weights:
        dim = model["settings"]["dim"]
        model["architecture"] = {
            "kind": "staged model",
            "width": dim,
            "node_stages": _node_stages(weights, dim, derived, bool(n_places)),
            "graph_stages": _graph_stages(weights, dim),
        }
        for name in list(weights):
            old = next((prefix for prefix in _RENAMED if name.startswith(prefix)), "")
            weights[_RENAMED.get(old, "") + name.removeprefix(old)] = weights.pop(name)


def _from_4_to_5(model: Data, weights: Data) -> None:
    """Format 5 adds link predictors and refits, and weakens the edges to hubs in typed graphs."""
    model |= {"space": None, "snapshot": None}
    model["task"]["weak_hubs"] = False


def _from_5_to_6(model: Data, weights: Data) -> None:
    """Format 6 saves the tolerance of the default model's diffusions."""
    for stage in (model.get("architecture") or {}).get("node_stages", ()):
        if stage["kind"] == "diffusion":
            stage["tolerance"] = 0.01


def _column_types(tables: list[Data]) -> dict[str, str]:
    types = {
        "numbers": "number",
        "column matrix": "number",
        "dates": "date",
        "sparse vector": "vector",
    }
    encodings = [each for table in tables for each in table["encodings"]]
    return {name: types.get(e["kind"], e["kind"]) for e in encodings for name in e["columns"]}


def _feature_map(part: Data) -> Data:
    """A format 3 file may hold the parts of format 1, as a loaded model could be saved again."""
    match part["kind"]:
        case "table":
            return _table(part)
        case "edges":
            return part | {"table": _table(part["table"])}
        case "places":
            return part | {"kind": "positional"}
        case "given" if part["names"] is None:
            return _scaler(part)
        case "given":
            kinds = dict.fromkeys(part["names"], f"number ({part['scaling']} scaling)")
            return _plain_table([part | {"encoding": "block", "kinds": kinds}])
        case "categories":
            return _plain_table([_exact_category(*each) for each in part["values"].items()])
    return part


def _plain_table(encodings: list[Data]) -> Data:
    names = [name for each in encodings for name in each["kinds"]]
    return _table(
        dict(names=names, encodings=encodings, balanced=False, left_out={}, fractions=True)
    )


def _exact_category(name: str, values: list[str]) -> Data:
    vocabulary = [value.strip() for value in values] or [""]
    terms = {"vocabulary": vocabulary, "rarity": [1] * len(vocabulary), "separator": ""}
    return terms | {"encoding": "category", "kinds": {name: "category"}, "exact": True}


def _table(table: Data) -> Data:
    return table | {
        "kind": "table",
        "columns": table["names"],
        "encodings": [_encoding(each) for each in table["encodings"]],
        "percent": 0.01 if table["fractions"] else 1,
    }


def _encoding(old: Data) -> Data:
    kind = "column matrix" if old["encoding"] == "block" else old["encoding"]
    new = old | {"kind": kind, "columns": old["kinds"]}
    if kind == "numbers":
        return new | {"curves": np.array(old["curves"])}
    if kind == "dates":
        return new | {"curve": np.array([old["curve"]])}
    if kind in ("category", "tags", "text"):
        return new | {"idf": np.array(old["rarity"], np.float32), "exact": old.get("exact", False)}
    return new | {"scaler": _scaler(old)}


def _scaler(old: Data) -> Data:
    arrays = {"center": np.array(old["center"]), "scale": np.array(old["scale"]), "used": None}
    return arrays | {"kind": "given", "scaling": old["scaling"], "width": len(old["scale"])}


def _node_stages(weights: Data, dim: int, derived: bool, positional: bool) -> list[Data]:
    walk, near, far = (4, 0.15, 0.1) if derived else (2, 0.35, 0.2)
    inputs, hidden = weights["nodes.network.hidden.weight"].shape
    widths = [inputs, hidden, weights["nodes.network.output.weight"].shape[1]]
    stages = [
        dict(kind="own features", name="own", width=inputs, weights=None),
        dict(kind="contrast", name="contrast", source="own", widths=widths, walk_length=walk),
        dict(kind="neighbor mean", name="neighbors", source="own"),
        dict(kind="diffusion", name="near", source="contrast", alpha=near, hops=0),
        dict(kind="diffusion", name="far", source="own", alpha=far, hops=2),
        dict(kind="degree histograms", name="role"),
    ]
    blocks = ["own", "neighbors", "near", "far", "role"]
    if positional:
        stages += [dict(kind="diffusion", name="positional", source="positions", alpha=0.2, hops=0)]
        blocks += ["positional"]
    return [*stages, _fusion("vectors", blocks, dim, unit_rows=True, reserved=["near", "far"])]


def _graph_stages(weights: Data, dim: int) -> list[Data]:
    if "graphs.fusion.axes" not in weights:
        return [dict(kind="node mean", name="vectors", width=dim)]
    wide = max(dim, 64)
    return [
        dict(kind="subtree counts", name="subtrees", width=wide, rounds=3),
        dict(kind="feature totals", name="totals", width=wide),
        dict(kind="node totals", name="nodes", width=dim),
        _fusion("linear", ["subtrees", "totals", "nodes"], wide, stored=True),
        dict(kind="gaussian kernel", name="kernel", source="linear"),
        _fusion("vectors", ["linear", "kernel"], dim),
    ]


def _fusion(name: str, sources: list[str], width: int, **others: Any) -> Data:
    """The blocks' weights are part of the fitted axes, and were not recorded apart."""
    usual = dict(kind="fusion", weights={}, unit_rows=False, reserved=[], stored=False)
    return usual | dict(name=name, sources=sources, width=width) | others


# The start of each weight's name in formats 2 and 3, and in format 4. The first match counts.
_RENAMED = {
    "nodes.reduction.": "nodes.own.reduction.",
    "nodes.inputs.": "nodes.own.scale.",
    "nodes.network.": "nodes.contrast.network.",
    "nodes.outputs.": "nodes.contrast.scale.",
    "nodes.fusion.scales.places.": "nodes.vectors.scales.positional.",
    "nodes.fusion.": "nodes.vectors.",
    "graphs.kinds": "graphs.subtrees.vocabulary",
    "graphs.by_features": "graphs.subtrees.by_features",
    "graphs.reductions.subtrees.": "graphs.subtrees.reduction.",
    "graphs.reductions.totals.": "graphs.totals.reduction.",
    "graphs.fusion.": "graphs.vectors.",
}

_STEPS = [_from_1_to_2, _from_2_to_3, _from_3_to_4, _from_4_to_5, _from_5_to_6]

FORMAT = len(_STEPS) + 1
"""The format that this version writes."""


def migrate(model: Data, weights: Data, version: int) -> None:
    """Change, in place, the description and the weights of a file of this version."""
    for step in _STEPS[version - 1 :]:
        step(model, weights)
