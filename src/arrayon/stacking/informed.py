"""A stack on data with side information, which has more members: for effects, new entities and forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.families.laws import Law
from arrayon.models import catalogue
from arrayon.models.contract import Effort, Plan, Run, Task
from arrayon.models.fit import Fit, Route, SampledFit, gathered, routed_laws
from arrayon.stacking.fit import StackFit
from arrayon.stacking.specialists.forecaster import Forecaster
from arrayon.stacking.specialists.neighbours import without_cells
from arrayon.stacking.specialists.newcomer import Newcomer
from arrayon.stacking.specialists.specialist import SCHEDULE, Specialist

_RACE_SHARE = 0.7
"""Of the time of a timed fit."""
_KEY = 9
"""Sets these seeds apart from those of the race's stages."""


@dataclass(frozen=True, eq=False)
class InformedFit(StackFit):
    def mean(self, cells: Cells) -> Floats:
        return gathered((rows, own.mean(some)) for rows, own, some in self._routes(cells))

    def laws(self, cells: Cells) -> Iterator[tuple[Any, Law]]:
        return routed_laws(self._routes(cells))

    def forecaster(self, covariates_known: bool) -> Fit:
        own = {member.model: member for member in self.members if isinstance(member.model, Forecaster)}
        return own.get(Forecaster(covariates_known)) or own.get(Forecaster()) or self

    def _routes(self, cells: Cells) -> Iterator[Route]:
        left, routes = np.ones(len(cells), bool), []
        for member, axes, are_new in self._newcomers:
            if (new := left & are_new[cells[:, axes]].any(axis=1)).any():
                routes.append((np.flatnonzero(new), member, cells[new]))
                left &= ~new
        yield from [(np.flatnonzero(left), self._plain, cells[left]), *routes]

    @cached_property
    def _plain(self) -> StackFit:
        plain = StackFit(self.model, self.data, self.members, self.learned)
        if self.learned.shifters:
            vars(plain)["_evidence"] = self._evidence
        return plain

    @cached_property
    def _newcomers(self) -> list[tuple[SampledFit, tuple[int, ...], Any]]:
        data, found = self.data, []
        for member in self.members:
            if isinstance(model := member.model, Newcomer):
                found.append(
                    (
                        member,
                        data.tied if model.axis in data.tied else (model.axis,),
                        without_cells(data, model.axis),
                    )
                )
        return found


def informed(race: Plan, data: RelationalArray, effort: Effort) -> Plan:
    """After the race, the specialists; and then the model for effects, which takes as long as those need."""
    sampled = data.for_sampling
    models: list[Specialist] = [*map(Newcomer, range(data.ndim)), Forecaster(), Forecaster(True)]
    tasks = [
        Task(model, sampled, SCHEDULE, (*effort.key, _KEY, place))
        for place, model in enumerate(models)
        if catalogue.objection(model, sampled) is None
    ]

    def with_specialists(stack: StackFit) -> Fit | Plan:
        def finish(runs: Sequence[Run]) -> Fit | Plan:
            more = [
                SampledFit(task.model, data, run.draws)
                for task, run in zip(tasks, runs, strict=True)
                if run.draws
            ]
            return with_effects(InformedFit(stack.model, data, [*stack.members, *more], stack.learned))

        return Plan(tasks, finish, lambda _: stack, 0.4) if tasks else finish([])

    def with_effects(fit: InformedFit) -> Fit | Plan:
        model = catalogue.MODELS["ame"]
        if (
            not (data.side.covariates or data.side.attributes)
            or catalogue.objection(model, sampled) is not None
        ):
            return fit
        plan = model.plan(data, effort._replace(key=(*effort.key, _KEY, len(models))))
        return _then(
            plan, lambda own: replace(fit, members=[*fit.members, replace(own, data=data)]), 1.0, fit
        )

    return _then(race, with_specialists, _RACE_SHARE)


def _then(plan: Plan, next_step: Any, share: float, fallback: Fit | None = None) -> Plan:
    """The same plan in a share of the time, whose fit goes on to another step."""

    def finish(runs: Sequence[Run]) -> Fit | Plan:
        if fallback is not None and not runs[0].draws:
            return fallback
        done = plan.finish(runs)
        return _then(done, next_step, share, fallback) if isinstance(done, Plan) else next_step(done)

    return Plan(
        plan.tasks, finish, plan.salvage if fallback is None else lambda _: fallback, plan.share * share
    )
