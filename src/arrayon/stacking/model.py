"""The stack as a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from arrayon.arrays import Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_choice
from arrayon.families.table import FAMILIES
from arrayon.models import catalogue
from arrayon.models.contract import Draw, Effort, Model, Plan
from arrayon.models.fit import Fit
from arrayon.models.sampled import SampledModel
from arrayon.stacking.fit import StackFit
from arrayon.stacking.informed import InformedFit, informed
from arrayon.stacking.learned import Learned
from arrayon.stacking.members import default_work, entrants, given_members
from arrayon.stacking.race import Race

_SAMPLING_SHARE = 0.7
"""Of the work that a time budget allows. Learning from the trials takes the rest."""


@dataclass(frozen=True)
class Stack(Model):
    """Fit several models and combine them, and correct them by the evidence of neighbouring cells.

    Args:
        models: Models or their names. By default, those that do best in a race.
    """

    models: Sequence[Model | str] | None = None

    uses = ("covariates", "attributes", "similarities", "exposure", "time")

    def __post_init__(self) -> None:
        if self.models is None:
            return
        if isinstance(self.models, str) or not isinstance(self.models, Sequence) or not self.models:
            raise ArrayonError(f"A stack needs a list of at least one model, not {self.models!r}.")
        object.__setattr__(self, "models", tuple(self.models))

    @property
    def name(self) -> str:
        return "auto" if self == Stack() else super().name

    def check(self, data: RelationalArray) -> None:
        if self.models is not None:
            self._members(data)

    def plan(self, data: RelationalArray, effort: Effort) -> Plan:
        data = data.under_own(self.family)
        sampled, is_open = data.for_sampling, self.models is None
        work = default_work(sampled) if effort.work is None else _SAMPLING_SHARE * effort.work
        members = entrants(sampled, work) if is_open else self._members(sampled)
        race = Race(self, data, effort, members, work, is_open).start()
        return informed(race, data, effort) if data.side else race

    def restore(self, data: RelationalArray, draws: Sequence[Draw], members: Sequence[Any]) -> Fit:
        return (InformedFit if data.side else StackFit)(self, data, members, Learned.of_draws(draws))

    def prior_fit(self, data: RelationalArray, rng: Rng) -> Fit:
        raise ArrayonError("A stack has no prior of its own to draw from. Name one of its members.")

    def _members(self, data: RelationalArray) -> list[SampledModel]:
        models = [model for model in map(resolve, self.models or ()) if isinstance(model, SampledModel)]
        if len(models) < len(self.models or ()):
            raise ArrayonError("A stack cannot be a member of another stack.")
        if any(model.family not in (None, self.family) for model in models):
            raise ArrayonError("The members of a stack share its family, so give that to the stack.")
        return given_members(models, data)


NAMED: dict[str, Model] = {"auto": Stack(), **catalogue.MODELS}


def resolve(model: Model | str, family: str | None = None) -> Model:
    if not isinstance(model, Model):
        check_choice("model", model.lower() if isinstance(model, str) else model, NAMED)
        model = NAMED[model.lower()]
    model = model if family is None else replace(model, family=family)
    if model.family is not None:
        check_choice("family", model.family, FAMILIES)
    return model
