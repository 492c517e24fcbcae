"""What each part of a model is told of some new nodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from selfgraph.features.missing import MANY_COLUMNS
from selfgraph.graph import Array
from selfgraph.methods.online.edges import NewEdges

type Row = Mapping[str, Any]
"""One node's cells by their columns' names."""


@dataclass(eq=False)
class NewNodes:
    rows: Sequence[Row]
    node_type: str | None
    edges: NewEdges
    """Every edge, in both directions."""
    incoming: NewEdges
    features: Array = field(init=False)
    """Their rows of the feature matrix."""
    blocks: dict[str, Array] = field(default_factory=dict)
    """The earlier stages' blocks, in the default model."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def missing(self) -> Array:
        """A mask of the nodes that have no features."""
        blank = [not row or self.features.shape[1] >= MANY_COLUMNS for row in self.rows]
        return np.array(blank) & ~self.features.any(axis=1)


type Embed = Callable[[NewNodes], Array]
"""A part of a model, with what it has stored of the known nodes. It changes no state."""
