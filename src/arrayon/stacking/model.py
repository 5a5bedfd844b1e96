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
from arrayon.models.fit import Fit, SampledFit
from arrayon.models.sampled import SampledModel
from arrayon.stacking import learning
from arrayon.stacking.fit import Learned, StackFit
from arrayon.stacking.members import Member, given_members, suited_members
from arrayon.threads import one_blas_thread

_INNER_EFFORT = 0.5
"""The inner fits run, between them, this share of a member's chains; but each at least one."""
_SAMPLING_SHARE = 0.85
"""Of a time budget. Learning from the inner fits takes the rest."""


@dataclass(frozen=True)
class Stack(Model):
    """Fit several models and combine them, for binary data also with the evidence of neighbouring cells.

    Args:
        models: Models or their names. By default, those that suit the data's shape, kind and size.
    """

    models: Sequence[Model | str] | None = None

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
        self._members(data)

    def plan(self, data: RelationalArray, effort: Effort) -> Plan:
        data = data.under_own(self.family)
        members, splits = (
            self._members(data.for_sampling),
            learning.inner_splits(data.for_sampling, effort.seed),
        )
        rounds = [(data, 1.0), *((split.train, _INNER_EFFORT / len(splits)) for split in splits)]
        each = effort._replace(most_bytes=effort.most_bytes // len(members))
        tasks = [
            model.task(train, each._replace(key=(*effort.key, fold, place)), chains, share)
            for fold, (train, share) in enumerate(rounds)
            for place, (model, chains) in enumerate(members)
        ]

        def finish(draws: Sequence[list[Draw]]) -> Fit:
            # A task has no draws if time ran out before its turn, or the user broke off.
            whole, *inner = (
                [
                    SampledFit(member.model, train, draws[fold * len(members) + place])
                    for place, member in enumerate(members)
                    if draws[place]
                ]
                for fold, (train, _) in enumerate(rounds)
            )
            trials = [
                trial for trial in zip(splits, inner, strict=True) if all(own.draws for own in trial[1])
            ]
            with one_blas_thread():
                return learning.stack(self, whole, trials)

        return Plan(tasks, finish, len(members), _SAMPLING_SHARE)

    def restore(self, data: RelationalArray, draws: Sequence[Draw], members: Sequence[Any]) -> Fit:
        return StackFit(self, data, members, Learned(**draws[0]))

    def prior_fit(self, data: RelationalArray, rng: Rng) -> Fit:
        raise ArrayonError("A stack has no prior of its own to draw from. Name one of its members.")

    def _members(self, data: RelationalArray) -> list[Member]:
        if self.models is None:
            return suited_members(data)
        models = [model for model in map(resolve, self.models) if isinstance(model, SampledModel)]
        if len(models) < len(self.models):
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
