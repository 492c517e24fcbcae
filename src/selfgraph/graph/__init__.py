"""The data types: readers make a `Graph`, estimators take one, and the result is `Embeddings`."""

from selfgraph.arrays import Array, Features, Matrix
from selfgraph.graph.collection import Collection
from selfgraph.graph.edges import EdgeList, adjacency_of
from selfgraph.graph.embeddings import Embeddings
from selfgraph.graph.graph import Graph
from selfgraph.graph.items import Items, Membership

__all__ = [
    "Array",
    "Collection",
    "EdgeList",
    "Embeddings",
    "Features",
    "Graph",
    "Items",
    "Matrix",
    "Membership",
    "adjacency_of",
]
