"""Answers as tables in the user's labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.predictions import Fit
from arrayon.arrays import Cells
from arrayon.data.relational import RelationalArray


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


def prediction_columns(fit: Fit, cells: Cells, level: float) -> dict[str, Any]:
    ends = [(1 - level) / 2, (1 + level) / 2]
    mean, (low, high) = fit.mean_and_quantiles(cells, ends)
    columns: dict[str, Any] = {}
    if fit.data.kind == "categorical":
        columns["likeliest"] = np.array(fit.data.categories, object)[mean.argmax(axis=1)]
        for k, category in enumerate(fit.data.categories):
            name = f"p({category})"
            columns |= {name: mean[:, k], f"{name}_low": low[:, k], f"{name}_high": high[:, k]}
    else:
        columns |= {"mean": mean, "mean_low": low, "mean_high": high}
    if fit.numeric:
        columns["value_low"], columns["value_high"] = fit.value_quantiles(cells, ends)
    return columns
