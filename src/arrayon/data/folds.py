"""Splits of the observed cells into a training array and held-out cells."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_probability, check_whole

MAX_SEED = 2**32 - 1


class Split(NamedTuple):
    train: RelationalArray
    cells: Cells
    values: Floats
    weights: Floats | None = None
    """How many held-out cells each stands for, if they are only a sample."""


def cross_validation(data: RelationalArray, folds: int = 5, seed: int = 0) -> Iterator[Split]:
    """Each fold's cells are unobserved in its training array, not zero."""
    cells = data.observed_cells()
    fold = assign(len(cells), folds, seed)
    return (hiding(data, cells[fold == held_out]) for held_out in range(folds))


def holdout(data: RelationalArray, fraction: float, seed: int = 0) -> Split:
    """Hold out a share of the observed cells. A fifth is the first of five folds with the same seed."""
    cells = data.observed_cells()
    return hiding(data, cells[choose(len(cells), fraction, seed)])


def assign(count: int, folds: int, seed: int) -> Ints:
    check_whole("folds", folds, 2)
    return _shuffled(count, seed) % folds


def choose(count: int, fraction: float, seed: int) -> Bools:
    check_probability("holdout", fraction, ends=False)
    turn = _shuffled(count, seed)
    # Rounded, so that 0.2 * 15 is 3 and not just above it.
    taken_before, taken_after = (np.ceil(np.round(done * fraction, 6)) for done in (turn, turn + 1))
    return taken_after > taken_before


def check_enough(held_out: int, total: int, which: str) -> None:
    if not 0 < held_out < total:
        raise ArrayonError(f"With {total} {which} cells there are too few to hold some out.")


def _shuffled(count: int, seed: int) -> Ints:
    check_whole("seed", seed, 0, MAX_SEED)
    # RandomState's stream is frozen, so other programs can make the same folds.
    return np.random.RandomState(seed).permutation(count)


def hiding(data: RelationalArray, cells: Cells) -> Split:
    check_enough(len(cells), data.n_observed, "observed")
    return Split(data.hide(cells), cells, data.values_at(cells))
