"""Fitting a stack: which inner fits it needs, and what it learns from them."""

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy import special

from arrayon.arrays import Floats
from arrayon.data import splits
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.families.crps import samples_of
from arrayon.families.laws import Bernoulli
from arrayon.models.contract import Model
from arrayon.models.fit import SampledFit
from arrayon.stacking.corrector import learn_coefficients
from arrayon.stacking.fit import Learned, StackFit
from arrayon.stacking.shares import shares_by_crps, shares_by_density

type Trial = tuple[Split, list[SampledFit]]

_INNER_FOLDS = 10
_MOST_INNER_FITS = 6
_ENOUGH_MINORITY, _LEAST_MINORITY = 600, 20
"""Cells of the rarer sort: enough for thirty coefficients, and the fewest worth learning from."""
_MOST_SCORED_CELLS = 200_000
_MOST_SAMPLED_CELLS = 10_000
"""Of each inner split, for CRPS. They fix a share to within a few hundredths."""


def inner_splits(data: RelationalArray, seed: int) -> list[Split]:
    """Tenths of the training cells: as many as it takes to have enough to learn from, or none if hopeless."""
    minority = min(data.n_nonzero, data.n_observed - data.n_nonzero * data.family.is_link)
    if minority < _LEAST_MINORITY:
        return []
    count = min(_MOST_INNER_FITS, math.ceil(_ENOUGH_MINORITY * _INNER_FOLDS / minority))
    # Not the seed itself, or these would be the folds of a cross-validation that was given the same one.
    inner = splits.cross_validation(
        data, _INNER_FOLDS, int(np.random.SeedSequence(seed).generate_state(1)[0])
    )
    return [_for_learning(split) for split in islice(inner, count)]


def stack(model: Model, members: Sequence[SampledFit], trials: Sequence[Trial]) -> StackFit:
    """Combine members as their inner fits advise. Without any trial, they are pooled equally."""
    data, count = members[0].data, len(members)
    if not trials:
        return StackFit(model, data, members, Learned(np.full(count, 1 / count), np.full(count + 1, np.nan)))
    values, weights = (
        np.concatenate([getattr(split, name) for split, _ in trials]) for name in ("values", "weights")
    )
    means = [
        [fit.mean(split.cells) if data.family.finite else None for fit in fits] for split, fits in trials
    ]
    densities = np.hstack(
        [
            [fit.log_predictive(split.cells, split.values, mean) for fit, mean in zip(fits, own, strict=True)]
            for (split, fits), own in zip(trials, means, strict=True)
        ]
    )
    shares = _crps_shares(trials) if data.family.continuous else shares_by_density(densities.T, weights)
    order = np.argsort(-shares, kind="stable")
    scored = [*densities[order], special.logsumexp(densities.T, b=shares, axis=1)]
    learned = Learned(shares[order], -np.average(scored, axis=1, weights=weights))
    if data.family.is_link:
        features = [
            StackFit(model, split.train, [fits[k] for k in order], learned).features(
                split.cells, list(np.array(own)[order])
            )
            for (split, fits), own in zip(trials, means, strict=True)
        ]
        learned = _corrected(learned, features, values, weights)
    return StackFit(model, data, [members[k] for k in order], learned)


def _crps_shares(trials: Sequence[Trial]) -> Floats:
    rng, family = np.random.default_rng(0), trials[0][0].train.family
    samples, values, weights = [], [], []
    for split, fits in trials:
        kept = slice(None, None, math.ceil(len(split.cells) / _MOST_SAMPLED_CELLS))
        samples.append(
            [np.hstack([samples_of(law, rng) for _, law in fit.laws(split.cells[kept])]) for fit in fits]
        )
        values.append(split.values[kept])
        weights.append(np.asarray(split.weights)[kept])
    seen = np.concatenate(values)
    # On a scale where no few cells decide, and without the far tails, which only add noise.
    by_member = family.stabilised(np.concatenate(samples, axis=2).clip(seen.min(), seen.max()))
    return shares_by_crps(list(by_member), family.stabilised(seen), np.concatenate(weights))


def _corrected(
    learned: Learned, features: list[dict[str, Floats]], values: Floats, weights: Floats
) -> Learned:
    names = [name for name in features[0] if all(name in trial for trial in features)]
    design = np.column_stack([np.concatenate([trial[name] for trial in features]) for name in names])
    coefficients, logits = learn_coefficients(design, design[:, names.index("pool")], values, weights)
    loss = -np.average(Bernoulli(special.expit(logits)).log_density(values), weights=weights)
    ranges = np.column_stack([design.min(axis=0), design.max(axis=0)])
    return Learned(learned.shares, np.append(learned.losses, loss), np.array(names), coefficients, ranges)


def _for_learning(split: Split) -> Split:
    if split.weights is not None:
        # The inner fits saw nine tenths of the nonzeros, and so expect too few: weigh the zeros to match.
        return split._replace(
            weights=np.where(split.values == 0, split.weights / (1 - 1 / _INNER_FOLDS), split.weights)
        )
    kept = slice(None, None, math.ceil(len(split.cells) / _MOST_SCORED_CELLS))
    return Split(split.train, split.cells[kept], split.values[kept], np.ones(len(split.cells[kept])))
