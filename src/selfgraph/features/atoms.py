"""Which columns describe atoms, and what they add up to in each molecule."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from selfgraph.features import subtrees
from selfgraph.features.subtrees import node_table
from selfgraph.graph import Array, Graph

SUMMED = (
    *("atom_chirality", "atom_logp", "atom_polar_surface", "atom_refractivity", "atom_element"),
    *("atom_donor", "atom_acceptor", "atom_aromatic", "atom_partial_charge"),
)
"""The columns that `sums` takes, the most useful first."""


def atom_columns(graph: Graph, kind: str) -> list[str]:
    """The atoms' columns of this type. There are none unless the graphs are molecules."""
    types = graph.schema.node_features(None)
    # A list of single molecules makes a collection that has only their columns to show for it.
    if not (graph.schema.molecules or "atom_element" in types):
        return []
    return [name for name in types if name.startswith("atom_") and types[name] == kind]


def sums(graph: Graph, columns: Sequence[str]) -> Array:
    """For each molecule, the sum of what its atoms contribute by each of these `SUMMED` columns."""
    graphs, totals = graph.graphs, np.zeros((len(graph.graphs), len(columns)), np.float32)
    elements = [name for name in columns if name == "atom_element"]
    for place, name in enumerate(columns if graph.n_nodes else ()):
        values = _contributions(graph, name, elements)
        totals[:, place] = np.bincount(graphs.owners, values, len(graphs))
    return totals


def profile(graph: Graph, name: str, knots: Array) -> tuple[Array, Array]:
    """Each molecule's histogram of a number, and its least and greatest value.

    An atom is shared between the two nearest `knots`, so that rounding cannot move it to another
    bin. The histogram holds the logarithm of one more than each count.
    """
    graphs, values = graph.graphs, numbers(graph, name)
    counts: Array = np.zeros((len(graphs), len(knots)))
    for place, peak in enumerate(np.eye(len(knots))):
        shares: Array = np.interp(values, knots, peak)
        counts[:, place] = np.bincount(graphs.owners, shares, len(graphs))
    extremes = pd.Series(values).groupby(graphs.owners).agg(["min", "max"])
    return np.log1p(counts), extremes.reindex(range(len(graphs)), fill_value=0).to_numpy()


def numbers(graph: Graph, name: str) -> Array:
    """A column of numbers, with zeros in its gaps."""
    if not graph.n_nodes:
        return np.zeros(0)
    values: Array = node_table(graph)[name].to_numpy(np.float64, na_value=0)
    return values


def _contributions(graph: Graph, name: str, elements: list[str]) -> Array:
    column = node_table(graph)[name]
    if name == "atom_element":
        return np.ones(graph.n_nodes)
    if name == "atom_chirality":
        # A mirror turns R into S, and so negates the sum. Each centre's weight comes from its
        # surroundings, or an R and an S would cancel.
        signs: Array = column.isin(["R"]).to_numpy(np.float64) - column.isin(["S"]).to_numpy(
            np.float64
        )
        surroundings: Array = subtrees.category_colours(graph, elements, 4)[-1] / 2**64
        return np.asarray(signs * (1 + surroundings))
    if name == "atom_partial_charge":  # The charges themselves only add up to the formal charge.
        return abs(numbers(graph, name))
    if column.dtype.kind == "f":
        return numbers(graph, name)
    return column.isin(["yes"]).to_numpy(np.float64)
