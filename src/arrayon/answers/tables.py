"""Answers as tables in the user's labels."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from arrayon.arrays import Cells
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Predictor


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


def prediction_columns(fit: Predictor, cells: Cells, level: float) -> dict[str, Any]:
    ends = [(1 - level) / 2, (1 + level) / 2]
    mean, (low, high) = fit.mean_and_quantiles(cells, ends)
    columns = fit.family.columns(mean, low, high)
    if fit.family.ordered:
        columns["value_low"], columns["value_high"] = fit.value_quantiles(cells, ends)
    return columns
