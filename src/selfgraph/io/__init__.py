"""Readers that make a `Graph`, and writers of vectors.

`inputs` picks a reader from `formats`, whose edges `joining` matches by id with what describes
their nodes. Both get their columns from `tables`.
"""

from selfgraph.io.files import check_destination, existing_file, replacing
from selfgraph.io.inputs import as_data
from selfgraph.io.prepared import check_prepared_folder, prepare
from selfgraph.io.reading import read, read_graph, read_graphs
from selfgraph.io.vectors import check_vector_file, write_vectors
from selfgraph.io.vectors_reader import VectorFile, read_vectors

__all__ = [
    "VectorFile",
    "as_data",
    "check_destination",
    "check_prepared_folder",
    "check_vector_file",
    "existing_file",
    "prepare",
    "read",
    "read_graph",
    "read_graphs",
    "read_vectors",
    "replacing",
    "write_vectors",
]
