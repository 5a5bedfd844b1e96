"""Predictions of a stack: its members' pooled, and corrected by local evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from arrayon.arrays import Cells, Floats
from arrayon.families import laws
from arrayon.models.catalogue import name_of
from arrayon.models.contract import Draw, Structure
from arrayon.models.fit import Fit, SampledFit, batches
from arrayon.stacking.corrector import EVIDENCE_ALONE, EXPLAINER, SCREEN
from arrayon.stacking.evidence.sources import Evidence, sources_of
from arrayon.stacking.learned import Learned
from arrayon.stacking.screen import Screen
from arrayon.stacking.softmax import SoftmaxFactorization

_POOLED_DRAWS = 400
_BATCH_CELLS = 500_000
"""Their features take 300 MB."""
_LEAST_CHANCE = 1e-12
_NUDGE = 0.02
"""The shift by which a law's derivatives are taken."""


@dataclass(frozen=True, eq=False)
class StackFit(Fit):
    members: Sequence[SampledFit] = field()
    learned: Learned

    @property
    def draws(self) -> Sequence[Draw]:  # type: ignore[override]
        return self.learned.as_draws()

    @property
    def parts(self) -> list[tuple[float, SampledFit]]:
        return list(zip(self.learned.shares.tolist(), self.members, strict=False))

    @property
    def advisers(self) -> list[SampledFit]:
        return [own for own in self.members if isinstance(own.model, SoftmaxFactorization)]

    def with_parts(self, change: Callable[[SampledFit], SampledFit]) -> StackFit:
        members = list(map(change, self.members))
        changed = replace(self, data=members[0].data, members=members)
        if changed.data is self.data and self.learned.shifters:
            vars(changed)["_evidence"] = self._evidence
        return changed

    @cached_property
    def structure(self) -> Structure:
        structures = [part.structure for _, part in self.parts]
        sorted_by = next(
            (structure for structure in structures if structure.boxes is not None), structures[0]
        )
        embeddings = next((structure.embeddings for structure in structures if structure.embeddings), None)
        return sorted_by._replace(embeddings=embeddings)

    def mean(self, cells: Cells) -> Floats:
        return self._in_batches(self._screened_mean, cells)

    def fibres(self, anchors: Cells, axis: int) -> Floats:
        if (regression := self.learned.in_role(SCREEN)) is None or axis not in self._screen.ends:
            return super().fibres(anchors, axis)
        found, rows, cells = self._screen.along(regression, anchors, axis)
        lacking, means = ~self.data.are_links(cells), np.full(len(cells), -np.inf)
        means[lacking] = self._in_batches(self._full_mean, cells[lacking])
        found[rows, cells[:, axis]] = means
        return found

    def combine(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        pooled = self.pool(means)
        if not self.learned.shifters or not self.family.finite or not len(cells):
            return pooled
        shifts = self._shifts(cells, means)
        if self.family.is_link:
            return self._pin_means(
                cells, special.expit(logit(pooled) + shifts[0]).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
            )
        return self._pin_means(cells, self.family.law_of(pooled).shifted(shifts).mean())

    def pool(self, means: Sequence[Floats]) -> Floats:
        return np.asarray(sum(share * mean for share, mean in zip(self.learned.shares, means, strict=True)))

    def pooled_mean(self, cells: Cells) -> Floats:
        return self.pool(self._means(cells))

    def pooled_law(self, cells: Cells) -> laws.Law:
        return laws.Stacked([member.law(cells) for member in self._in_proportion])

    def law(self, cells: Cells) -> laws.Law:
        pooled = self.pooled_law(cells)
        if self.family.finite:
            return self.family.law_of(_tilted(pooled.mean(), self.mean(cells)))
        return (
            pooled.shifted(self._shifts(cells, self._means(cells)))
            if self.learned.shifters and len(cells)
            else pooled
        )

    @property
    def n_laws(self) -> int:
        return sum(member.n_laws for member in self._in_proportion)

    def shifted_densities(self, cells: Cells, values: Floats, shifts: Floats) -> Floats:
        """The pool's log density of the values, for each of several `(channels, cells)` arrays of shifts."""
        found, basis = np.empty((len(shifts), len(cells))), self.family.shift_basis
        for rows in batches(self.data, self.n_laws, cells):
            some = cells[rows]
            law = (
                self.family.law_of(self.pooled_mean(some)[None])
                if self.family.finite
                else self.pooled_law(some)
            )
            for own, shift in zip(found, shifts, strict=True):
                own[rows] = laws.mixed(law.shifted(basis.T @ shift[:, rows]).log_density(values[rows]))
        return found

    def derivatives(self, cells: Cells, values: Floats) -> tuple[Floats, Floats]:
        """By channel and cell: the slope of that log density in the shift, and its curvature."""
        steps = _NUDGE * np.eye(len(self.family.shift_basis))
        shifts = np.concatenate([0 * steps[:1], steps, -steps])[..., None].repeat(len(cells), axis=2)
        here, above, below = np.split(self.shifted_densities(cells, values, shifts), [1, 1 + len(steps)])
        return (above - below) / (2 * _NUDGE), (2 * here - above - below) / _NUDGE**2

    def residuals(self, cells: Cells) -> Floats:
        return np.arcsinh(self.derivatives(cells, self.data.values_at(cells))[0])

    def features(self, cells: Cells, means: Sequence[Floats], evidence: Evidence) -> dict[str, Floats]:
        pooled, advice = self.pool(means), [member.mean(cells) for member in self.advisers]
        level = self._level(pooled)
        opinions = {
            f"member {number}": self._level(mean) - level for number, mean in enumerate([*means, *advice])
        }
        features = {"pool": level, **opinions, **evidence.features(self.data.canonical(cells), pooled)}
        if (alone := self.learned.in_role(EVIDENCE_ALONE)) is not None:
            features["evidence alone"] = alone.shift(features) - level
        return features

    def shifts_of(self, features: dict[str, Floats]) -> Floats:
        """By channel and cell."""
        shifts = np.zeros((len(self.family.shift_basis), len(features["pool"])))
        for corrector in self.learned.shifters:
            shifts[corrector.role] += corrector.shift(features)
        return shifts

    def corrections(self, cells: Cells) -> dict[str, tuple[Floats, list[str]]]:
        if not self.learned.shifters:
            return {}
        evidence, cells, shifts = self._evidence, self.data.canonical(cells), dict[str, Floats]()
        features = self.features(cells, self._means(cells), evidence)
        for own in self.learned.correctors:
            if own.role == EXPLAINER:
                title = evidence.titles.get(own.features[0]) or self.advisers[0].model.name
                shifts[title] = shifts.get(title, 0) + own.shift(features)
        shifts = shifts or {"local evidence": np.ones(len(cells))}
        return {title: (shift, evidence.reasons(title, cells)) for title, shift in shifts.items()}

    def contributions(self) -> pd.DataFrame:
        learned, count = self.learned, len(self.learned.shares)
        names = [*(name_of(part.model) for _, part in self.parts), *learned.titles.tolist()]
        with_one = learned.losses[count] - learned.gains[count:]
        losses = [*learned.losses[:count], *with_one, *learned.losses[count:]]
        columns = {
            "part": [*names, "pooled", "with local evidence"][: len(losses)],
            "share": learned.shares,
            "log_loss": losses,
            "gain": learned.gains,
        }
        return pd.DataFrame({name: pd.Series(column) for name, column in columns.items()})

    def _in_batches(self, mean: Callable[[Cells], Floats], cells: Cells) -> Floats:
        distinct, rows = self.data.distinct(cells)
        return np.concatenate(list(map(mean, np.array_split(distinct, 1 + len(distinct) // _BATCH_CELLS))))[
            rows
        ]

    def _screened_mean(self, cells: Cells) -> Floats:
        if (regression := self.learned.in_role(SCREEN)) is None or not len(cells):
            return self._full_mean(cells)
        mean, near = self._screen.at(regression, cells)
        mean[near] = self._full_mean(cells[near])
        return mean

    def _full_mean(self, cells: Cells) -> Floats:
        means = self._means(cells)
        if self.family.finite or not self.learned.shifters or not len(cells):
            return self.combine(cells, means)
        shifts = self._shifts(cells, means)
        runs = batches(self.data, self.n_laws, cells)
        return np.concatenate(
            [self.pooled_law(cells[rows]).shifted(shifts[:, rows]).mean().mean(axis=0) for rows in runs]
        )

    def _means(self, cells: Cells) -> list[Floats]:
        return [part.mean(cells) for _, part in self.parts]

    def _shifts(self, cells: Cells, means: Sequence[Floats]) -> Floats:
        """As `Law.shifted` takes them."""
        shifts = self.shifts_of(self.features(cells, means, self._evidence))
        return self.family.shift_basis.T @ (self._evidence.trust(cells) * shifts)

    def _level(self, mean: Floats) -> Floats:
        """One number for a mean."""
        family = self.family
        return logit(mean) if family.is_link else family.stabilised(family.link_strength(mean)["mean"])

    @cached_property
    def _in_proportion(self) -> list[SampledFit]:
        """The members, with as many draws each as their shares call for."""
        total = min(_POOLED_DRAWS, 20 + 2 * sum(part.n_laws for _, part in self.parts))
        return [member.resampled(count) for share, member in self.parts if (count := round(share * total))]

    @cached_property
    def _evidence(self) -> Evidence:
        names = {name for own in self.learned.correctors if own.role != SCREEN for name in own.features}
        return Evidence(self.data.for_sampling, sources_of(names), self)

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.members)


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
