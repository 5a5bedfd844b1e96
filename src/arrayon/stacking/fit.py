"""Predictions of a stack: its members' pooled, and for binary data corrected by local evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from arrayon.arrays import Cells, Floats
from arrayon.families import laws
from arrayon.models.catalogue import name_of
from arrayon.models.contract import Draw, Structure
from arrayon.models.fit import Fit, SampledFit
from arrayon.stacking.evidence.sources import Evidence

_POOLED_DRAWS = 400
_BATCH_CELLS = 500_000
_LEAST_CHANCE = 1e-12


class Learned(NamedTuple):
    """What the inner fits taught."""

    shares: Floats
    losses: Floats
    """On the inner held-out cells: each member's, then the pool's, then that of the corrected pool."""
    features: np.ndarray = np.empty(0, str)
    coefficients: Floats = np.empty(0)
    """One for each feature, and a constant."""
    ranges: Floats = np.empty((0, 2))
    """A feature is cut off at those that it had then, for a straight line says nothing beyond them."""


@dataclass(frozen=True, eq=False)
class StackFit(Fit):
    members: Sequence[SampledFit] = field()
    learned: Learned

    @property
    def draws(self) -> Sequence[Draw]:  # type: ignore[override]
        return [self.learned._asdict()]

    @property
    def parts(self) -> list[tuple[float, SampledFit]]:
        return list(zip(self.learned.shares.tolist(), self.members, strict=True))

    def with_parts(self, change: Callable[[SampledFit], SampledFit]) -> StackFit:
        members = list(map(change, self.members))
        return replace(self, data=members[0].data, members=members)

    @cached_property
    def structure(self) -> Structure:
        structures = [member.structure for member in self.members]
        sorted_by = next(
            (structure for structure in structures if structure.boxes is not None), structures[0]
        )
        embeddings = next((structure.embeddings for structure in structures if structure.embeddings), None)
        return sorted_by._replace(embeddings=embeddings)

    def mean(self, cells: Cells) -> Floats:
        distinct, rows = self.data.distinct(cells)
        return self.combine(distinct, [member.mean(distinct) for member in self.members])[rows]

    def combine(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        pooled, learned = self.pool(means), self.learned
        if not learned.coefficients.any():
            return pooled
        logits, (*coefficients, constant) = logit(pooled), learned.coefficients
        for start in range(0, len(cells), _BATCH_CELLS):
            rows = slice(start, start + _BATCH_CELLS)
            features = self.features(cells[rows], [mean[rows] for mean in means])
            terms = zip(learned.features, coefficients, learned.ranges, strict=True)
            correction = sum(weight * np.clip(features[name], *ends) for name, weight, ends in terms)
            logits[rows] += self._evidence.trust(cells[rows]) * (correction + constant)
        return self._pin_means(cells, special.expit(logits).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))

    def pool(self, means: Sequence[Floats]) -> Floats:
        return np.tensordot(self.learned.shares, means, axes=1)

    def features(self, cells: Cells, means: Sequence[Floats]) -> dict[str, Floats]:
        pooled = self.pool(means)
        opinions = {f"member {number}": logit(mean) - logit(pooled) for number, mean in enumerate(means)}
        return {
            "pool": logit(pooled),
            **opinions,
            **self._evidence.features(self.data.canonical(cells), pooled),
        }

    def contributions(self) -> pd.DataFrame:
        """Each part's share of the pool, and its log-loss on cells that were hidden from it in training."""
        learned, names = self.learned, [name_of(member.model) for member in self.members]
        names = [*names, "pooled", "with local evidence"][: len(learned.losses)]
        shares = [*learned.shares, np.nan, np.nan][: len(names)]
        return pd.DataFrame({"part": names, "share": shares, "log_loss": learned.losses})

    def law(self, cells: Cells) -> laws.Law:
        pooled = laws.Stacked([member.law(cells) for member in self._in_proportion])
        return self.family.law_of(_tilted(pooled.mean(), self.mean(cells))) if self.family.finite else pooled

    @property
    def n_laws(self) -> int:
        return sum(member.n_laws for member in self._in_proportion)

    @cached_property
    def _in_proportion(self) -> list[SampledFit]:
        """The members, with as many draws each as their shares call for."""
        total = min(_POOLED_DRAWS, 20 + 2 * sum(member.n_laws for member in self.members))
        return [member.resampled(count) for share, member in self.parts if (count := round(share * total))]

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.data, self._pooled_mean, self.learned.features)

    def _pooled_mean(self, cells: Cells) -> Floats:
        return self.pool([member.mean(cells) for member in self.members])


def _tilted(chances: Floats, mean: Floats) -> Floats:
    """The draws' chances, moved to average to `mean`: by one factor on their odds, then linearly."""
    if mean.ndim == 1:
        return _tilted(*(np.stack([1 - own, own], axis=-1) for own in (chances, mean)))[..., 1]
    chances = chances + _LEAST_CHANCE**2
    chances *= mean / chances.mean(axis=0)
    chances /= chances.sum(axis=-1, keepdims=True)
    reached = chances.mean(axis=0)
    kept = np.divide(mean, reached, out=np.ones_like(mean), where=reached > 0).min(axis=-1, keepdims=True)
    return (mean + kept * (chances - reached)).clip(0, 1)


def logit(chance: Floats) -> Floats:
    return special.logit(np.clip(chance, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
