"""What a stack learns from its trials: the members' shares, and how evidence should correct their pool."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import special

from arrayon.arrays import Floats
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.models.contract import Model
from arrayon.models.fit import SampledFit
from arrayon.stacking.corrector import EVIDENCE_ALONE, EXPLAINER, SCREEN, Corrector
from arrayon.stacking.evidence.sources import Evidence, suited_sources
from arrayon.stacking.fit import StackFit
from arrayon.stacking.learned import Learned
from arrayon.stacking.regression import Problem, newton
from arrayon.stacking.screen import Screen
from arrayon.stacking.trials import Trials, busyness, thinned

type Table = dict[str, Floats]

_MOST_TREES = 100
_CELLS_A_TREE = 250
"""A short fit learns from few cells, and grows fewer trees too."""
_ZEROS_A_LINK = 6
_LEAST_ZEROS = 2000
_BALANCED_ZEROS = 3
_LINK_STRENGTH = 0.65
"""A fit to all the links is surer than the inner ones, and needs less correcting."""
_FIRST_TRUST, _TRUST_SPREAD = 0.6, 0.25
"""The prior on how far to move from the pool's logit to that of the evidence alone."""
_STRENGTHS = (0.0, 0.7, 1.0, 1.4, 2.0)
"""One Newton step on a law's log density is right in direction, and these are tried for its length."""
_MOST_COMPARED = 20_000
"""Cells on which the sources are compared."""


