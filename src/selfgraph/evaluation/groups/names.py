"""What to call a node, or a graph of a collection, in place of its id."""

import pandas as pd

from selfgraph.cells.ids import spelled
from selfgraph.graph import Collection, Graph, Items, Membership


def display_names(graph: Graph | Collection) -> pd.Series | None:
    """A name for each row of `graph.items()`, or None if the input had no names.

    It is a name or title column, a graph file's label, or SMILES. A row with none gets its id.
    """
    return names_of(Graph.of(graph).items())


def names_of(items: Items) -> pd.Series | None:
    names = items.names
    if isinstance(items, Membership) and items.smiles is not None:
        smiles = pd.Series(items.smiles, dtype="str")
        names = smiles if names is None else names.fillna(smiles)
    if names is None:
        return None
    if names.hasnans:
        names = names.fillna(pd.Series(spelled(items.index.ids), dtype="str"))
    return names.rename("name")
