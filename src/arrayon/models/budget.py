"""Default schedules that shrink as an iteration's work grows. Work is estimated, never timed."""

import math
from typing import NamedTuple

_LEAST_CHAINS, _LEAST_LENGTH = 2, 20
_WARMUP_SHARE = 0.4
_DRAWS = 200


class Schedule(NamedTuple):
    """A chain runs `warmup` iterations, then keeps one in `thin` until it has `draws`."""

    chains: int
    warmup: int
    draws: int
    thin: int = 1

    def thinned(self, draw_bytes: int, most_bytes: int) -> Schedule:
        """The same iterations, with few enough draws kept."""
        factor = math.ceil(self.draws / max(1, most_bytes // (max(1, draw_bytes) * self.chains)))
        return self._replace(draws=self.draws // factor, thin=self.thin * factor)


class Budget(NamedTuple):
    work: float
    """For all chains together. A unit is about a nanosecond of one core."""
    chains: int
    """The most chains. There are fewer if they would be shorter than `short` iterations."""
    short: int
    long: int
    """The most iterations of a chain."""

    def schedule(self, work_per_iteration: float) -> Schedule:
        total = int(self.work / work_per_iteration)
        chains = max(_LEAST_CHAINS, min(self.chains, total // self.short))
        length = max(_LEAST_LENGTH, min(self.long, total // chains))
        warmup = int(_WARMUP_SHARE * length)
        thin = max(2, round((length - warmup) * chains / _DRAWS))
        return Schedule(chains, warmup, (length - warmup) // thin, thin)
