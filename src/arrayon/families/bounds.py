"""Amounts and proportions, as unbounded values that are clipped softly.

Within a `knee` of a bound the scale is logarithmic, and further in it is linear. So one map spans the
identity, the logarithm and the logit, and the training cells choose among them as in Box and Cox (1964).
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.compiled import vector_kernel
from arrayon.families.laws import Law, Student
from arrayon.families.series import decay, log1p, wide_log1p

_KNEES = 4.0 ** np.arange(1, -6, -1)
"""As multiples of the largest value."""
_NODES, _STEP = 17, 0.75
"""A mean is a sum over noise within six widths, since under a logarithm the rest could outweigh it."""
_LINEAR_BEYOND = 20.0
"""Knees from a bound, past which clipping changes less than one part in a billion."""
_TINY = 1e-300


@dataclass(frozen=True)
class SoftClip:
    knee: float
    most: float = np.inf

    @classmethod
    def of(cls, cells: Cells, values: Floats, most: float) -> Self:
        """The one under which an additive model of the cells is likeliest. No value is on a bound."""
        options = [cls(float(knee * values.max()), most) for knee in _KNEES]
        return max(options, key=lambda option: option._profile(cells, values))

    def clip(self, free: Floats) -> Floats:
        scaled = free / self.knee
        inside = np.logaddexp(0, scaled) - np.logaddexp(0, scaled - self.most / self.knee)
        return (self.knee * inside).clip(_TINY, np.nextafter(self.most, 0))

    def unclip(self, values: Floats) -> Floats:
        below, above = self._nearness(values)
        return values + self.knee * np.log(below / above)

    def log_slope(self, values: Floats) -> Floats:
        """Of `unclip`."""
        below, above = self._nearness(values)
        return np.log(1 / below + 1 / above - 1)

    def _nearness(self, values: Floats) -> list[Floats]:
        """To each bound: 0 on it, and 1 far from it."""
        return [
            np.maximum(-np.expm1(-gap.clip(0) / self.knee), _TINY) for gap in (values, self.most - values)
        ]

    def _profile(self, cells: Cells, values: Floats) -> float:
        residuals = free = self.unclip(values) / values.max()
        for column in cells.T:
            residuals = residuals - (np.bincount(column, residuals) / np.bincount(column).clip(1))[column]
        # Absolute errors, so that heavy tails do not pass for skew. The floor is for an exact fit.
        error = np.abs(residuals).mean() + 1e-3 * free.std() + _TINY
        return float(self.log_slope(values).mean() - np.log(error))


@dataclass(frozen=True)
class Clipped(Law):
    free: Student
    bounds: SoftClip

    def mean(self) -> Floats:
        free, knee = self.free, self.bounds.knee
        centres, widths, freedoms = np.broadcast_arrays(free.centre / knee, free.width / knee, free.freedom)
        means = np.empty(free.centre.shape)
        _clipped_means(
            centres.ravel(), widths.ravel(), freedoms.ravel(), self.bounds.most / knee, means.ravel()
        )
        return (knee * means).clip(0, self.bounds.most)

    def sample(self, rng: Rng) -> Floats:
        return self.bounds.clip(self.free.sample(rng))

    def log_density(self, values: Floats) -> Floats:
        density = self.free.log_density(self.bounds.unclip(values)) + self.bounds.log_slope(values)
        return np.where((values > 0) & (values < self.bounds.most), density, -np.inf)

    def cdf(self, values: Floats) -> Floats:
        inside = self.free.cdf(self.bounds.unclip(values))
        return np.where(values >= self.bounds.most, 1.0, inside * (values > 0))

    def shifted(self, shifts: Floats) -> Law:
        return Clipped(self.free.shifted(shifts), self.bounds)


@vector_kernel
def _clipped_means(centres: Floats, widths: Floats, freedoms: Floats, most: float, means: Floats) -> None:
    """All in knees."""
    for cell, centre in enumerate(centres):
        means[cell] = centre
        if min(centre, most - centre) - widths[cell] * _STEP * (_NODES // 2) < _LINEAR_BEYOND:
            total, mass, freedom = 0.0, 0.0, np.float32(freedoms[cell])
            for node in range(_NODES):
                noise = _STEP * (node - _NODES // 2)
                weight = decay(
                    np.float32((freedom + 1) / 2) * wide_log1p(np.float32(noise * noise) / freedom)
                )
                free = centre + widths[cell] * noise
                total += weight * (_softplus(free) - (_softplus(free - most) if most < np.inf else 0.0))
                mass += weight
            means[cell] = total / mass


@vector_kernel
def _softplus(x: float) -> Any:
    return max(x, 0.0) + log1p(decay(np.float32(abs(x))))
