"""Real values: normal or Student's t in standard units, perhaps within bounds and behind some atoms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.errors import UnsupportedError
from arrayon.families import laws
from arrayon.families.bernoulli import logit_likelihood
from arrayon.families.bounds import Clipped, SoftClip
from arrayon.families.conjugate import REAL_VALUE, BlockPrior
from arrayon.families.family import NOISE, Family, Parameters, by_draw, smoothed_mean
from arrayon.families.quantiles import quantile
from arrayon.families.series import HALF, ONE, ZERO, wide_log1p
from arrayon.families.wild import Contaminated, Fences, are_structured
from arrayon.mcmc.whitened import Scale

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

FREEDOM = Scale(9.0, 1.0)
"""Degrees of freedom beyond one. Within two deviations lie both 2 and 60, which is all but normal."""
_ATOM_LEAD = 3
"""Zero has a mass of its own if it is this many times as common as any other value."""
_OUTERMOST = 0.01
"""The share of values on each side that do not set the unit, unless they belong to some entities."""


@vector_kernel
def _normal(latent: Floats, values: Floats, noise: float, slopes: Floats, terms: Floats) -> None:
    precision, squares = np.float32(noise**-2), 0.0
    for cell in range(len(latent)):
        gap = values[cell] - latent[cell] if values[cell] == values[cell] else ZERO
        latent[cell] = gap * precision
        squares += gap * gap
        if len(terms):
            terms[cell] -= HALF * gap * gap * precision
    slopes[0] += squares / noise**2


@vector_kernel
def _student(latent: Floats, values: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    noise, freedom, rounding = settings[0], settings[1], np.float32(settings[2])
    inverse, logs, shares = np.float32(1 / (freedom * noise**2)), 0.0, 0.0
    pull = np.float32(freedom + 1) * inverse
    for cell in range(len(latent)):
        seen = values[cell] == values[cell]
        gap = values[cell] - latent[cell] if seen else ZERO
        square = (gap * gap + rounding) * inverse if seen else ZERO
        weight = ONE / (ONE + square)
        latent[cell] = pull * weight * gap
        log = wide_log1p(square)
        logs += log
        shares += square * weight
        if len(terms):
            terms[cell] -= np.float32((freedom + 1) / 2) * log
    slopes[0] += (freedom + 1) * shares
    slopes[1] += (freedom + 1) / (2 * freedom) * shares - logs / 2


@vector_kernel
def likelihood(rows: Floats, targets: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    if len(settings) > 1:
        _student(rows[-1], targets[-1], settings, slopes, terms)
    else:
        _normal(rows[-1], targets[-1], settings[0], slopes, terms)
    for atom in range(len(rows) - 1):
        logit_likelihood(rows[atom], targets[atom], terms)


@dataclass(frozen=True)
class Real(Family):
    atoms: tuple[float, ...] = ()
    """Values with a mass of their own. Each is a class of a block and a latent channel, before the rest."""
    largest: float = 1.0
    centre: float = 0.0
    scale: float = 1.0
    """With `centre`, the standard unit of the values, once they are unclipped."""
    rounding: float = 0.0
    """The variance, in standard units, that rounding has hidden: a floor for data with ties."""
    heavy_tails: bool = False
    bounds: SoftClip | None = None

    needs, continuous, zero_is_absence = "a finite number", True, False
    value, kernel = REAL_VALUE, staticmethod(likelihood)

    @classmethod
    def of(cls, data: RelationalArray, support: tuple[float, float] | None = None) -> Self:
        """Robust, and by default within the narrowest support that holds all values but the wild ones."""
        rows = np.flatnonzero(data.values)
        if not len(rows):
            return cls((0.0,) * (data.n_observed > 0))
        fences, zeros = Fences.of(data, rows), data.n_observed - len(rows)
        rows = rows[~fences.exclude(data.values[rows])]
        values = data.values[rows]
        least, most = support or _narrowest_support(values)
        if values.min() < least or values.max() > most:
            raise UnsupportedError(f"Its family needs values from {least:g} to {most:g}.")
        commonest = np.unique(values, return_counts=True)[1].max()
        atoms = (0.0,) * bool(zeros > (0 if least == 0 else _ATOM_LEAD * commonest))
        atoms += (most,) * bool(values.max() == most > values.min())
        rows, bounds = rows[~np.isin(values, atoms)], None
        free = data.values[rows]
        if least == 0:
            bounds = SoftClip.of(data.cells[rows], free, most if free.max() < most else math.inf)
            free = bounds.unclip(free)
        plain = cls.standardising(np.append(_winsorised(data, rows, free), np.zeros(zeros * (not atoms))))
        largest = float(np.abs(values).max())
        return replace(plain, atoms=atoms, largest=largest, heavy_tails=True, bounds=bounds, fences=fences)

    @classmethod
    def normal(cls, data: RelationalArray) -> Self:
        return cls.standardising(data.values_at(data.observed_cells()))

    @classmethod
    def standardising(cls, values: Floats) -> Self:
        levels, counts = np.unique(values, return_counts=True)
        largest = float(np.abs(levels).max(initial=0)) or 1.0  # divided out first, or squares could overflow
        if len(levels) <= 1:
            return cls((), largest, float(levels[0]), largest / 10, 1e-6) if len(levels) else cls()
        scale = float((values / largest).std()) * largest
        gaps = np.concatenate([[1], np.diff(levels) / scale, [1]])
        # A tie shows that values were rounded, by about the step to the next one.
        steps = np.minimum(gaps[1:], gaps[:-1]).clip(0, 1)
        rounding = max(float((counts - 1) @ steps**2) / (12 * len(values)), 1e-12)
        return cls((), largest, float(values.mean()), scale, rounding)

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return np.isfinite(values)

    def has_mass(self, values: Floats) -> Bools:
        return np.isin(values, self.atoms)

    def or_wild(self, law: laws.Law) -> laws.Law:
        least, most = (0, self.bounds.most) if self.bounds else (-math.inf, math.inf)
        return law if self.fences is None else Contaminated(law, self.fences, least, most)

    def shown(self, values: np.ndarray) -> np.ndarray:
        return values

    def stabilised(self, values: Floats) -> Floats:
        if self.bounds is None:
            return values / self.largest
        typical, below = self.bounds.clip(np.array(self.centre)), SoftClip(self.bounds.knee)
        return (below.unclip(values + typical) - below.unclip(typical)) / self.scale

    def quantile(self, law: laws.Law, level: float) -> Floats:
        found = quantile(law, level, False, self.atoms)
        return found if self.bounds is None else found.clip(0, self.bounds.most)

    @property
    def shift_basis(self) -> Floats:
        return np.diag([*np.ones(len(self.atoms)), self.scale])

    @property
    def zero(self) -> float:
        return 0 if 0 in self.atoms else np.nan

    @property
    def classes(self) -> int:
        return 1 + len(self.atoms)

    channels = classes

    @property
    def has_block_means(self) -> bool:
        return self.bounds is None

    def class_of(self, values: Floats) -> Ints:
        return np.argmax([*(values == atom for atom in self.atoms), np.ones(len(values), bool)], axis=0)

    def value_statistics(self, values: Floats) -> Floats:
        standard = self._standard(values)
        return np.column_stack([standard, standard**2 + self.rounding, np.ones(len(values))])

    def value_hyperprior(self) -> list[tuple[float, float]]:
        tails = [(math.log(FREEDOM.median), FREEDOM.spread)] * self.heavy_tails
        return [(0.5, 1.5), (-0.5, 1.5), (-0.5, 1.5), (0.0, 1.0), *tails]

    def value_parameters(self, natural: Floats, prior: BlockPrior) -> Floats:
        variance, freedom = -0.5 / natural[:, -2], 1 + math.exp(prior.hyper[prior.n_hyper - 1])
        columns = [natural[:, -3] * variance, np.sqrt(variance), np.full(len(natural), freedom)]
        return np.column_stack(columns[: 2 + self.heavy_tails])

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances[:, :-1] @ np.array(self.atoms) + chances[:, -1] * (self.centre + self.scale * value)

    def block_law(self, chances: Floats, parameters: Floats) -> laws.Law:
        left = [chances[..., k:].sum(axis=-1).clip(1e-300) for k in range(self.classes)]
        return self._law(
            [after / before for before, after in pairwise(left)], *np.moveaxis(parameters, -1, 0)
        )

    @property
    def latent_unit(self) -> str:  # type: ignore[override]
        return f"log odds against {self.atoms[0]:g}" if self.atoms else "standard deviations"

    @property
    def n_parameters(self) -> int:
        return 1 + self.heavy_tails

    @property
    def channel_names(self) -> list[str]:
        return [*(f" [log odds against {atom:g}]" for atom in self.atoms), ""]

    @property
    def effect_scale(self) -> str:
        if self.bounds is None:
            return "the values' own unit"
        if self._is_logarithmic:
            return (
                "about the logarithm of the value"
                if np.isinf(self.bounds.most)
                else "about the log odds of the value"
            )
        return f"the values' own unit, which within {self.bounds.knee:.3g} of a bound becomes logarithmic"

    def effect_units(self, parameters: Parameters) -> Floats:
        return np.append(
            np.ones(len(self.atoms)),
            self.scale / (self.bounds.knee if self.bounds and self._is_logarithmic else 1),
        )

    def latent_noise(self, parameters: Parameters) -> float:
        return parameters["noise"] ** 2

    @property
    def _is_logarithmic(self) -> bool:
        return self.bounds is not None and self.bounds.knee >= self.largest / 2

    def targets(self, values: Floats) -> Floats:
        classes = np.where(np.isnan(values), -1, self.class_of(values))
        cleared = [np.where(classes >= k, classes > k, np.nan) for k in range(len(self.atoms))]
        standard = np.where(classes == len(self.atoms), self._standard(values), np.nan)
        return np.array([*cleared, standard], np.float32)

    def parameters(self, whitened: Floats) -> Parameters:
        tails = {"freedom": 1 + FREEDOM.at(whitened[1])} if self.heavy_tails else {}
        return {**super().parameters(whitened), **tails}

    def settings(self, parameters: Parameters) -> Floats:
        tails = [parameters["freedom"], self.rounding] if self.heavy_tails else []
        return np.array([parameters["noise"], *tails])

    def remainder(self, parameters: Parameters, valued: int, repeats: Floats, slopes: Floats) -> float:
        noise = parameters["noise"]
        if not self.heavy_tails:
            slopes[0] -= valued * (1 - self.rounding / noise**2)
            return -valued * (math.log(noise * math.sqrt(2 * math.pi)) + self.rounding / noise**2 / 2)
        freedom = parameters["freedom"]
        slopes[0] -= valued
        slopes[1] += (
            valued * (special.digamma((freedom + 1) / 2) - special.digamma(freedom / 2) - 1 / freedom) / 2
        )
        return -valued * (math.log(noise * math.sqrt(freedom)) + special.betaln(freedom / 2, 0.5))

    def whitened_gradient(self, parameters: Parameters, slopes: Floats) -> Floats:
        tails = [FREEDOM.spread * (parameters["freedom"] - 1) * slopes[1]] if self.heavy_tails else []
        return np.array([NOISE.spread * slopes[0], *tails])

    def base_levels(self, targets: Floats) -> Floats:
        return np.array([*(special.logit(smoothed_mean(row)) for row in targets[:-1]), 0])

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        noise = (by_draw(draws, name) for name in ("noise", "freedom")[: self.n_parameters])
        return self._law(special.expit(latent[:-1]), latent[-1], *noise)

    def _standard(self, values: Floats) -> Floats:
        return ((self.bounds.unclip(values) if self.bounds else values) - self.centre) / self.scale

    def _law(self, cleared: Sequence[Floats], centre: Floats, width: Floats, *freedom: Floats) -> laws.Law:
        unit = self.centre + self.scale * centre, self.scale * width
        law: laws.Law = laws.Student(*unit, freedom[0]) if freedom else laws.Normal(*unit)
        if self.bounds is not None:
            law = Clipped(laws.Student(*unit, freedom[0]), self.bounds)
        law = self.or_wild(law)
        for atom, chance in reversed(list(zip(self.atoms, cleared, strict=True))):
            law = laws.Hurdle(chance, law, atom)
        return law


def _narrowest_support(values: Floats) -> tuple[float, float]:
    return (-math.inf, math.inf) if values.min() < 0 else (0.0, 1.0 if values.max() <= 1 else math.inf)


def _winsorised(data: RelationalArray, rows: Ints, values: Floats) -> Floats:
    """In rising order."""
    order, count = np.argsort(values, kind="stable"), int(_OUTERMOST * len(values))
    low, high = (
        values[own[0 if are_structured(data, rows[own[:count]], rows) else count]]
        for own in (order, order[::-1])
    )
    return values[order].clip(low, high) if low < high else values[order]
