"""Which models `auto` fits. The choice depends on the data alone, never on the clock or the machine."""

from typing import NamedTuple

from arrayon.data.relational import RelationalArray
from arrayon.data.splits import is_large_and_sparse
from arrayon.errors import UnsupportedError
from arrayon.models import catalogue
from arrayon.models.blocks.boxes.model import MANY_CELLS
from arrayon.models.sampled import SampledModel

_MOST_LATENT_CELLS = 4_000_000
_MOST_GRAPH_CELLS = 400_000
_MOST_POISSON_CELLS = 1_000_000
_LEAST_POISSON_CELLS_EACH = 3
"""With fewer listed cells for each entity, overlapping communities cost much and add next to nothing."""


class Member(NamedTuple):
    model: SampledModel
    chains: float = 1.0
    """The share of its default number of chains that it runs."""


def given_members(models: list[SampledModel], data: RelationalArray) -> list[Member]:
    for model in models:
        if (reason := catalogue.objection(model, data)) is not None:
            raise UnsupportedError(f"Its member {catalogue.name_of(model)} cannot take it. {reason}")
    return list(map(Member, models))


def suited_members(data: RelationalArray) -> list[Member]:
    wanted = [Member(catalogue.MODELS[name], effort) for name, effort in _wish_list(data).items()]
    members = [member for member in wanted if catalogue.objection(member.model, data) is None]
    if not members:
        raise UnsupportedError(catalogue.objection(wanted[-1].model, data))
    return members


def _wish_list(data: RelationalArray) -> dict[str, float]:
    """The first is the one that a timed fit runs even if there is time for no other."""
    if data.ndim > 3 or is_large_and_sparse(data):
        if data.family.poisson_link is None:
            return {"cubic": 1, "irm": 1}
        overlaps = _LEAST_POISSON_CELLS_EACH * max(data.shape) <= len(data.cells) <= _MOST_POISSON_CELLS
        wishes = {"irm-degrees": 1.0} | ({"poisson": 1} if overlaps else {})
        return wishes | ({"irm": 1} if not data.family.is_link or data.volume <= _MOST_LATENT_CELLS else {})
    if data.volume > _MOST_LATENT_CELLS:
        return {"cubic": 1, "irm": 1}
    if data.ndim == 3 or data.shared is None:
        # On many cells, one chain of pmf is nearly as good as several; the box model gains from each.
        return {"cubic": 1, "pmf": 0.5} if data.n_observed > MANY_CELLS else {"cubic": 0.5, "pmf": 1}
    if data.volume > _MOST_GRAPH_CELLS:
        return {"irm-degrees": 1, "poisson": 1, "cubic": 0.5}
    return {"rfm": 1, "distance": 1, "irm-degrees": 1, "cubic": 0.5}
