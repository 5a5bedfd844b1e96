"""Ordered levels: Dirichlet-categorical in a block, and else an ordered logit with learned cut points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats
from arrayon.compiled import vector_kernel
from arrayon.errors import UnsupportedError
from arrayon.families import laws
from arrayon.families.categorical import Discrete, zero_first
from arrayon.families.conjugate import MAX_CATEGORIES
from arrayon.families.family import Family, Parameters, by_draw, count_repeats
from arrayon.families.series import ONE, ZERO, decay, log1p
from arrayon.mcmc.whitened import Scale

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

_NOISE = Scale(0.3, 1.0)
"""The logistic's scale, where the levels' frequencies put the cuts at standard normal quantiles."""
_GAP_SPREAD = 0.5
"""Of the logarithm of a gap between cuts, around that of those quantiles."""
_FAR = np.float32(1e4)
"""The outer cuts."""
_LONGEST_RUN = 512
"""Cells whose sums single precision can hold."""


@vector_kernel
def _passing(margin: Any) -> tuple[Any, Any]:
    """The chance of missing a logit, and the logarithm of that of passing it."""
    small = decay(abs(margin))
    return (small if margin > 0 else ONE) / (ONE + small), min(margin, ZERO) - log1p(small)


@vector_kernel
def _of_one_level(
    latent: Floats, low: Any, high: Any, inverse: Any, terms: Floats
) -> tuple[float, float, float]:
    """Returns the gradients for the two cuts and for the noise."""
    for_low = for_high = for_noise = ZERO
    for cell in range(len(latent)):
        above, below = (latent[cell] - low) * inverse, (high - latent[cell]) * inverse
        (under, log_above), (over, log_below) = _passing(above), _passing(below)
        latent[cell] = (under - over) * inverse
        for_low, for_high, for_noise = (
            for_low - under,
            for_high + over,
            for_noise - under * above - over * below,
        )
        if len(terms):
            terms[cell] += log_above + log_below
    return for_low * inverse, for_high * inverse, for_noise


@vector_kernel
def likelihood(rows: Floats, targets: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    """The settings are the noise, then the cuts. A level's chance is that of passing two logits."""
    latent, ranks, inverse, last, stop = (
        rows[0],
        targets[0],
        np.float32(1 / settings[0]),
        len(settings) - 1,
        0,
    )
    while (start := stop) < len(latent):
        stop += 1
        if ranks[start] != ranks[start]:
            latent[start] = 0
            continue
        while stop < min(len(latent), start + _LONGEST_RUN) and ranks[stop] == ranks[start]:
            stop += 1
        rank = int(ranks[start])
        low = np.float32(settings[rank]) if rank > 0 else -_FAR
        high = np.float32(settings[rank + 1]) if rank < last else _FAR
        for_low, for_high, for_noise = _of_one_level(
            latent[start:stop], low, high, inverse, terms[start:stop]
        )
        slopes[0] += for_noise
        slopes[max(rank, 1)] += for_low
        slopes[min(rank + 1, last)] += for_high


