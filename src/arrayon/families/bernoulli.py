"""Binary values: beta-Bernoulli in a block, and a logit in a latent-variable model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from arrayon.arrays import Bools, Floats
from arrayon.compiled import vector_kernel
from arrayon.families import laws
from arrayon.families.family import Family, Parameters, are_whole_below, smoothed_mean
from arrayon.families.poisson import Thresholded
from arrayon.families.series import ONE, TWO, ZERO, decay, log1p

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray


@vector_kernel
def logit_likelihood(latent: Floats, targets: Floats, terms: Floats) -> None:
    for cell in range(len(latent)):
        seen = targets[cell] == targets[cell]
        sign = TWO * targets[cell] - ONE
        margin = sign * latent[cell]
        small = decay(abs(margin))
        miss = (small if margin > 0 else ONE) / (ONE + small)
        latent[cell] = sign * miss if seen else ZERO
        if len(terms):
            terms[cell] += (ZERO if margin > 0 else margin) - log1p(small) if seen else ZERO


@vector_kernel
def likelihood(latent: Floats, targets: Floats, settings: Floats, slopes: Floats, terms: Floats) -> None:
    logit_likelihood(latent[0], targets[0], terms)


@dataclass(frozen=True)
class Finite(Family):
    """Values without an order or a unit. In a latent-variable model they have no parameter of their own."""

    finite, ordered, amplitude = True, False, 2.0

    def parameters(self, whitened: Floats) -> Parameters:
        return {}

    def settings(self, parameters: Parameters) -> Floats:
        return np.empty(0)

    def whitened_gradient(self, parameters: Parameters, slopes: Floats) -> Floats:
        return np.zeros(1)

    def block_law(self, chances: Floats, parameters: Floats) -> laws.Law:
        return self.law_of(self.block_means(chances, parameters))


@dataclass(frozen=True)
class Bernoulli(Finite):
    needs, latent_unit = "0 or 1", "log odds"
    is_link, poisson_link, cost, kernel = True, Thresholded, 1, staticmethod(likelihood)

    @classmethod
    def of(cls, data: RelationalArray) -> Self:
        return cls()

    @staticmethod
    def allows(values: Floats, data: RelationalArray) -> Bools:
        return are_whole_below(values, 2)

    def law_of(self, mean: Floats) -> laws.Law:
        return laws.Bernoulli(mean)

    def scores(self, mean: Floats, values: Floats, weights: Floats | None) -> dict[str, float]:
        return ranking_scores(mean, values, weights)

    def block_means(self, chances: Floats, value: Floats) -> Floats:
        return chances[..., 1]

    def base_levels(self, targets: Floats) -> Floats:
        return special.logit([smoothed_mean(targets[0])])

    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> laws.Law:
        return laws.Bernoulli(special.expit(latent[0]))


def ranking_scores(predicted: Floats, values: Floats, weights: Floats | None = None) -> dict[str, float]:
    """ROC AUC and average precision, with tied predictions taken together. NaN if all values are alike."""
    weights = np.ones(len(values)) if weights is None else weights
    _, tie = np.unique(-predicted, return_inverse=True)
    ones, zeros = np.bincount(tie, weights * values), np.bincount(tie, weights * (1 - values))
    if ones.sum() == 0 or zeros.sum() == 0:
        return {"auc": np.nan, "average_precision": np.nan}
    return {
        "auc": float(zeros @ (ones.cumsum() - ones / 2) / (ones.sum() * zeros.sum())),
        "average_precision": float(ones @ (ones.cumsum() / (ones + zeros).cumsum()) / ones.sum()),
    }
