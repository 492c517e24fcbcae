"""Readers that make a `Graph`, and writers of vectors."""

from selfgraph.io.files import check_destination, existing_file, replacing
from selfgraph.io.graphs import read_graph
from selfgraph.io.inputs import read
from selfgraph.io.objects import as_data
from selfgraph.io.tu import is_collection, read_graphs
from selfgraph.io.vectors import check_vector_file, write_vectors
from selfgraph.io.vectors_reader import VectorFile, read_vectors

__all__ = [
    "VectorFile",
    "as_data",
    "check_destination",
    "check_vector_file",
    "existing_file",
    "is_collection",
    "read",
    "read_graph",
    "read_graphs",
    "read_vectors",
    "replacing",
    "write_vectors",
]
