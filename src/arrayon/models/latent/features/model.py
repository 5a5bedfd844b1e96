"""The latent feature relational model and the infinite latent attribute model."""

from dataclasses import dataclass
from typing import ClassVar

from arrayon.data.relational import RelationalArray
from arrayon.models.budget import Budget
from arrayon.models.latent.features.buffet import Buffet
from arrayon.models.latent.features.function import Features
from arrayon.models.latent.features.sampler import FeatureSampler
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays


class _FeatureModel(LatentModel):
    needs_shared = True
    budget = Budget(16e9, chains=4, short=250, long=250, least=100)
    most_leapfrog = 8
    buffet: ClassVar[Buffet]

    def function(self, layout: Layout) -> Features:
        return Features(layout, self.buffet)

    def lists_cells(self, data: RelationalArray) -> bool:
        return False

    def chain_sampler(self, data: RelationalArray, target: Target, guide: Arrays) -> FeatureSampler:
        return FeatureSampler(target, guide, self.n_leapfrog(data))


@dataclass(frozen=True)
class LatentFeature(_FeatureModel):
    """`W[i, j] = U[i] @ Lambda @ U[j]`, for binary features `U` (Miller, Griffiths and Jordan 2009).

    The features have an Indian buffet prior. Their number is inferred, up to 64.
    """

    buffet = Buffet(features=64, classes=1)


@dataclass(frozen=True)
class LatentAttribute(_FeatureModel):
    """Each feature sorts its nodes into classes, and adds a table of blocks (Palla et al. 2012).

    The numbers of features and of their classes are inferred, up to 16 features of 20 classes.
    """

    buffet = Buffet(features=16, classes=20)
