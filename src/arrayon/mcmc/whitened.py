"""Positive quantities as functions of standard normal parameters."""

import math
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats

_WIDEST = 10.0
"""Deviations of the prior. Past this a scale stops growing, so that a wild step cannot overflow."""


class Scale(NamedTuple):
    """A log-normal prior."""

    median: float
    spread: float

    def at(self, whitened: float) -> float:
        return self.median * math.exp(self.spread * min(max(float(whitened), -_WIDEST), _WIDEST))

    def slope(self, value: Floats, gradient: Floats) -> float:
        """The parameter's gradient, from that of a `value` which is proportional to the scale."""
        return self.spread * float(np.vdot(value, gradient))
