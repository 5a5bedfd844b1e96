"""How latent values become data. A cell has one latent value in each channel.

| data | channels | law |
|---|---|---|
| binary | 1 | Bernoulli, logit |
| categorical | one a category | softmax |
| count | 1 | negative binomial, log; the noise is its dispersion |
| real | 1 | normal, in standard units; the noise is its deviation |
| real, unlisted cells zero | 2 | a logit for being nonzero, then the same |
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray
from arrayon.likelihoods import laws
from arrayon.likelihoods.link_kernels import BINARY, CATEGORICAL, COUNT, HURDLE, REAL, score
from arrayon.likelihoods.units import Units

_LARGEST_RATE = 2.0**50
_RATE_HEADROOM = 2
"""A log link extrapolates wildly, so no predicted mean passes this multiple of the largest count."""


def family_of(data: RelationalArray) -> int:
    if data.kind == "real":
        return HURDLE if data.unlisted == "zero" else REAL
    return {"binary": BINARY, "categorical": CATEGORICAL, "count": COUNT}[data.kind]


def channels_of(data: RelationalArray) -> int:
    return {CATEGORICAL: len(data.categories), HURDLE: 2}.get(family_of(data), 1)


@dataclass(frozen=True)
class Link:
    family: int
    centre: float
    scale: float
    rounding: float
    ceiling: float

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        ceiling = _RATE_HEADROOM * (data.values.max(initial=0) + 1) if data.n_observed else _LARGEST_RATE
        return cls(family_of(data), *Units.of(data), float(ceiling))

    @property
    def constants(self) -> Floats:
        """What `Link(family, *constants)` needs to be this link again."""
        return np.array([self.centre, self.scale, self.rounding, self.ceiling])

    @property
    def noisy(self) -> bool:
        return self.family not in (BINARY, CATEGORICAL)

    def encode(self, values: Floats) -> Floats:
        """Values, NaN where unobserved, as the rows of targets that the kernels read."""
        if self.family in (REAL, HURDLE):
            standard = (values - self.centre) / self.scale
            hurdle = [np.abs(np.sign(values)), np.where(values == 0, np.nan, standard)]
            return np.array([standard] if self.family == REAL else hurdle, np.float32)
        return np.array([values], np.float32)

    def law(self, latent: Floats, noise: Floats) -> laws.Law:
        """The law of cells whose latent values are `(channels, draws, cells)`, with a noise for each draw."""
        latent, noise = latent.astype(np.float64), noise[:, None]
        if self.family == BINARY:
            return laws.Bernoulli(special.expit(latent[0]))
        if self.family == CATEGORICAL:
            return laws.Categorical(np.moveaxis(special.softmax(latent, axis=0), 0, -1))
        if self.family == COUNT:
            log_rate = np.clip(latent[0] + math.log(self.scale), -100, math.log(self.ceiling))
            return laws.NegativeBinomial(np.exp(log_rate), 1 / noise)
        normal = laws.Normal(self.centre + self.scale * latent[-1], self.scale * noise)
        return laws.Hurdle(special.expit(latent[0]), normal) if self.family == HURDLE else normal


class Evidence:
    """Observed values under a link."""

    def __init__(self, link: Link, values: Floats) -> None:
        self.link, self.targets = link, link.encode(values.ravel())
        seen = self.targets[-1][~np.isnan(self.targets[-1])]
        self.n_valued = len(seen)
        counts = seen[seen > 0].astype(np.float64) if link.family == COUNT else np.empty(0)
        self.levels, self.repeats = np.unique(counts, return_counts=True)

    def score(self, latent: Floats, noise: float, summed: bool = True) -> tuple[float, float]:
        """The log-likelihood and its slope in `log(noise)`. The gradient overwrites `latent`."""
        link = self.link
        total, slope = score(link.family, latent, self.targets, noise, link.scale, summed)
        if link.family == COUNT:
            size, counts = 1 / noise, self.levels
            total -= self.repeats @ (special.betaln(size, counts + 1) + np.log(counts + size))
            slope -= size * self.repeats @ (special.digamma(counts + size) - special.digamma(size))
        elif link.noisy:
            hidden = link.rounding / noise**2
            total -= self.n_valued * (math.log(noise * math.sqrt(2 * math.pi)) + hidden / 2)
            slope -= self.n_valued * (1 - hidden)
        return float(total), float(slope)

    def base_levels(self, channels: int) -> Floats:
        """For each channel, the one latent value that suits all cells best."""
        seen = self.targets[0][~np.isnan(self.targets[0])]
        levels = np.zeros(channels)
        if self.link.family == CATEGORICAL:
            levels = np.log(np.bincount(seen.astype(np.intp), minlength=channels) + 0.5)
            return levels - levels.mean()
        mean = (seen.sum(dtype=np.float64) + 0.5) / (len(seen) + 1)
        if self.link.family == COUNT:
            levels[0] = math.log(mean / self.link.scale)
        elif self.link.family != REAL:
            levels[0] = special.logit(mean)
        return levels
