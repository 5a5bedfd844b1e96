"""The attributes that set each group of entities apart from the others."""

import numpy as np
import pandas as pd
from scipy import stats

from arrayon.arrays import Floats, Ints
from arrayon.data.regressors import MOST_LEVELS
from arrayon.data.relational import RelationalArray

_FALSE_ALARMS = 0.05
"""The chance that anything is named where the groups have nothing to do with the attributes."""
_MOST_NAMED = 3


def group_traits(data: RelationalArray, axis: int, groups: Ints) -> pd.DataFrame:
    """The most telling first: a `group`, an `attribute`, and its mean or share `within` and `elsewhere`."""
    rows = []
    for variable in (own for own in data.side.attributes if own.axes[0] == axis):
        values = variable.at(data.latest_cells(axis))
        values, own = values[known := ~np.isnan(values)], groups[known]
        if not variable.categories:
            rows += _contrasts(variable.name, values, own, False)
        elif len(variable.categories) <= MOST_LEVELS:
            for code, category in enumerate(variable.categories):
                rows += _contrasts(f"{variable.name}: {category}", (values == code) * 1.0, own, True)
    table = pd.DataFrame(rows, columns=["group", "attribute", "within", "elsewhere", "chance"])
    table = table[table["chance"] * len(table) < _FALSE_ALARMS].sort_values(["group", "chance"])
    return table.groupby("group").head(_MOST_NAMED).drop(columns="chance").reset_index(drop=True)


def _contrasts(
    name: str, values: Floats, groups: Ints, are_flags: bool
) -> list[tuple[int, str, float, float, float]]:
    """By Fisher's test for a category that is commoner in the group, and the rank-sum test for a number."""
    count, sizes = len(values), np.bincount(groups)
    named = np.flatnonzero((sizes > 0) & (sizes < count))
    if not len(named) or np.ptp(values) == 0:
        return []
    sizes, sums = sizes[named], np.bincount(groups, values)[named]
    if are_flags or len(np.unique(values)) == 2:
        flags = values == values.max()
        law, hits = stats.hypergeom(count, flags.sum(), sizes), np.bincount(groups, flags)[named]
        chances = law.sf(hits - 1) if are_flags else 2 * np.minimum(law.sf(hits - 1), law.cdf(hits))
    else:
        ranks = stats.zscore(stats.rankdata(values))
        spreads = np.sqrt(sizes * (count - sizes) / (count - 1))
        chances = 2 * stats.norm.sf(np.abs(np.bincount(groups, ranks)[named]) / spreads)
    elsewhere = (values.sum() - sums) / (count - sizes)
    return list(zip(named, [name] * len(named), sums / sizes, elsewhere, chances, strict=True))
