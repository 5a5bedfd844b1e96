"""Adam (Kingma and Ba 2015), to carry a chain's start towards a mode."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from arrayon.arrays import Floats
from arrayon.mcmc.hamiltonian import Likelihood

_MEAN_MEMORY = 0.8
_SQUARE_MEMORY = 0.95


@dataclass
class Ascent:
    mean: Floats
    square: Floats
    taken: int = 0

    @classmethod
    def at_rest(cls, size: int) -> Self:
        return cls(np.zeros(size, np.float32), np.zeros(size, np.float32))


def climb(likelihood: Likelihood, position: Floats, ascent: Ascent, rates: Floats, steps: int) -> Floats:
    """Go up the likelihood times a standard normal prior, each coordinate by about its rate a step."""
    for _ in range(steps):
        force = likelihood(position, False)[1] - position
        ascent.taken += 1
        ascent.mean += (1 - _MEAN_MEMORY) * (force - ascent.mean)
        ascent.square += (1 - _SQUARE_MEMORY) * (force * force - ascent.square)
        unbias = (1 - _SQUARE_MEMORY**ascent.taken) ** 0.5 / (1 - _MEAN_MEMORY**ascent.taken)
        position = position + unbias * rates * ascent.mean / (np.sqrt(ascent.square) + 1e-6)
    return position
