"""Positive quantities as functions of standard normal parameters."""

import math
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc.slice import slice_step

_WIDEST = 10.0
"""Deviations of the prior. Past this a scale stops growing, so that a wild step cannot overflow."""


class Scale(NamedTuple):
    """A log-normal prior."""

    median: float
    spread: float

    def at(self, whitened: float) -> float:
        return self.median * math.exp(self.spread * min(max(float(whitened), -_WIDEST), _WIDEST))

    def redraw(self, parameter: Floats, whitened: Floats, rng: Rng) -> None:
        """Move the parameter given normal values of this scale, and their `whitened` form with it, in place.

        Where cells fix the values, that is the only way in which their scale can move far.
        """
        before, squares = self.at(parameter[0]), float(np.square(whitened, dtype=float).sum())

        def log_density(point: Floats) -> float:
            ratio = before / self.at(point[0])
            return whitened.size * math.log(ratio) - (squares * ratio**2 + point[0] ** 2) / 2

        parameter[:] = slice_step(log_density, parameter.astype(float), 4 / (1 + whitened.size) ** 0.5, rng)
        whitened *= before / self.at(parameter[0])

    def slope(self, value: Floats, gradient: Floats) -> float:
        """The parameter's gradient, from that of a `value` which is proportional to the scale."""
        return self.spread * float(np.vdot(value, gradient))
