"""How much the features count against the structure, given what was measured of both."""

from dataclasses import dataclass
from typing import Self

import torch
from torch.nn.functional import cosine_similarity

from selfgraph.methods.embedder.stages import FitTools, StageData
from selfgraph.methods.task import Task

_MIN_WEIGHT = 0.15  # Blocks that would weigh less are not worth their time and space.
_CLEAR_GAIN = 0.03  # Links whose AUC beats chance by less are too weak to judge columns by.
_MIN_NEIGHBOR_COSINE = 0.15  # Below this mean cosine, linked nodes' features count as disagreeing.
_COMPARED_EDGES = 4096


def needs_positions(task: Task) -> bool:
    """Whether the features leave enough of the structure untold."""
    return task.relevance is not None and 1 - task.relevance.coverage >= _MIN_WEIGHT


@dataclass(frozen=True)
class Balance:
    """Each value is from 0 to 1."""

    trust: float
    """That the features are not noise."""
    features: float
    """The weight of the features that are spread along the edges."""
    structure: float
    """The weight of the positions."""

    @classmethod
    def of(cls, task: Task) -> Self:
        if not task.n_positions:
            return cls(1, 1, 0)
        trust, coverage = float(task.n_features > 0), 0.0
        if task.relevance:
            gain = max(
                (score.gain for score in task.relations if score.tested), default=_CLEAR_GAIN
            )
            trust = max(task.relevance.strength, 1 - gain / _CLEAR_GAIN)
            coverage = task.relevance.coverage
        # Only features that could stand in for the positions count as much as those do.
        features = trust * min(1, 0.5 + coverage)
        return cls(trust, features * (features >= _MIN_WEIGHT), max(1 - coverage, _MIN_WEIGHT))

    def extra_weights(self, data: StageData, tools: FitTools) -> dict[str, float]:
        """What to add to the weights where features matter, and yet differ between linked nodes."""
        own, starts = data.blocks["own"], tools.walks.starts[:_COMPARED_EDGES]
        ends = tools.walks.ends(starts, 1)
        cosines = cosine_similarity(own(starts), own(ends)).cpu()[torch.tensor(starts != ends)]
        agreement = float(cosines.mean().nan_to_num()) / _MIN_NEIGHBOR_COSINE
        heterophily = self.trust * min(max(1 - agreement, 0), 1)
        # The cube keeps the own features from leading until neighbours hardly agree at all.
        return {"own": 2.6 * heterophily**3, "role": 0 if self.structure else heterophily}
