"""A fit that also knows new entities, from their cells and with all else held as it was."""

from typing import Any

import numpy as np

from arrayon.arrays import Cells, Rng
from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.models.fit import Fit, SampledFit
from arrayon.models.newcomers import NewCells
from arrayon.reading.arrivals import add_entities, cells_of_new_entities
from arrayon.threads import one_blas_thread

_LEAST_ANCHORS, _MOST_ANCHORS = 6, 48
_CELLS_FOR_ALL_ANCHORS = 40_000


def extend(fit: Fit, cells: Any, values: Any = None, unlisted: Unlisted | None = None) -> Fit:
    grown = add_entities(fit.data, cells, values, unlisted).under(fit.family)
    rng = np.random.default_rng(0)
    new = cells_of_new_entities(fit.data, grown)
    with one_blas_thread():
        return fit.with_parts(lambda part: _extended(part, grown, new, rng))


def _extended(fit: SampledFit, grown: RelationalArray, new: Cells, rng: Rng) -> SampledFit:
    new_cells = NewCells(fit.data, grown, new, grown.values_at(new))
    # What an entity is like changes little along a chain, so neighbouring draws share the answer.
    anchors = fit.thinned(
        int(np.clip(_CELLS_FOR_ALL_ANCHORS // (1 + len(new)), _LEAST_ANCHORS, _MOST_ANCHORS))
    ).draws
    blends = [fit.model.blend_newcomers(new_cells, draw, rng) for draw in anchors]
    draws = [
        fit.model.grow(fit.data, draw, blends[number * len(blends) // len(fit.draws)])
        for number, draw in enumerate(fit.draws)
    ]
    return SampledFit(fit.model, grown, draws)
