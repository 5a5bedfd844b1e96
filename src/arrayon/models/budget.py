"""Default schedules that shrink as an iteration's work grows. Work is estimated, never timed.

Its unit is about a nanosecond of one core.
"""

import math
from typing import NamedTuple

_LEAST_CHAINS = 2
"""So that diagnostics can compare them."""
WARMUP_SHARE = 1 / 3
_DRAWS = 320
"""Of all chains. Their sampling noise then adds well under 1% to a log-loss."""


class Schedule(NamedTuple):
    """A chain runs `warmup` iterations, then keeps one in `thin` until it has `draws`."""

    chains: int
    warmup: int
    draws: int
    thin: int = 1
    warmed: float = 0.0
    """The share of a whole warm-up that chains which go on from others have behind them."""

    @classmethod
    def of(cls, chains: int, length: int, most_draws: int, warmup_share: float = WARMUP_SHARE) -> Schedule:
        """For chains of about this length, which keep at most so many draws between them."""
        warmup = int(warmup_share * length)
        thin = math.ceil((length - warmup) / max(1, most_draws // chains))
        return cls(chains, warmup, (length - warmup) // thin, thin)

    def thinned(self, draw_bytes: int, most_bytes: int) -> Schedule:
        """The same iterations, with few enough draws kept."""
        factor = math.ceil(self.draws / max(1, most_bytes // (max(1, draw_bytes) * self.chains)))
        return self._replace(draws=self.draws // factor, thin=self.thin * factor)


class Budget(NamedTuple):
    work: float
    """For all chains together."""
    chains: int
    """The most chains. There are fewer if they would be shorter than `short` iterations."""
    short: int
    long: int
    """The most iterations of a chain."""
    least: int = 20
    """The fewest, whatever they cost."""
    pilot: int = 12
    """The fewest that show whether the model suits the data."""

    def schedule(self, work_per_iteration: float) -> Schedule:
        total = int(self.work / work_per_iteration)
        chains = max(_LEAST_CHAINS, min(self.chains, total // self.short))
        return Schedule.of(chains, max(self.least, min(self.long, total // chains)), _DRAWS)
