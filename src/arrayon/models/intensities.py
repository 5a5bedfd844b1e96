"""What the models with a Poisson link need to know of an array."""

import numpy as np

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError
from arrayon.families.laws import Law
from arrayon.families.poisson import PoissonLink


def link_of(data: RelationalArray) -> type[PoissonLink]:
    if data.family.poisson_link is None:
        advice = ' Read it with kind="count" (--kind count) if the values are counts.' * (
            data.kind == "ordinal"
        )
        raise UnsupportedError(f"It takes binary or count data, and this is {data.kind}.{advice}")
    return data.family.poisson_link


def law_of(data: RelationalArray, intensities: Floats, dispersions: Floats) -> Law:
    return data.family.or_wild(link_of(data).law(intensities, dispersions))


def mean_value(data: RelationalArray) -> float:
    """The mean of the observed cells, kept above zero."""
    return (float(data.values.sum()) + 1) / (data.n_observed + 1)


def degrees(data: RelationalArray, axis: int) -> Floats:
    """Each entity's sum of values. Shared axes count together."""
    return np.sum(
        [np.bincount(data.cells[:, end], data.values, data.shape[axis]) for end in data.ends_of(axis)], 0
    )
