"""Readers that make a `Graph`, and writers of vectors."""

from selfgraph.io.files import check_destination, existing_file, replacing
from selfgraph.io.graphs import as_graph, read_graph
from selfgraph.io.vectors import check_vector_file, write_vectors

__all__ = [
    "as_graph",
    "check_destination",
    "check_vector_file",
    "existing_file",
    "read_graph",
    "replacing",
    "write_vectors",
]
