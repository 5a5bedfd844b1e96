"""Elliptical slice sampling (Murray, Adams and MacKay 2010)."""

import math
from collections.abc import Callable

from arrayon.arrays import Floats, Rng

_MOST_SHRINKS = 100


def elliptical_step(log_likelihood: Callable[[Floats], float], point: Floats, rng: Rng) -> Floats:
    """Move an array whose prior is standard normal. The last call of `log_likelihood` is at the result."""
    other = rng.standard_normal(point.shape).astype(point.dtype)
    level = log_likelihood(point) - rng.exponential()
    angle = rng.uniform(0, 2 * math.pi)
    low, high = angle - 2 * math.pi, angle
    for _ in range(_MOST_SHRINKS):
        proposal = point * math.cos(angle) + other * math.sin(angle)
        if log_likelihood(proposal) >= level:
            return proposal
        low, high = (angle, high) if angle < 0 else (low, angle)
        angle = rng.uniform(low, high)
    log_likelihood(point)
    return point
