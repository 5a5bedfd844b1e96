"""Cells as single numbers, so that those that agree on some axes can be sorted and found."""

import numpy as np

from arrayon.arrays import Cells, Ints


def keys_of(shape: tuple[int, ...], cells: Cells, axes: list[int]) -> Ints:
    keys = np.zeros(len(cells), np.int64)
    for axis in axes:
        keys = keys * shape[axis] + cells[:, axis]
    return keys


def find_keys(known: Ints, keys: Ints) -> Ints:
    """Each key's place among the sorted `known`, or one past their end."""
    rows = known.searchsorted(keys)
    return np.where(known.take(rows, mode="clip") == keys, rows, len(known)) if len(known) else rows
