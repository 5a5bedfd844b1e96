"""A fit that also knows new entities, from their cells and with all else held as it was."""

from dataclasses import replace
from typing import Any

import numpy as np

from arrayon.answers.predictions import Fit
from arrayon.arrays import Cells, Rng
from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.models.newcomers import Arrivals
from arrayon.reading.arrivals import add_entities, cells_of_new_entities
from arrayon.threads import one_blas_thread

_LEAST_ANCHORS, _MOST_ANCHORS = 12, 64
_CELLS_FOR_ALL_ANCHORS = 20_000


def extend(fit: Fit, cells: Any, values: Any = None, unlisted: Unlisted | None = None) -> Fit:
    grown = add_entities(fit.data, cells, values, unlisted)
    new = cells_of_new_entities(fit.data, grown)
    with one_blas_thread():
        return _extended(fit, grown, new, np.random.default_rng(0))


def _extended(fit: Fit, grown: RelationalArray, new: Cells, rng: Rng) -> Fit:
    if fit.members:
        return replace(fit, data=grown, members=tuple(_extended(own, grown, new, rng) for own in fit.members))
    arrivals = Arrivals(fit.data, grown, new, grown.values_at(new))
    each = len(new) // max(arrivals.count(axis) for axis in range(grown.ndim))
    # What an entity is like changes little along a chain, so neighbouring draws share the answer.
    anchors = fit.thinned(
        int(np.clip(_CELLS_FOR_ALL_ANCHORS // (1 + each), _LEAST_ANCHORS, _MOST_ANCHORS))
    ).draws
    kin = [fit.model.find_kin(arrivals, draw, rng) for draw in anchors]
    draws = [
        fit.model.grow(fit.data, draw, kin[number * len(kin) // len(fit.draws)])
        for number, draw in enumerate(fit.draws)
    ]
    return Fit(fit.model, grown, draws)
