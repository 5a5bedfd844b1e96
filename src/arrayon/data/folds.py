"""Splits of the observed cells into a training array and held-out cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_probability, check_whole


class Split(NamedTuple):
    train: RelationalArray
    """The array with the held-out cells unobserved, not zero."""
    cells: Cells
    values: Floats


def cross_validation(data: RelationalArray, folds: int = 5, seed: int = 0) -> Iterator[Split]:
    check_whole("folds", folds, 2)
    cells = data.observed_cells()
    fold = _shuffled(len(cells), seed) % folds
    return (_split(data, cells[fold == held_out]) for held_out in range(folds))


def holdout(data: RelationalArray, fraction: float, seed: int = 0) -> Split:
    """Hold out a share of the observed cells. A fifth is the first of five folds with the same seed."""
    check_probability("holdout", fraction, ends=False)
    cells = data.observed_cells()
    turn = _shuffled(len(cells), seed)
    # Rounded, so that 0.2 * 15 is 3 and not just above it.
    taken_before, taken_after = (np.ceil(np.round(count * fraction, 6)) for count in (turn, turn + 1))
    return _split(data, cells[taken_after > taken_before])


def _shuffled(count: int, seed: int) -> Ints:
    check_whole("seed", seed, 0, 2**32 - 1)
    # RandomState's stream is frozen, so other programs can make the same folds.
    return np.random.RandomState(seed).permutation(count)


def _split(data: RelationalArray, cells: Cells) -> Split:
    if not 0 < len(cells) < data.n_observed:
        raise ArrayonError(f"With {data.n_observed} observed cells there are too few to hold some out.")
    return Split(data.hide(cells), cells, data.values_at(cells))
