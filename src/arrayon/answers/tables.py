"""Answers as tables in the user's labels."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arrayon.arrays import Cells, Ints
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Predictor

_DIGITS = re.compile("[0-9]+")


def cell_table(data: RelationalArray, cells: Cells, columns: dict[str, Any]) -> pd.DataFrame:
    return labelled_table(data, [labels[cells[:, axis]] for axis, labels in enumerate(data.labels)], columns)


def labelled_table(data: RelationalArray, labels: Sequence[Any], columns: dict[str, Any]) -> pd.DataFrame:
    """A column of labels for each axis, then `columns`. One that has an axis's name gets an underscore."""
    table = dict(zip(data.axes, labels, strict=True))
    for name, column in columns.items():
        while name in table:
            name += "_"
        table[name] = column
    return pd.DataFrame(table)


def natural_ranks(labels: pd.Index) -> Ints | None:
    """If the labels are numbers, or differ only in their numbers as dates and "wave 10" do: their ranks."""
    if not _DIGITS.search(labels[0]):
        return None
    if not np.isnan(numbers := pd.to_numeric(labels, errors="coerce").to_numpy(float)).any():
        return np.argsort(np.argsort(numbers, kind="stable"))
    pattern = _DIGITS.sub("0", labels[0])
    if any(_DIGITS.sub("0", label) != pattern for label in labels):
        return None
    return np.argsort(np.lexsort(np.array([_DIGITS.findall(label)[::-1] for label in labels], float).T))


def in_natural_order(labels: pd.Index) -> Callable[[Ints], Ints]:
    """What puts some of these labels' positions in that order, or else leaves them as they are."""
    ranks = natural_ranks(labels)
    return lambda positions: positions if ranks is None else positions[np.argsort(ranks[positions])]


def prediction_columns(fit: Predictor, cells: Cells, level: float) -> dict[str, Any]:
    ends = [(1 - level) / 2, (1 + level) / 2]
    mean, (low, high) = fit.mean_and_quantiles(cells, ends)
    columns = fit.family.columns(mean, low, high)
    if fit.family.ordered:
        columns["value_low"], columns["value_high"] = fit.value_quantiles(cells, ends)
    return columns
