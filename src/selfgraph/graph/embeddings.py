"""Vectors, with whose they are and how they were made."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from selfgraph.arrays import Array
from selfgraph.cells.text import fraction_matching
from selfgraph.errors import InputError
from selfgraph.index import NodeIndex
from selfgraph.wording import counted

_TYPED = r"^\pL[^:]*:[^/]"


@dataclass(frozen=True, eq=False)
class Embeddings:
    """It unpacks as `ids, vectors, metadata`."""

    index: NodeIndex
    vectors: Array
    """A float32 row for each id."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Whichever are known of the `method`, its `settings`, the `level`, the `feature_columns`, the
    id of the `space`, and whether the graph was only a `fragment` of the fitted one."""

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.index):
            ids = counted(len(self.index), "id")
            raise InputError(f"There are {ids} for vectors of shape {self.vectors.shape}.")

    @property
    def ids(self) -> Array:
        return self.index.ids

    def of_type(self, name: str) -> Embeddings:
        rows = self.index.rows_of_type(name)
        # A table's rows lie together, and a slice of them needs no copy.
        some = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        return Embeddings(NodeIndex.typed(self.ids[some]), self.vectors[some], self.metadata)

    def check_space(self, space: str | None, other: str) -> None:
        """Refuse to be mixed with `other`, which is in this space. An unknown one passes."""
        if space and (own := self.metadata.get("space")) and own != space:
            raise InputError(
                f"These vectors are in the space {own} and {other} in {space}, so they cannot be "
                "compared: embed both with one model, or refit it with `previous=`."
            )

    def description(self) -> dict[str, Any]:
        """The metadata, with what the ids alone do not show. Files and data frames keep it."""
        about = {"row_numbers": self.index.positional, "node_types": self.index.type_names}
        return self.metadata | {key: value for key, value in about.items() if value}

    @classmethod
    def restore(cls, index: NodeIndex, vectors: Array, description: dict[str, Any]) -> Self:
        """The inverse of `description`. Without one, ids such as `film:31` show their types."""
        if description.get("row_numbers"):
            index = NodeIndex(index.ids, positional=True)
        elif "node_types" in description or _look_typed(index):
            index = NodeIndex.typed(index.ids)
        return cls(index, vectors, description)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.ids, self.vectors, self.metadata))


def _look_typed(index: NodeIndex) -> bool:
    has_colon = len(index) > 0 and ":" in str(index.ids[0])
    return has_colon and fraction_matching(index.text, _TYPED) == 1
