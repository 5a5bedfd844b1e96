"""How far along a chain is, by its iterations or by the clock."""

import math
from dataclasses import dataclass

from arrayon.models.contract import Schedule

MAX_DRAW_BYTES = 500_000_000
_SHORTEST_USEFUL = 0.15
"""A timed fit runs fewer chains rather than cut them below this share of their default length."""


def thinned(schedule: Schedule, draw_bytes: int) -> Schedule:
    """The same iterations, with few enough draws kept to stay within `MAX_DRAW_BYTES`."""
    room = max(1, MAX_DRAW_BYTES // (draw_bytes * schedule.chains))
    factor = math.ceil(schedule.draws / room)
    return schedule._replace(draws=schedule.draws // factor, thin=schedule.thin * factor)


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

    def position(self, iterations: int, seconds: float) -> float:
        if self.share is None:
            return iterations
        # One iteration ahead, so that the last one ends within the time.
        seconds *= 1 + 1 / max(iterations, 1)
        by_share = min(self.length * seconds / self.share, iterations / _SHORTEST_USEFUL)
        return min(self.length, max(by_share, self.length * seconds / self.limit))

    def warmed(self, position: float) -> float:
        return 1.0 if position >= self.schedule.warmup else position / self.schedule.warmup

    def draws_due(self, position: float) -> float:
        return (position - self.schedule.warmup) // self.schedule.thin
