"""Categories: Dirichlet-categorical in a block, and a softmax in a latent-variable model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.families import laws
from arrayon.families.bernoulli import Finite
from arrayon.families.family import Parameters, are_whole_below
from arrayon.families.series import ONE, ZERO, decay

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

NOT_LISTED = "(none)"
"""The category of the cells that a table of text leaves out, if they are zero."""


@vector_kernel
def likelihood(latent: Floats, rows: Floats, settings: Floats, slopes: Floats, summed: bool) -> float:
    total, targets = 0.0, rows[0]
    for cell in range(len(targets)):
        if targets[cell] != targets[cell]:
            for channel in range(len(latent)):
                latent[channel, cell] = 0
            continue
        chosen, top, mass = int(targets[cell]), latent[0, cell], ZERO
        for channel in range(len(latent)):
            top = max(top, latent[channel, cell])
        lead = latent[chosen, cell] - top
        for channel in range(len(latent)):
            latent[channel, cell] = decay(top - latent[channel, cell])
            mass += latent[channel, cell]
        for channel in range(len(latent)):
            latent[channel, cell] /= -mass
        latent[chosen, cell] += ONE
        if summed:
            total += lead - np.log(mass)
    return total


@dataclass(frozen=True)
class Categorical(Finite):
    """A value is a position in `names`."""

    names: tuple[str, ...]

    needs, latent_unit = "one of its categories", "logit of the first category"
    kernel = staticmethod(likelihood)

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        return cls(data.categories)

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return are_whole_below(values, len(data.categories))

    def shown(self, values: np.ndarray) -> np.ndarray:
        return np.array(self.names, object)[values.astype(np.intp)]

    def profile(self, values: Floats) -> Floats:
        return np.where(np.isnan(values)[..., None], np.nan, values[..., None] == np.arange(self.classes))

    @property
    def zero(self) -> float:
        return next((self.names.index(name) for name in ("0", NOT_LISTED) if name in self.names), np.nan)

    @property
    def classes(self) -> int:
        return len(self.names)

    n_chances = channels = classes

    def law_of(self, mean: Floats) -> laws.Law:
        return laws.Categorical(mean)

    def best_guess(self, mean: Floats) -> np.ndarray:
        return mean.argmax(axis=-1)

    def link_strength(self, mean: Floats) -> dict[str, Any]:
        chances = mean * (np.arange(self.classes) != self.zero)
        return {"likeliest": self.shown(chances.argmax(axis=1)), "mean": chances.max(axis=1)}

    def columns(self, mean: Floats, low: Floats, high: Floats) -> dict[str, Any]:
        columns = {"likeliest": self.shown(mean.argmax(axis=1))}
        for k, name in enumerate(self.names):
            columns |= {f"p({name})": mean[:, k], f"p({name})_low": low[:, k], f"p({name})_high": high[:, k]}
        return columns

    def scores(self, mean: Floats, values: Floats, weights: Floats | None) -> dict[str, float]:
        return {"accuracy": float(np.average(mean.argmax(axis=1) == values, weights=weights))}

    def class_of(self, values: Floats) -> Ints:
        return values.astype(np.intp)

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances

    def base_levels(self, targets: Floats) -> Floats:
        levels = np.log(np.bincount(targets[~np.isnan(targets)].astype(int), minlength=self.classes) + 0.5)
        return levels - levels.mean()

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        return self.law_of(np.moveaxis(special.softmax(latent, axis=0), 0, -1))
