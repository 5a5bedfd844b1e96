"""Tenths of the training data that are hidden from inner fits, and how those fits did on them."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data import splits
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.families.crps import samples_of
from arrayon.models.fit import SampledFit
from arrayon.stacking.shares import shares_by_crps, shares_by_density

TENTHS = 10
_LEAST_MINORITY = 20
"""Cells of the rarer sort: the fewest worth learning from."""
_ZEROS_A_LINK, _LEAST_ZEROS, _MOST_ZEROS = 12, 6000, 120_000
"""In a tenth. More would add little to what its links can teach."""
_MOST_LINKS = 10_000
_MOST_VALUES = 15_000
"""Of a tenth's cells that have numbers or categories."""
_MOST_SAMPLED_CELLS = 3000
"""Of a tenth, for CRPS. They fix a share to within a few hundredths."""
_UNIFORM_PART = 0.3


def minority(data: RelationalArray) -> int:
    """How many cells there are of the rarer sort, or none if they are too few to learn from."""
    count = min(data.n_nonzero, data.n_observed - data.n_nonzero * data.family.is_link)
    return count * (count >= _LEAST_MINORITY)


def tenths(data: RelationalArray, seed: int) -> Iterator[Split]:
    """Of the links if no cell is unobserved, since then only a missing link can be asked for."""
    complete = data.n_observed == data.n_possible and 2 * data.n_nonzero < data.n_observed
    by = "links" if splits.is_large_and_sparse(data) or (complete and data.family.is_link) else "cells"
    zeros = int(np.clip(_ZEROS_A_LINK * data.n_nonzero / TENTHS, _LEAST_ZEROS, _MOST_ZEROS))
    # Not the seed itself, or these would be the folds of a cross-validation that was given the same one.
    rng = np.random.default_rng(own := int(np.random.SeedSequence(seed).generate_state(1)[0]))
    for split in splits.cross_validation(data, TENTHS, own, by, (_MOST_LINKS, zeros)):
        if split.weights is not None:
            # The inner fits saw nine tenths of the links, and so expect too few: weigh the zeros to match.
            yield split._replace(weights=split.weights / np.where(split.values == 0, 1 - 1 / TENTHS, 1))
        elif data.family.is_link:
            yield thinned(split._replace(weights=np.ones(len(split.cells))), busyness(split), zeros, rng)[0]
        else:
            kept = slice(None, None, math.ceil(len(split.cells) / _MOST_VALUES))
            yield Split(split.train, split.cells[kept], split.values[kept], np.ones(len(split.cells[kept])))


def busyness(split: Split) -> Floats:
    """In proportion to each cell's chance, if only its entities' degrees mattered."""
    links, shape = split.train.links, split.train.shape
    degrees = (
        np.bincount(
            links[:, split.train.tied if axis in split.train.tied else (axis,)].ravel(), minlength=size
        )
        for axis, size in enumerate(shape)
    )
    return np.prod([(own + 1.0)[column] for own, column in zip(degrees, split.cells.T, strict=True)], axis=0)


def thinned(split: Split, chances: Floats, most_zeros: int, rng: Rng) -> tuple[Split, Ints]:
    """With about so many zeros, reweighted, and the rows kept. Zeros that pass for links stay most often."""
    zeros, weights = split.values == 0, np.asarray(split.weights)
    keep = np.ones(len(zeros))
    if zeros.sum() > most_zeros:
        importance = np.sqrt(weights * chances)[zeros]
        keep[zeros] = most_zeros * (
            _UNIFORM_PART / zeros.sum() + (1 - _UNIFORM_PART) * importance / importance.sum()
        )
    rows = np.flatnonzero(rng.random(len(keep)) < keep)
    return Split(
        split.train, split.cells[rows], split.values[rows], weights[rows] / keep[rows].clip(0, 1)
    ), rows


class Verdict(NamedTuple):
    """One inner fit on one tenth."""

    fit: SampledFit
    mean: Floats
    log_densities: Floats
    samples: Floats | None
    """For CRPS."""

    @classmethod
    def of(cls, fit: SampledFit, split: Split) -> Self:
        mean, rng, samples = fit.mean(split.cells), np.random.default_rng(0), None
        if fit.family.continuous:
            samples = np.hstack([samples_of(law, rng) for _, law in fit.laws(split.cells[_sampled(split)])])
        return cls(fit, mean, fit.log_predictive(split.cells, split.values, mean), samples)


class Trials(NamedTuple):
    splits: Sequence[Split]
    verdicts: Sequence[Sequence[Verdict]]
    """By member and tenth."""

    @property
    def weights(self) -> Floats:
        return np.concatenate([np.asarray(split.weights) for split in self.splits])

    @property
    def log_densities(self) -> Floats:
        """By member and cell."""
        return np.array([np.concatenate([verdict.log_densities for verdict in own]) for own in self.verdicts])

    def of_members(self, places: Sequence[int]) -> Trials:
        return Trials(self.splits, [self.verdicts[place] for place in places])

    def shares(self) -> Floats:
        family = self.splits[0].train.family
        if not family.continuous:
            return shares_by_density(self.log_densities.T, self.weights, family.is_link)
        seen = np.concatenate([split.values[_sampled(split)] for split in self.splits])
        weights = np.concatenate([np.asarray(split.weights)[_sampled(split)] for split in self.splits])
        samples = [np.hstack([np.asarray(verdict.samples) for verdict in own]) for own in self.verdicts]
        # On a scale where no few cells decide, and without the far tails, which only add noise.
        samples = [family.stabilised(own.clip(seen.min(), seen.max())) for own in samples]
        return shares_by_crps(samples, family.stabilised(seen), weights)


def _sampled(split: Split) -> slice:
    return slice(None, None, math.ceil(len(split.cells) / _MOST_SAMPLED_CELLS))
