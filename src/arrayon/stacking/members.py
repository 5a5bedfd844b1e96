"""Which models enter `auto`'s race, and how much work it may spend. Neither depends on the clock."""

import math

from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError
from arrayon.models import catalogue
from arrayon.models.sampled import SampledModel

_ENTRANTS = ("irm-degrees", "pmf", "cubic", "rfm", "distance", "irm", "poisson")
"""The likeliest to earn a share first."""
_FOR_GRAPHS = ("rfm", "distance")
"""They cost as much as `pmf` on any other array, and add nothing to it."""
_WORK_A_CELL, _WORK_OF_ANY_ARRAY = 2.5e6, 3.5e9
_WORK_OF_A_MIDDLING_ARRAY, _MIDDLING_CELLS = 5.5e9, 50_000
"""Longer chains pay most there: a smaller array soon has its answer, and in a larger one evidence leads."""
_WORK_OF_ONE_ITEM, _GROWTH = 2e6, 0.75
"""Larger data needs fewer iterations, so work grows as this power of the listed cells and entities."""
_PILOTS_SHARE, _PILOT_SHARE = 0.4, 0.2
"""Of the work: the most for all pilots, and for any one."""
_LEAST_WORK = 6e8
_MORE_FOR_VALUES, _EXTRA_FOR_VALUES = 1.2, 5e9
"""Evidence makes up for short chains only where cells are links."""


def default_work(data: RelationalArray) -> float:
    items = len(data.cells) + sum(data.shape)
    middling = 1 / math.cosh(math.log(max(data.n_observed, 1) / _MIDDLING_CELLS))
    small = min(_WORK_A_CELL * data.n_observed, _WORK_OF_ANY_ARRAY + middling * _WORK_OF_A_MIDDLING_ARRAY)
    work = max(small + _WORK_OF_ONE_ITEM * items**_GROWTH, _LEAST_WORK)
    if data.family.is_link:
        return work
    return _MORE_FOR_VALUES * work + min(_EXTRA_FOR_VALUES, 4 * small)


def pilot_work(model: SampledModel, data: RelationalArray) -> float:
    return model.budget_for(data).pilot * model.iteration_work(data)


def given_members(models: list[SampledModel], data: RelationalArray) -> list[SampledModel]:
    for model in models:
        if (reason := catalogue.objection(model, data)) is not None:
            raise UnsupportedError(f"Its member {catalogue.name_of(model)} cannot take it. {reason}")
    return models


def entrants(data: RelationalArray, work: float) -> list[SampledModel]:
    """Those that can take the data, and whose pilots the work can pay for. The first has blocks."""
    is_graph = data.ndim == 2 and data.shared is not None
    models = [catalogue.MODELS[name] for name in _ENTRANTS if is_graph or name not in _FOR_GRAPHS]
    first = catalogue.MODELS["irm-degrees" if data.family.poisson_link else "irm"]
    chosen, left = [first], _PILOTS_SHARE * work - pilot_work(first, data)
    for model in models:
        suits = model != first and catalogue.objection(model, data) is None
        if suits and (cost := pilot_work(model, data)) <= min(left, _PILOT_SHARE * work):
            chosen.append(model)
            left -= cost
    return chosen
