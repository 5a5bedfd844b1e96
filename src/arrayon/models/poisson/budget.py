"""Default schedules that shrink as an iteration's work grows. Work is estimated, never timed."""

from typing import NamedTuple

from arrayon.models.contract import Schedule

_LEAST_CHAINS, _LEAST_LENGTH = 2, 20
_WARMUP_SHARE = 0.4
_DRAWS = 200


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