@dataclass(frozen=True)
class Ordinal(Discrete):
    """Levels that have names are answered as categories are, and numbers as numbers."""

    cuts: tuple[float, ...]

    needs, latent_unit = "one of its levels", "standard deviations"
    zero_is_absence = False
    ordered, amplitude, cost, kernel = True, 1.0, 6, staticmethod(likelihood)

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        zeros = data.n_observed - len(data.values)
        levels = np.array(_stated_levels(data) or np.unique(np.append(data.values, [0.0] * (zeros > 0))))
        if data.kind == "categorical" or not 2 <= len(levels) <= MAX_CATEGORIES:
            raise UnsupportedError(f"Its family needs 2 to {MAX_CATEGORIES} values that have an order.")
        counts = np.bincount(levels.searchsorted(data.values), minlength=len(levels)) + zeros * (levels == 0)
        below = np.cumsum(counts + 0.5)
        return cls(
            zero_first(levels, 0), data.categories, tuple(special.ndtri(below[:-1] / below[-1]).tolist())
        )

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return np.isin(values, _stated_levels(data))

    def shown(self, values: np.ndarray) -> np.ndarray:
        whole = all(float(level).is_integer() for level in self.levels)
        return super().shown(values) if self.names else values.astype(np.int64 if whole else float)

    def stabilised(self, values: Floats) -> Floats:
        return values / max(map(abs, self.levels))

    @property
    def shift_basis(self) -> Floats:
        return np.array([self.levels]) / np.std(self.levels)

    @property
    def zero(self) -> float:
        return super().zero if self.names else 0 if 0 in self.levels else np.nan

    def quantile(self, law: laws.Law, level: float) -> Any:
        below = self._ranked(law.mean().mean(axis=0))[:, :-1].cumsum(axis=1)
        found = np.sort(self.levels)[(below < level).sum(axis=1)]
        return self.as_guessed(found)

    def predicted(self, mean: Floats) -> Floats:
        return super().predicted(mean) if self.names else self._mean_level(mean)

    def best_guess(self, mean: Floats) -> np.ndarray:
        return super().best_guess(mean) if self.names else self._mean_level(mean)

    def link_strength(self, mean: Floats) -> dict[str, Any]:
        likeliest = {"likeliest": self.shown(self.best_guess(mean))} if self.names else {}
        return {**likeliest, "mean": self._mean_level(mean)}

    def columns(self, mean: Floats, low: Floats, high: Floats) -> dict[str, Any]:
        if self.names:
            return super().columns(mean, low, high)
        chances = zip(sorted(self.levels), self._ranked(mean).T, strict=True)
        return Family.columns(self, mean, low, high) | {f"p({level:g})": own for level, own in chances}

    def scores(self, mean: Floats, values: Floats, weights: Floats | None) -> dict[str, float]:
        return (Discrete if self.names else Family).scores(self, mean, values, weights)

    def repeats(self, values: Floats) -> Floats:
        return count_repeats(values)

    @property
    def n_parameters(self) -> int:
        """The noise, and each gap between cuts. The cut nearest the median stays put."""
        return len(self.cuts)

    def targets(self, values: Floats) -> Floats:
        return super().targets(np.where(np.isnan(values), np.nan, np.sort(self.levels).searchsorted(values)))

    def parameters(self, whitened: Floats) -> Parameters:
        gaps = np.diff(self.cuts) * np.exp(_GAP_SPREAD * np.clip(whitened[1:], -10, 10))
        cuts = np.append(0, gaps.cumsum())
        return {"noise": _NOISE.at(whitened[0]), "cuts": cuts + (self.cuts - cuts)[self._anchor]}

    @property
    def effect_scale(self) -> str:
        return "log odds of a higher level"

    def effect_units(self, parameters: Parameters) -> Floats:
        return np.array([1 / parameters["noise"]])

    def latent_noise(self, parameters: Parameters) -> float:
        return parameters["noise"] ** 2 * np.pi**2 / 3

    def settings(self, parameters: Parameters) -> Floats:
        return np.append(parameters["noise"], parameters["cuts"])

    def remainder(self, parameters: Parameters, valued: int, repeats: Floats, slopes: Floats) -> float:
        noise, times = parameters["noise"], np.zeros(self.classes)
        times[repeats[:, 0].astype(int)] = repeats[:, 1]
        gaps = np.diff(parameters["cuts"]) / noise
        chances = -np.expm1(-gaps)
        pulls = times[1:-1] * (1 - chances) / chances
        slopes[0] -= pulls @ gaps
        slopes[2:] += pulls / noise
        slopes[1:-1] -= pulls / noise
        return float(times[1:-1] @ np.log(chances))

    def whitened_gradient(self, parameters: Parameters, slopes: Floats) -> Floats:
        below, gaps = slopes[1:].cumsum(), np.diff(parameters["cuts"])
        for_gaps = below[-1] * (np.arange(len(gaps)) >= self._anchor) - below[:-1]
        return np.append(_NOISE.spread * slopes[0], _GAP_SPREAD * gaps * for_gaps)

    def base_levels(self, targets: Floats) -> Floats:
        return np.zeros(1)

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        margins = (by_draw(draws, "cuts") - latent[0][..., None]) / by_draw(draws, "noise")[..., None]
        ranked = np.diff(special.expit(margins), prepend=0, append=1)
        return self.law_of(ranked[..., np.argsort(self.levels).argsort()])

    @property
    def _anchor(self) -> int:
        return int(np.abs(self.cuts).argmin())

    def _ranked(self, mean: Floats) -> Floats:
        return Discrete.predicted(self, mean)

    def _mean_level(self, mean: Floats) -> Floats:
        return (mean @ np.array(self.levels)).clip(min(self.levels), max(self.levels))


def _stated_levels(data: RelationalArray) -> Sequence[float]:
    return data.levels or range(len(data.categories))
