"""Wild cells: values far beyond all others that belong to no entity, such as a slip or a code like -999.

No sampler sees them, so they bend nothing. Predictions allow for more of them, but leave them out of means.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Ints, Rng
from arrayon.families.laws import LEAST_PROBABILITY, Law

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

_LEAST_VALUES = 10
"""Fewer do not show what is usual."""
_MOST_SHARE = 0.05
"""Of the values, on each side. More are a population, which a model should explain."""
_LEAST_GAP = 1.0
"""In natural logarithms of the distance from the median: the nearest wild value is 2.7 times as far out."""
_RARITY = 8.0
"""The tail of the other values would leave such a gap with a chance of exp(-8)."""
_TAIL_SPACINGS = 20
"""How many gaps between the next values measure that tail."""
_COINCIDENCE = 1e-3
"""Cells that would share entities so often with less than this chance are structure."""
_UNSEEN = 0.01
"""The prior count of wild cells, which leaves an array that has none some chance of one."""
_UNSEEN_WIDTH = 10.0
"""Where none was seen, their typical distance, in spreads of the other values."""


@dataclass(frozen=True)
class Fences:
    """Values outside `low` and `high` are wild. New ones are Cauchy around the median."""

    low: float
    high: float
    chance: float
    median: float
    width: float

    @classmethod
    def of(cls, data: RelationalArray, rows: Ints, least_spread: float = 0.0) -> Self:
        """For the values in these rows of the array, of which there is at least one."""
        values = data.values[rows]
        first, median, third = np.quantile(values, [0.25, 0.5, 0.75], method="nearest").tolist()
        apart = np.abs(values[values != median] - median)
        spread = max((third - first) / 2, least_spread) or float(
            np.median(apart) if len(apart) else abs(median)
        )
        distances = np.arcsinh((values - median) / spread)
        low, high = (
            median + side * spread * np.sinh(_fence(data, rows, side * distances)) for side in (-1, 1)
        )
        wild = values[(values < low) | (values > high)]
        width = np.median(np.abs(wild - median)) if len(wild) else _UNSEEN_WIDTH * spread
        return cls(float(low), float(high), (len(wild) + _UNSEEN) / (len(values) + 1), median, float(width))

    def exclude(self, values: Floats) -> Bools:
        return (values < self.low) | (values > self.high)


def are_structured(data: RelationalArray, rows: Ints, among: Ints) -> bool:
    """Whether the cells in some rows share entities, or the diagonal, more than any of `among` would."""
    cells, pairs = data.cells[rows], math.comb(len(rows), 2)
    if pairs and 2 * data.are_loops(cells).sum() > len(cells):
        return True
    for axis in range(data.ndim):
        own, shares = np.bincount(cells[:, axis]), np.bincount(data.cells[among, axis]) / len(among)
        # The cells that share an entity with an earlier one vary less than the pairs that do.
        expected = len(rows) - np.sum(-np.expm1(len(rows) * np.log1p(-shares.clip(0, 1 - 1e-12))))
        repeats = len(rows) - np.count_nonzero(own)
        if repeats and special.pdtrc(repeats - 1, max(expected, 0.0)) < _COINCIDENCE:
            return True
    return False


def _fence(data: RelationalArray, rows: Ints, distances: Floats) -> float:
    """The middle of the innermost gap that parts wild values from the rest, or infinity."""
    most = math.ceil(_MOST_SHARE * len(rows)) * (len(rows) >= _LEAST_VALUES)
    order = np.argsort(-distances, kind="stable")[: min(most + _TAIL_SPACINGS, len(rows) // 2) + 1]
    gaps = -np.diff(distances[order])
    spacings = gaps * np.arange(1, len(gaps) + 1)  # these are alike in an exponential tail (Renyi 1953)
    for count in np.flatnonzero(gaps[:most] > _LEAST_GAP)[::-1] + 1:
        tail = spacings[count : count + _TAIL_SPACINGS].mean()
        if spacings[count - 1] > _RARITY * tail and not are_structured(data, rows[order[:count]], rows):
            return float(distances[order[count - 1 : count + 1]].mean())
    return math.inf


@dataclass(frozen=True)
class Contaminated(Law):
    """A law, or with the fences' chance a wild value between `least` and `most`."""

    usual: Law
    fences: Fences
    least: float = -math.inf
    most: float = math.inf
    whole: bool = False

    def mean(self) -> Floats:
        return self.usual.mean()

    def sample(self, rng: Rng) -> Floats:
        values = self.usual.sample(rng)
        wild = rng.random(values.shape) < self.fences.chance
        drawn = self.fences.median + self.fences.width * np.tan(rng.uniform(*self._angles, int(wild.sum())))
        values[wild] = np.floor(drawn) if self.whole else drawn
        return values

    def log_density(self, values: Floats) -> Floats:
        fences, (first, last) = self.fences, self._angles
        wild = -2 * np.log(np.hypot(1, (values + self.whole / 2 - fences.median) / fences.width))
        # A value out of bounds costs much, but not the whole score.
        wild += np.where((values < self.least) | (values > self.most), math.log(LEAST_PROBABILITY), 0)
        wild += math.log(fences.chance / (fences.width * (last - first)))
        return np.logaddexp(math.log1p(-fences.chance) + self.usual.log_density(values), wild)

    def cdf(self, values: Floats) -> Floats:
        first, last = self._angles
        wild = ((self._angle(np.floor(values) + 1 if self.whole else values) - first) / (last - first)).clip(
            0, 1
        )
        return (1 - self.fences.chance) * self.usual.cdf(values) + self.fences.chance * wild

    def shifted(self, shifts: Floats) -> Law:
        return replace(self, usual=self.usual.shifted(shifts))

    @property
    def _angles(self) -> tuple[float, float]:
        first, last = self._angle(np.array([self.least, self.most]))
        return first, last

    def _angle(self, values: Floats) -> Floats:
        return np.arctan((values - self.fences.median) / self.fences.width)
