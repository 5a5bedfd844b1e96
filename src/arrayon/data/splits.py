"""Splits that mimic a question: a missing cell, a missing link, a new entity, or the next period.

Held-out cells and entities are unobserved in training. Held-out links are zeros there, as links that a list
lacks are, and are scored beside true zeros that are weighted back to the same share of the array.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Rng
from arrayon.data import folds
from arrayon.data.folds import Split
from arrayon.data.keys import keys_of
from arrayon.data.relational import RelationalArray
from arrayon.data.zeros import sample_zeros
from arrayon.errors import ArrayonError, check_choice, check_probability

_MOST_MASKED_CELLS = 4_000_000
"""Past this, listing a share of a sparse array's cells as unobserved costs more than the fit."""
_LEAST_LINKS = 10
"""Fewer cannot be dealt into folds."""
_SAMPLE = (50_000, 200_000)
"""The most links and zeros that are scored. They fix a log-loss to within 1%."""


def is_large_and_sparse(data: RelationalArray) -> bool:
    return data.unlisted == "zero" and data.volume > max(_MOST_MASKED_CELLS, 20 * len(data.cells))


def settle(data: RelationalArray, by: str | None) -> str:
    """What is held out: as given, or else links for a list of links."""
    if by is None:
        is_list = data.unlisted == "zero" and not data.zeros_given and data.n_nonzero >= _LEAST_LINKS
        return "links" if is_list or is_large_and_sparse(data) else "cells"
    check_choice("split", by, ["cells", "links", *data.axes])
    if by == "links" and data.no_link != 0:
        raise ArrayonError("Links can be held out only where a zero means that there is none.")
    if by == "cells" and is_large_and_sparse(data):
        raise ArrayonError(f'A share of {data.volume:,} cells is too many to hide. Hold out "links" instead.')
    return by


def hold_out(data: RelationalArray, fraction: float, seed: int, by: str = "cells") -> Split:
    if by == "cells":
        return folds.holdout(data, fraction, seed)
    if _is_time(data, by):
        check_probability("holdout", fraction, ends=False)
        count = data.shape[data.axis(by)]
        return _last_periods(data, count - max(1, round(fraction * count)), count, seed)
    return _split(data, by, folds.choose(_count(data, by), fraction, seed), [seed], _SAMPLE)


def cross_validation(
    data: RelationalArray, n_folds: int, seed: int, by: str = "cells", sample: tuple[int, int] = _SAMPLE
) -> Iterator[Split]:
    if by == "cells":
        return folds.cross_validation(data, n_folds, seed)
    if _is_time(data, by):
        count = data.shape[data.axis(by)]
        return (_last_periods(data, first, first + 1, seed) for first in range(count - n_folds, count))
    fold = folds.assign(_count(data, by), n_folds, seed)
    return (_split(data, by, fold == held_out, [seed, held_out], sample) for held_out in range(n_folds))


def _is_time(data: RelationalArray, by: str) -> bool:
    return by in data.axes and data.axis(by) == data.side.time


def _last_periods(data: RelationalArray, first: int, stop: int, seed: int) -> Split:
    """Training has only the earlier ones. The cells' periods count on past its end, by their real gaps."""
    side, time = data.side, data.side.time or 0
    if first < 1:
        raise ArrayonError(
            f"With {data.shape[time]} periods there are too few to hold {data.shape[time] - first} out."
        )
    train, whole, weights = data.first_periods(first), data.first_periods(stop), None
    if is_large_and_sparse(data):
        cells, weights = sample_periods(whole, first, _SAMPLE, np.random.default_rng(seed))
    else:
        cells = (cells := whole.observed_cells())[cells[:, time] >= first]
    values = whole.values_at(cells)
    folds.check_enough(len(cells), len(cells) + train.n_observed, "observed")
    ahead = np.rint(
        np.subtract(side.times, side.times[first - 1]) / train.side.period
        if first > 1
        else np.arange(len(side.times))
    )
    cells[:, time] = first - 1 + ahead.clip(1)[cells[:, time]]
    return Split(train, cells, values, weights)


def sample_periods(
    data: RelationalArray, first: int, sample: tuple[int, int], rng: Rng
) -> tuple[Cells, Floats]:
    """Of the links and the zeros from this period on, with how many each stands for.

    Half the zeros are pairs that are linked in some other period, since those decide a forecast's score.
    """
    time, count = data.side.time or 0, sample[1] // 2
    links, periods = data.cells[data.cells[:, time] >= first], data.shape[time] - first
    rest = [axis for axis in range(data.ndim) if axis != time]
    keys, places = np.unique(keys_of(data.shape, data.cells, rest), return_index=True)
    cells = np.concatenate(
        [rng.integers(data.shape, size=(count, data.ndim)), data.cells[rng.choice(places, count)]]
    )
    cells[:, time] = first + rng.integers(periods, size=len(cells))
    cells, rows = data.distinct(cells)
    uniform = (1 + data.undirected * ~data.are_loops(cells)) * data.shape[time] / data.volume
    expected = count * (uniform + np.isin(keys_of(data.shape, cells, rest), keys) / len(keys)) / periods
    zero, scored = data.values_at(cells) == 0, rng.permutation(links)[: sample[0]]
    weights = np.append(
        np.full(len(scored), len(links) / max(len(scored), 1)), (np.bincount(rows) / expected)[zero]
    )
    return np.concatenate([scored, cells[zero]]), weights


def _count(data: RelationalArray, by: str) -> int:
    return data.n_nonzero if by == "links" else data.shape[data.axis(by)]


def _split(data: RelationalArray, by: str, chosen: Bools, seeds: list[int], sample: tuple[int, int]) -> Split:
    if by != "links":
        cells = data.observed_cells()
        return folds.hiding(data, cells[chosen[cells[:, data.ends_of(data.axis(by))]].any(axis=1)])
    folds.check_enough(int(chosen.sum()), len(chosen), "nonzero")
    rng, removed = np.random.default_rng(seeds), np.flatnonzero(data.values)[chosen]
    kept = np.ones(len(data.cells), bool)
    kept[removed] = False
    train = replace(data, cells=data.cells[kept], values=data.values[kept])
    if data.unlisted == "missing":
        train = replace(data, values=data.values * kept)
    scored = np.sort(rng.permutation(removed)[: sample[0]])
    sampled, stands_for = sample_zeros(data, train, sample[1], rng)
    cells = np.concatenate([data.cells[scored], sampled])
    values = np.append(data.values[scored], np.zeros(len(sampled)))
    weights = np.append(np.full(len(scored), len(removed) / len(scored)), chosen.mean() * stands_for)
    known = np.all([_would_be_known(data, train, axis)[cells[:, axis]] for axis in range(data.ndim)], axis=0)
    # Where no link is left among known entities, a biased score is better than none.
    known |= not values[known].any()
    return Split(train, cells[known], values[known], weights[known])


def _would_be_known(data: RelationalArray, train: RelationalArray, axis: int) -> Bools:
    """In a bare list of links nobody would know of an entity that has lost them all."""
    before, after = (
        np.bincount(own.links[:, data.ends_of(axis)].ravel(), minlength=data.shape[axis])
        for own in (data, train)
    )
    return (after > 0) | (not before.all())
