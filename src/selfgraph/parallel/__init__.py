"""Several processes on one job. With only one, everything here gives back what it was given."""

from selfgraph.parallel import across, team
from selfgraph.parallel.team import together

__all__ = ["across", "team", "together"]
