"""A fit that also knows new entities, from their cells and with all else held as it was."""

from typing import Any

import numpy as np

from arrayon.arrays import Cells, Rng
from arrayon.data.relational import RelationalArray, Unlisted
from arrayon.errors import ArrayonError
from arrayon.models.fit import Fit, SampledFit
from arrayon.models.newcomers import NewCells
from arrayon.reading.arrivals import add_entities, cells_of_new_entities
from arrayon.reading.options import Options
from arrayon.reading.side import SideOptions, with_entities_described
from arrayon.threads import one_blas_thread

_LEAST_ANCHORS, _MOST_ANCHORS = 6, 48
_CELLS_FOR_ALL_ANCHORS = 40_000


def extend(fit: Fit, cells: Any, values: Any, unlisted: Unlisted | None, side: SideOptions) -> Fit:
    if cells is None and all(own is None for own in vars(side).values()):
        raise ArrayonError("Give the new entities' cells, attributes, similarities or distances.")
    grown = fit.data if cells is None else add_entities(fit.data, cells, values, unlisted)
    grown = with_entities_described(grown, None, side, Options(), as_known=False).under(fit.family)
    if grown.shape == fit.data.shape:
        return fit.with_side(grown.side)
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