def learn(
    model: Model,
    trials: Trials,
    advisers: Sequence[Sequence[SampledFit]],
    spare: Iterable[Split],
    data: RelationalArray,
    cells: int,
) -> Learned:
    """From members in the order of their shares. Evidence also learns from about so many `spare` cells."""
    shares, densities, weights = trials.shares(), trials.log_densities, trials.weights
    scored = [*densities, special.logsumexp(densities.T, b=shares, axis=1)]
    losses = -np.average(scored, axis=1, weights=weights)
    without = [shares * (np.arange(len(shares)) != place) for place in range(len(shares) * (len(shares) > 1))]
    dropped = [
        -np.average(special.logsumexp(densities.T, b=own / own.sum(), axis=1), weights=weights)
        for own in without
    ]
    learned = Learned(shares, losses, gains=np.subtract(dropped or [np.nan], losses[-1]))
    sources, trees = suited_sources(data), min(_MOST_TREES, cells // _CELLS_A_TREE)
    if not sources:
        return learned
    if data.family.is_link and (alone := _evidence_alone(spare, sources, cells, trees)):
        learned = learned._replace(correctors=(alone,))
    lesson = _Lesson(model, learned, trials, advisers, sources)
    if not data.family.is_link:
        return lesson.for_values(trees)
    # The members' own rate rises once they see all the links, but that of the evidence must be told to.
    learned, rise = lesson.for_links(trees), np.log(_density(data) / _density(trials.splits[0].train))
    raised = (
        own._replace(constant=own.constant + rise * (own.role in (EVIDENCE_ALONE, SCREEN)))
        for own in learned.correctors
    )
    return learned._replace(correctors=tuple(raised))


def _density(data: RelationalArray) -> float:
    return (data.n_nonzero + 1) / data.n_observed


def _evidence_alone(spare: Iterable[Split], sources: list[type], cells: int, trees: int) -> Corrector | None:
    """Evidence is cheap and members are dear, so it first learns by itself, on the tenths that they skip."""
    tables, used, rng = [], [], np.random.default_rng(0)
    for split in spare:
        split = thinned(split, busyness(split), _enough_zeros(split), rng)[0]
        tables.append(Evidence(split.train, sources).features(split.cells))
        used.append(split)
        if sum(len(own.cells) for own in used) >= cells:
            break
    values, weights = _joined(used)
    if not 0 < values.sum() < len(values):
        return None
    zeros = float(weights @ (1 - values) / (weights @ values))
    # In layers most zeros are plain from their types alone, and the others must still count.
    balanced = _BALANCED_ZEROS if used[0].train.ndim == 2 else (_BALANCED_ZEROS * zeros) ** 0.5
    corrector = Corrector.learn_whole(_stacked(tables), values, weights, trees, min(balanced, zeros))
    return corrector._replace(role=EVIDENCE_ALONE)


class _Lesson:
    """The features of the trials' cells, under the inner fits."""

    def __init__(
        self,
        model: Model,
        learned: Learned,
        trials: Trials,
        advisers: Sequence[Sequence[SampledFit]],
        sources: list[type],
    ) -> None:
        self.learned, self.fits, self.splits, tables, rng = learned, [], [], [], np.random.default_rng(0)
        for fold, split in enumerate(trials.splits):
            members = [*(own[fold].fit for own in trials.verdicts), *(own[fold] for own in advisers)]
            fit, means = (
                StackFit(model, split.train, members, learned),
                [own[fold].mean for own in trials.verdicts],
            )
            if fit.family.is_link:
                split, rows = thinned(split, fit.pool(means), 2 * _enough_zeros(split), rng)
                means = [mean[rows] for mean in means]
            evidence = Evidence(split.train, sources, fit)
            tables.append(fit.features(split.cells, means, evidence))
            self.fits.append(fit)
            self.splits.append(split)
        self.features, (self.values, self.weights) = _stacked(tables), _joined(self.splits)
        self.advice = {
            f"member {len(means) + place}": own[0].model.name for place, own in enumerate(advisers)
        }
        self.titles = self.advice | evidence.titles

    def for_links(self, trees: int) -> Learned:
        pooled = Problem(self.features["pool"].astype(float), self.values, self.weights)
        if not 0 < self.values.sum() < len(self.values):
            return self.learned._replace(correctors=Learned._field_defaults["correctors"])
        blend, total = self._blend(pooled), float(self.weights.sum())
        blended = pooled._replace(offset=pooled.offset + blend.shift(self.features))
        corrector, shifts = Corrector.learn(self.features, blended, trees)
        corrector, shifts = corrector._replace(strength=_LINK_STRENGTH), _LINK_STRENGTH * shifts
        learned = self._with([blend, corrector], (blended.loss(shifts) - pooled.loss()) / total, [pooled])
        return self._screened(learned) if Screen.can_use(self.fits[0].members) else learned

    def for_values(self, trees: int) -> Learned:
        parts = [
            fit.derivatives(split.cells, split.values)
            for fit, split in zip(self.fits, self.splits, strict=True)
        ]
        slopes, curvatures = (np.hstack(own) for own in zip(*parts, strict=True))
        curvatures = np.maximum(curvatures, slopes**2 / 2) + 1e-9
        problems = [
            Problem(0 * own, slope / own, self.weights * own, binary=False)
            for slope, own in zip(slopes, curvatures, strict=True)
        ]
        correctors, shifts = zip(
            *(Corrector.learn(self.features, problem, trees) for problem in problems), strict=True
        )
        losses = self._losses(np.multiply.outer(_STRENGTHS, shifts))
        strength = _STRENGTHS[int(losses.argmin())]
        kept = [own._replace(strength=strength, role=channel) for channel, own in enumerate(correctors)]
        return self._with(kept, losses.min() - losses[0], problems)

    def _blend(self, problem: Problem) -> Corrector:
        names = [name for name in ("evidence alone", *self.advice) if name in self.features]
        design = np.array([*(self.features[name] for name in names), np.ones(len(self.values))])
        first = np.array([_FIRST_TRUST * (name == "evidence alone") for name in [*names, ""]])
        moved = problem._replace(offset=problem.offset + first @ design)
        coefficients = first + newton(design, moved, np.full(len(design), _TRUST_SPREAD**-2), 0 * first)[0]
        return Corrector(np.array(names, str), coefficients, np.tile([-np.inf, np.inf], (len(names), 1)))

    def _with(self, correctors: list[Corrector], change: float, problems: list[Problem]) -> Learned:
        losses, earlier = self.learned.losses, [own for own in self.learned.correctors if own.role < 0]
        titles = list(dict.fromkeys(self.titles.values()))
        alone = [[self._alone(title, problem) for problem in problems] for title in titles]
        gains = [sum(gain for _, gain in own) for own in alone]
        return self.learned._replace(
            correctors=(*correctors, *earlier, *(explainer for own in alone for explainer, _ in own)),
            losses=np.append(losses, losses[-1] + change),
            titles=np.array(titles, str),
            gains=np.append(self.learned.gains, gains),
        )

    def _alone(self, title: str, problem: Problem) -> tuple[Corrector, float]:
        """A regression on one source's features, and its gain. Sources overlap, so those do not add up."""
        rows = np.arange(0, len(self.values), 1 + len(self.values) // _MOST_COMPARED)
        own = {
            name: feature[rows] for name, feature in self.features.items() if self.titles.get(name) == title
        }
        corrector, shifts = Corrector.learn(own, some := problem.at(rows), checked=False)
        return corrector._replace(role=EXPLAINER), (some.loss() - some.loss(shifts)) / float(
            self.weights[rows].sum()
        )

    def _losses(self, shifts: Floats) -> Floats:
        """For each `(channels, cells)` array."""
        parts = np.split(shifts, np.cumsum([len(split.cells) for split in self.splits[:-1]]), axis=2)
        densities = [
            fit.shifted_densities(split.cells, split.values, own)
            for fit, split, own in zip(self.fits, self.splits, parts, strict=True)
        ]
        return -np.average(np.hstack(densities), axis=1, weights=self.weights)

    def _screened(self, learned: Learned) -> Learned:
        tables, linked = zip(
            *(
                Screen(fit.members).features(split.cells)
                for fit, split in zip(self.fits, self.splits, strict=True)
            ),
            strict=True,
        )
        far = ~np.concatenate(linked)
        features = {name: own[far] for name, own in _stacked(tables).items()}
        regression = Corrector.learn_whole(features, self.values[far], self.weights[far], 0, _BALANCED_ZEROS)
        return learned._replace(correctors=(*learned.correctors, regression._replace(role=SCREEN)))


def _enough_zeros(split: Split) -> int:
    return max(_LEAST_ZEROS, _ZEROS_A_LINK * int(np.count_nonzero(split.values)))


def _stacked(tables: Sequence[Table]) -> Table:
    names = [name for name in tables[0] if all(name in table for table in tables)]
    return {name: np.concatenate([table[name] for table in tables], dtype=np.float32) for name in names}


def _joined(splits: Sequence[Split]) -> tuple[Floats, Floats]:
    """The values and the weights."""
    return np.concatenate([split.values for split in splits]), np.concatenate(
        [np.asarray(split.weights) for split in splits]
    )
