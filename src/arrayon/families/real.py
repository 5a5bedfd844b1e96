"""Real values: normal, in standard units, perhaps behind a chance of zero."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.families import laws
from arrayon.families.bernoulli import logit_likelihood
from arrayon.families.conjugate import REAL_VALUE, BlockPrior
from arrayon.families.family import Family, Parameters, by_draw, smoothed_mean
from arrayon.families.series import ZERO

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray


@vector_kernel
def likelihood(rows: Floats, targets: Floats, settings: Floats, slopes: Floats, summed: bool) -> float:
    latent, values, precision, squares = rows[-1], targets[-1], np.float32(settings[0] ** -2), 0.0
    for cell in range(len(latent)):
        gap = values[cell] - latent[cell] if values[cell] == values[cell] else ZERO
        latent[cell] = gap * precision
        squares += gap * gap
    slopes[0] += squares / settings[0] ** 2
    total = -squares / settings[0] ** 2 / 2
    return total + logit_likelihood(rows[0], targets[0], summed) if len(rows) > 1 else total


@dataclass(frozen=True)
class Real(Family):
    hurdle: bool
    largest: float = 1.0
    centre: float = 0.0
    scale: float = 1.0
    rounding: float = 0.0
    """The variance, in standard units, that rounding has hidden: a floor for data with ties."""

    needs = "a finite number"
    value, kernel = REAL_VALUE, staticmethod(likelihood)

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        hurdle = data.unlisted == "zero"
        levels = np.unique(values := data.values[data.values != 0] if hurdle else data.values)
        largest = float(np.abs(levels).max(initial=0)) or 1.0  # divided out first, or squares could overflow
        if len(levels) <= 1:
            return cls(hurdle, largest, float(levels[0]), largest / 10, 1e-6) if len(levels) else cls(hurdle)
        scale = float((values / largest).std()) * largest
        step = min(float(np.median(np.diff(levels))) / scale, 1.0)
        return cls(hurdle, largest, float(values.mean()), scale, max(step**2 / 12, 1e-12))

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return np.isfinite(values)

    def has_mass(self, values: Floats) -> Bools:
        return (values == 0) & self.hurdle

    def shown(self, values: np.ndarray) -> np.ndarray:
        return values

    def stabilised(self, values: Floats) -> Floats:
        return values / self.largest

    @property
    def zero(self) -> float:
        return 0 if self.hurdle else np.nan

    @property
    def classes(self) -> int:
        return 1 + self.hurdle

    channels = classes

    def class_of(self, values: Floats) -> Ints:
        return super().class_of(values) * self.hurdle

    def value_statistics(self, values: Floats) -> Floats:
        standard = (values - self.centre) / self.scale
        return np.column_stack([standard, standard**2 + self.rounding])

    def value_hyperprior(self) -> list[tuple[float, float]]:
        return [(0.5, 1.5), (-0.5, 1.5), (-0.5, 1.5), (0.0, 1.0)]

    def value_parameters(self, natural: Floats, prior: BlockPrior) -> Floats:
        variance = -0.5 / natural[:, -1]
        return np.column_stack([natural[:, -2] * variance, np.sqrt(variance)])

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances[:, -1] * (self.centre + self.scale * value)

    def block_law(self, chances: Floats, parameters: Floats) -> laws.Law:
        normal = laws.Normal(self.centre + self.scale * parameters[..., 0], self.scale * parameters[..., 1])
        return laws.Hurdle(chances[..., 1], normal) if self.hurdle else normal

    @property
    def latent_unit(self) -> str:  # type: ignore[override]
        return "log odds of a nonzero" if self.hurdle else "standard deviations"

    def targets(self, values: Floats) -> Floats:
        standard = np.where(self.has_mass(values), np.nan, (values - self.centre) / self.scale)
        return np.array([np.abs(np.sign(values)), standard][-self.channels :], np.float32)

    def remainder(self, parameters: Parameters, valued: int, repeats: Floats, slopes: Floats) -> float:
        hidden = self.rounding / parameters["noise"] ** 2
        slopes[0] -= valued * (1 - hidden)
        return -valued * (math.log(parameters["noise"] * math.sqrt(2 * math.pi)) + hidden / 2)

    def base_levels(self, targets: Floats) -> Floats:
        return np.array([*(special.logit(smoothed_mean(row)) for row in targets[:-1]), 0])

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        normal = laws.Normal(self.centre + self.scale * latent[-1], self.scale * by_draw(draws, "noise"))
        return laws.Hurdle(special.expit(latent[0]), normal) if self.hurdle else normal
