"""How far along a chain is, by its iterations or by the clock."""

import math
from dataclasses import dataclass

from arrayon.models.budget import Schedule

_INSTANT = 1e-9
_SHORTEST_USEFUL = 0.15
"""A timed fit runs fewer chains rather than cut them below this share of their default length."""


@dataclass(frozen=True)
class Pace:
    """A chain's progress, counted in the iterations of its schedule."""

    schedule: Schedule
    share: float | None = None
    """In a timed fit: the seconds that are this chain's due."""
    limit: float = math.inf
    """The seconds that it may take at most."""

    @property
    def length(self) -> int:
        return self.schedule.warmup + self.schedule.draws * self.schedule.thin

    def after(self, seconds: float) -> Pace:
        """What is left once the start has taken its time."""
        if self.share is None:
            return self
        return Pace(self.schedule, max(self.share - seconds, _INSTANT), max(self.limit - seconds, _INSTANT))

    def position(self, resumed_at: float, iterations: int, seconds: float) -> float:
        if self.share is None:
            return resumed_at + iterations
        # One iteration ahead, so that the last one ends within the time.
        spent = (self.length - resumed_at) * seconds * (1 + 1 / iterations)
        by_share = min(spent / self.share, iterations / _SHORTEST_USEFUL)
        return min(self.length, resumed_at + max(by_share, spent / self.limit))

    def warmed(self, position: float) -> float:
        warmup, warmed = self.schedule.warmup, self.schedule.warmed
        return 1.0 if position >= warmup else warmed + (1 - warmed) * position / warmup

    def draws_due(self, position: float) -> float:
        return (position - self.schedule.warmup) // self.schedule.thin
