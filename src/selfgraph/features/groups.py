"""The runs of a feature matrix's columns that each come from one column of the user's."""

from dataclasses import dataclass

MIN_MATRIX_WIDTH = 128
"""A dense matrix this wide is taken as one embedding, and a narrower one as separate columns."""


@dataclass(frozen=True)
class ColumnGroup:
    name: str
    """What the summary calls it."""
    width: int
    is_matrix: bool = False
    """Whether the user gave it as one wide matrix, such as word counts or an embedding."""
    node_type: str | None = None
    """The type of node that has it. None stands for all nodes."""
    from_text_model: bool = False
    """Whether it is a text model's reading of a column, whose words are another group."""
