"""Cells as single numbers, so that those that agree on some axes can be sorted and found."""

import numpy as np

from arrayon.arrays import Cells, Ints


def keys_of(shape: tuple[int, ...], cells: Cells, axes: list[int]) -> Ints:
    return np.ravel_multi_index(tuple(cells[:, axes].T), [shape[axis] for axis in axes])


def find_keys(known: Ints, keys: Ints) -> Ints:
    """Each key's place among the sorted `known`, or one past their end."""
    rows = known.searchsorted(keys)
    return np.where(np.append(known, -1)[rows] == keys, rows, len(known))
