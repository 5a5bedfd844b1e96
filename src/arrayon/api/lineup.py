"""Which models `auto` fits. The choice depends on the data alone, never on the clock or the machine."""

from typing import NamedTuple

from arrayon.api import catalogue
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.evaluation.splits import is_large_and_sparse
from arrayon.models.boxes.model import MANY_CELLS
from arrayon.models.contract import Model
from arrayon.models.stack import Stack

_MOST_LATENT_CELLS = 4_000_000
_MOST_GRAPH_CELLS = 400_000
_MOST_POISSON_CELLS = 1_000_000
_LEAST_POISSON_CELLS_EACH = 3
"""With fewer listed cells for each entity, overlapping communities cost much and add next to nothing."""


class Member(NamedTuple):
    model: Model
    effort: float = 1.0
    """The share of its default number of chains that it runs."""


def lineup(stack: Stack, data: RelationalArray) -> list[Member]:
    if stack.models is not None:
        return [Member(_given(model, data)) for model in stack.models]
    wanted = [Member(catalogue.MODELS[name], effort) for name, effort in _wish_list(data).items()]
    members = [member for member in wanted if catalogue.objection(member.model, data) is None]
    if not members:
        raise UnsupportedError(f"No model can take this data. {catalogue.objection(wanted[-1].model, data)}")
    return members


def _wish_list(data: RelationalArray) -> dict[str, float]:
    """The first is the one that a timed fit runs even if there is time for no other."""
    if data.ndim > 3 or is_large_and_sparse(data):
        if data.kind not in ("binary", "count"):
            return {"cubic": 1, "irm": 1}
        overlaps = _LEAST_POISSON_CELLS_EACH * max(data.shape) <= len(data.cells) <= _MOST_POISSON_CELLS
        wishes = {"irm-degrees": 1.0} | ({"poisson": 1} if overlaps else {})
        return wishes | ({"irm": 1} if data.kind == "count" or data.volume <= _MOST_LATENT_CELLS else {})
    if data.volume > _MOST_LATENT_CELLS:
        return {"cubic": 1, "irm": 1}
    if data.ndim == 3 or data.shared is None:
        # On many cells, one chain of pmf is nearly as good as several; the box model gains from each.
        return {"cubic": 1, "pmf": 0.5} if data.n_observed > MANY_CELLS else {"cubic": 0.5, "pmf": 1}
    if data.volume > _MOST_GRAPH_CELLS:
        return {"irm-degrees": 1, "poisson": 1, "cubic": 0.5}
    return {"rfm": 1, "distance": 1, "irm-degrees": 1, "cubic": 0.5}


def _given(model: Model | str, data: RelationalArray) -> Model:
    resolved = catalogue.resolve(model)
    if isinstance(resolved, Stack):
        raise ArrayonError("A stack cannot be a member of another stack.")
    catalogue.check_suited(resolved, data)
    return resolved
