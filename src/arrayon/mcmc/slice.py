"""Slice sampling along a line, by stepping out and shrinking (Neal 2003)."""

from collections.abc import Callable

import numpy as np

from arrayon.arrays import Floats, Rng

_MOST_STEPS_OUT = 8
_MOST_SHRINKS = 100


def slice_step(log_density: Callable[[Floats], float], point: Floats, width: float, rng: Rng) -> Floats:
    """Move a vector along a random direction. The last call of `log_density` is at the point returned."""
    direction = rng.standard_normal(point.shape)
    direction *= width / np.linalg.norm(direction)
    level = log_density(point) - rng.exponential()

    def inside(distance: float) -> bool:
        return log_density(point + distance * direction) >= level

    low, high = _step_out(inside, rng)
    for _ in range(_MOST_SHRINKS):
        distance = rng.uniform(low, high)
        if inside(distance):
            return point + distance * direction
        low, high = (distance, high) if distance < 0 else (low, distance)
    log_density(point)
    return point


def _step_out(inside: Callable[[float], bool], rng: Rng) -> tuple[float, float]:
    low = -rng.random()
    high = low + 1
    down = int(rng.integers(_MOST_STEPS_OUT))
    up = _MOST_STEPS_OUT - 1 - down
    while down > 0 and inside(low):
        low, down = low - 1, down - 1
    while up > 0 and inside(high):
        high, up = high + 1, up - 1
    return low, high
