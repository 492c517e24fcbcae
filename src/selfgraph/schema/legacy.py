"""The schema of a model or prepared graph from before there were schemas."""

from collections.abc import Mapping
from typing import Any

from selfgraph.schema.model import Schema, TableSchema
from selfgraph.schema.names import LIKELY_WEIGHTS
from selfgraph.schema.options import ROLE_OF


def schema_of_keywords(
    keywords: Mapping[str, Any],
    directed: bool,
    node_features: Mapping[str, str],
    edge_features: Mapping[str, str],
) -> Schema:
    """Such files kept the `keywords` that the user gave. The rest was inferred, and still is.

    But types were never inferred, and fewer names were taken for a weight.
    """
    unweighted = dict.fromkeys([*LIKELY_WEIGHTS, "combined_score"], "ignore")
    edges = TableSchema(
        bipartite=bool(keywords.get("bipartite")), columns=unweighted | dict(edge_features)
    )
    for keyword in ("source", "target", "weight", "graph_column"):
        if (name := str(keywords.get(keyword, ""))) != "":
            both = keyword == "weight" and name in edge_features
            edges.columns[name] = "weight+number" if both else ROLE_OF[keyword]
    key = {str(keywords["id_column"]): "id"} if "id_column" in keywords else {}
    matrices = dict.fromkeys(keywords.get("keep", ()), "vector")
    if "atom_element" not in node_features:
        rest = "ignore" if node_features or matrices else "infer"
        nodes = TableSchema(other_columns=rest, columns=dict(node_features) | matrices | key)
        return Schema(directed, edges=[edges], nodes=[nodes])
    own = {name: kind for name, kind in node_features.items() if not name.startswith("atom_")}
    smiles = {str(keywords["smiles"]): "smiles"} if "smiles" in keywords else {}
    return Schema(
        directed,
        molecules=True,
        edges=[TableSchema(columns=dict(edge_features))],
        nodes=[TableSchema(columns={n: kind for n, kind in node_features.items() if n not in own})],
        graphs=[TableSchema(columns=own | key | smiles)],
    )
