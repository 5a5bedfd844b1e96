"""Categories: Dirichlet-categorical in a block, and a softmax in a latent-variable model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.errors import UnsupportedError
from arrayon.families import laws
from arrayon.families.bernoulli import Finite
from arrayon.families.family import Parameters, are_whole_below
from arrayon.families.series import ONE, ZERO, decay, wide_log1p

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

NOT_LISTED = "(none)"
"""The category of the cells that a table of text leaves out, if they are zero."""
_MOST_SHIFTED = 12
"""Categories whose odds evidence can move. Each costs a regression."""


@vector_kernel
def likelihood(latent: Floats, rows: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    targets = rows[0]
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
        if len(terms):
            terms[cell] += lead - wide_log1p(mass - ONE)


@dataclass(frozen=True)
class Discrete(Finite):
    """A few values. Zero is the first class, and a mean's chances are in the order of the classes."""

    levels: tuple[float, ...]
    """The stored value of each class."""
    names: tuple[str, ...]
    """If there are any, a stored value is a position in these."""

    def shown(self, values: np.ndarray) -> np.ndarray:
        return np.array(self.names, object)[values.astype(np.intp)]

    def as_guessed(self, values: Floats) -> np.ndarray:
        return self.shown(values) if self.names else values

    def as_given(self, values: Floats) -> np.ndarray:
        if not self.names:
            return values
        try:
            choices = np.array([*self.names, np.nan], float)
        except ValueError:
            choices = np.array([*self.names, None], object)
        return choices[np.nan_to_num(values, nan=-1).astype(int)]

    @property
    def zero(self) -> float:
        return zero_among(self.names)

    @property
    def classes(self) -> int:
        return len(self.levels)

    n_chances = classes

    def law_of(self, mean: Floats) -> laws.Law:
        return laws.Categorical(mean, np.array(self.levels, float))

    def mean_of(self, value: float) -> Floats:
        return np.equal(self.levels, value) * 1.0

    def predicted(self, mean: Floats) -> Floats:
        return mean[..., np.argsort(self.levels)]

    def best_guess(self, mean: Floats) -> np.ndarray:
        return self.predicted(mean).argmax(axis=-1)

    def columns(self, mean: Floats, low: Floats, high: Floats) -> dict[str, Any]:
        columns, chances = {"likeliest": self.shown(self.best_guess(mean))}, self.predicted(mean)
        for k, name in enumerate(self.names):
            columns |= {
                f"p({name})": chances[:, k],
                f"p({name})_low": low[:, k],
                f"p({name})_high": high[:, k],
            }
        return columns

    def scores(self, mean: Floats, values: Floats, weights: Floats | None) -> dict[str, float]:
        return {"accuracy": float(np.average(self.best_guess(mean) == values, weights=weights))}

    def class_of(self, values: Floats) -> Ints:
        order = np.argsort(self.levels)
        return order[np.searchsorted(self.levels, values, sorter=order).clip(0, self.classes - 1)]

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances


@dataclass(frozen=True)
class Categorical(Discrete):
    needs, latent_unit = "one of its categories", "logit of the first category"
    kernel, channels = staticmethod(likelihood), Discrete.classes

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        if not data.categories:
            raise UnsupportedError('Its family needs data that was read with kind="categorical".')
        return cls(zero_first(range(len(data.categories)), zero_among(data.categories)), data.categories)

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return are_whole_below(values, len(data.categories))

    def with_zero_first(self, data: RelationalArray) -> RelationalArray:
        if self.levels[0] == 0:
            return data
        names = tuple(self.shown(np.array(self.levels)))
        family = replace(self, levels=tuple(sorted(self.levels)), names=names)
        return replace(data, values=self.class_of(data.values) * 1.0, categories=names, fitted_family=family)

    @property
    def shift_basis(self) -> Floats:
        return np.eye(self.classes)[:_MOST_SHIFTED]

    @property
    def channel_names(self) -> list[str]:
        return [f" [{name}]" for name in self.shown(np.array(self.levels))]

    @property
    def effect_scale(self) -> str:
        return "logits of each category"

    def profile(self, values: Floats) -> Floats:
        return np.where(np.isnan(values)[..., None], np.nan, values[..., None] == self.levels)

    def link_strength(self, mean: Floats) -> dict[str, Any]:
        chances = self.predicted(mean * np.not_equal(self.levels, self.zero))
        return {"likeliest": self.shown(chances.argmax(axis=1)), "mean": chances.max(axis=1)}

    def targets(self, values: Floats) -> Floats:
        return super().targets(np.where(np.isnan(values), np.nan, self.class_of(values)))

    def base_levels(self, targets: Floats) -> Floats:
        levels = np.log(np.bincount(targets[~np.isnan(targets)].astype(int), minlength=self.classes) + 0.5)
        return levels - levels.mean()

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        return self.law_of(np.moveaxis(special.softmax(latent, axis=0), 0, -1))


def zero_among(names: Sequence[str]) -> float:
    return next((names.index(name) for name in (NOT_LISTED, "0") if name in names), np.nan)


def zero_first(levels: Iterable[float], zero: float) -> tuple[float, ...]:
    return tuple(sorted(map(float, levels), key=lambda level: level != zero))
