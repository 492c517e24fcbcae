"""Readers that make a `Graph`, and writers of vectors.

`pipeline` opens an input with a reader from `formats`, has `selfgraph.schema` say what its
columns mean, and builds the graph with the steps in `builder`.
"""

from selfgraph.io.files import check_destination, existing_file, replacing
from selfgraph.io.pipeline import as_graph
from selfgraph.io.prepared import check_prepared_folder, prepare
from selfgraph.io.reading import read, read_database, read_graph, read_graphs
from selfgraph.io.vectors import check_vector_file, write_embeddings, write_vectors
from selfgraph.io.vectors_reader import read_vectors

__all__ = [
    "as_graph",
    "check_destination",
    "check_prepared_folder",
    "check_vector_file",
    "existing_file",
    "prepare",
    "read",
    "read_database",
    "read_graph",
    "read_graphs",
    "read_vectors",
    "replacing",
    "write_embeddings",
    "write_vectors",
]
