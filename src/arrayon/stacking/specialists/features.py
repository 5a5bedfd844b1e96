"""What specialists and evidence share: cells' values as a few numbers, and tables of features."""

from collections.abc import Iterable

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.regressors import log_exposure, regressors
from arrayon.data.relational import RelationalArray

_MOST_COLUMNS = 6
_WEAK = 100


def encoded(data: RelationalArray) -> Floats:
    """A row for each listed cell, such that an unlisted zero would be all zeros."""
    family, values = data.family, data.values
    if not family.ordered:
        return np.eye(family.classes)[family.class_of(values)][:, 1 : 1 + _MOST_COLUMNS]
    columns = [family.stabilised(values) - family.stabilised(np.zeros(1))]
    columns += [values != 0] * bool(family.zero == 0 and not family.finite)
    return np.column_stack(columns).astype(float)


def spread_out(data: RelationalArray, features: Iterable[tuple[str, Floats]]) -> dict[str, Floats]:
    """A feature for each column. Where most cells are zero, small values get a scale of their own too."""
    found = {f"{name} [{k}]": column for name, own in features for k, column in enumerate(own.T)}
    return found | {
        f"weak {name}": np.arcsinh(_WEAK * own)
        for name, own in found.items()
        if not np.isnan(data.family.zero) and data.family.zero_is_absence
    }


def known_beside(data: RelationalArray, cells: Cells) -> dict[str, Floats]:
    """The regressors, with a typical value where one is unknown."""
    typical = np.random.default_rng(0).integers(data.shape, size=(500, data.ndim))
    found = {"exposure": log_exposure(data, cells)} if data.side.exposure else {}
    for (name, own), usual in zip(
        regressors(data, cells).items(), regressors(data, typical).values(), strict=True
    ):
        found[f"regressor {name}"] = np.nan_to_num(
            own, nan=float(np.nanmedian(usual)) if np.isfinite(usual).any() else 0.0
        )
    return found
