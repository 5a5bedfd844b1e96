"""Counts: in a block, zero or one more than a negative binomial; else negative binomial with a log link."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats
from arrayon.compiled import vector_kernel
from arrayon.families import laws
from arrayon.families.conjugate import COUNT_VALUE, BlockPrior
from arrayon.families.family import Family, Parameters, are_whole_below, by_draw, count_repeats, smoothed_mean
from arrayon.families.poisson import Clumped
from arrayon.families.series import ONE, ZERO, decay, log1p
from arrayon.families.wild import Contaminated, Fences

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

MAX_COUNT = 2**53
_RATE_HEADROOM = 2
"""A log link extrapolates wildly: without an exposure no mean passes this multiple of the largest count."""


@vector_kernel
def likelihood(rows: Floats, targets: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    latent, dispersion, unit = rows[0], settings[0], settings[1]
    size, log_size = np.float32(1 / dispersion), np.float32(-np.log(dispersion * unit))
    slope = 0.0
    for cell in range(len(latent)):
        count, odds = targets[0, cell], latent[cell] - log_size
        seen = count == count
        small = decay(abs(odds))
        shared = log1p(small)
        for_count = count * (shared + (ZERO if odds > 0 else -odds))
        for_size = size * (shared + (odds if odds > 0 else ZERO))
        gradient = (count * small - size if odds > 0 else count - size * small) / (ONE + small)
        latent[cell] = gradient if seen else ZERO
        slope += gradient + for_size if seen else ZERO
        if len(terms):
            terms[cell] -= for_count + for_size if seen else ZERO
    slopes[0] += slope


@dataclass(frozen=True)
class Count(Family):
    scale: float = 1.0
    """The mean of the nonzero counts."""
    ceiling: float = 2.0**50

    needs, latent_unit = "a whole number from 0 to 2^53", "log of the relative mean"
    poisson_link, value, kernel = Clumped, COUNT_VALUE, staticmethod(likelihood)

    @property
    def effect_scale(self) -> str:
        return "logarithms of the mean"

    def latent_noise(self, parameters: Parameters) -> float:
        """That of the logarithm of a typical count."""
        return float(np.log1p(parameters["noise"] + 1 / self.scale))

    @classmethod
    def of(cls, data: RelationalArray, robust: bool = True) -> Self:
        rows, exposure = np.flatnonzero(data.values), data.side.exposure
        # Only a large count can be wild, and an exposure may account for any size.
        fenced = robust and len(rows) and exposure is None
        fences = replace(Fences.of(data, rows, 1.0), low=0.0) if fenced else None
        counts = data.values[rows]
        counts = counts if fences is None else counts[~fences.exclude(counts)]
        ceiling = float(_RATE_HEADROOM * (counts.max(initial=0) + 1)) if exposure is None else cls.ceiling
        return (
            cls(float(counts.mean()) if len(counts) else 1.0, ceiling, fences=fences)
            if data.n_observed
            else cls()
        )

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return are_whole_below(values, MAX_COUNT)

    def stabilised(self, values: Floats) -> Floats:
        return np.log1p(values)

    def value_statistics(self, values: Floats) -> Floats:
        return values[:, None] - 1

    def value_hyperprior(self) -> list[tuple[float, float]]:
        # The mean of skewed counts has a long upper tail, into which a vague prior would drag each block.
        return [(0.0, 1.5), (math.log(self.scale), 0.25), (0.0, 2.0)]

    def value_parameters(self, natural: Floats, prior: BlockPrior) -> Floats:
        excess = prior.dispersion * np.exp(natural[:, -1]) / -np.expm1(natural[:, -1])
        return np.column_stack([excess, np.full(len(excess), prior.dispersion)])

    def repeats(self, values: Floats) -> Floats:
        return count_repeats(values)

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances[:, 1] * (1 + value)

    def block_law(self, chances: Floats, parameters: Floats) -> laws.Law:
        beyond = laws.NegativeBinomial(parameters[..., 0], parameters[..., 1], 1)
        return laws.Hurdle(chances[..., 1], self.or_wild(beyond, 1))

    def settings(self, parameters: Parameters) -> Floats:
        return np.array([parameters["noise"], self.scale])

    def remainder(self, parameters: Parameters, valued: int, repeats: Floats, slopes: Floats) -> float:
        size, (counts, times) = 1 / parameters["noise"], repeats.T
        slopes[0] -= size * times @ (special.digamma(counts + size) - special.digamma(size))
        return -times @ (special.betaln(size, counts + 1) + np.log(counts + size))

    def base_levels(self, targets: Floats) -> Floats:
        return np.array([math.log(smoothed_mean(targets[0]) / self.scale)])

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        log_rate = np.clip(latent[0] + math.log(self.scale), -100, math.log(self.ceiling))
        return self.or_wild(laws.NegativeBinomial(np.exp(log_rate), 1 / by_draw(draws, "noise")))

    def or_wild(self, law: laws.Law, least: int = 0) -> laws.Law:
        return law if self.fences is None else Contaminated(law, self.fences, least, MAX_COUNT, whole=True)
