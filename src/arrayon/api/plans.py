"""A fit as independent tasks, and the step that makes one result of their draws."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from arrayon.answers.predictions import Fit
from arrayon.api import catalogue
from arrayon.api.lineup import Member, lineup
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.evaluation import stacking
from arrayon.models.contract import Draw, Model
from arrayon.models.stack import Stack
from arrayon.sampling.batch import Task
from arrayon.sampling.pace import thinned
from arrayon.threads import one_blas_thread

MAX_DRAW_BYTES = 500_000_000
_INNER_EFFORT = 0.5
"""The inner fits of a stack run, between them, this share of a member's chains; but each at least one."""
_STACK_SAMPLING_SHARE = 0.85


class Plan(NamedTuple):
    tasks: list[Task]
    finish: Callable[[Sequence[list[Draw]]], Fit]
    essential: int = 1
    """How many of the first tasks are worth using after Ctrl-C. The rest would take time to learn from."""
    sampling_share: float = 1.0
    """How much of a time budget may go to the tasks, with the rest left for `finish`."""


def check(model: Model | Stack, data: RelationalArray) -> None:
    """Refuse at once what cannot be fitted."""
    if data.n_observed == 0:
        raise ArrayonError("No cell of the array is observed, so there is nothing to fit.")
    if isinstance(model, Stack):
        lineup(model, data)
    else:
        catalogue.check_suited(model, data)


def plan(
    model: Model | Stack, data: RelationalArray, given: dict[str, int], seed: int, key: tuple[int, ...] = ()
) -> Plan:
    """`given` overrides parts of the default schedules. `key` sets the seeds apart from other plans'."""
    check(model, data)
    if isinstance(model, Stack):
        return _plan_stack(model, data, given, seed, key)
    return Plan(
        [_task(Member(model), data, given, key, MAX_DRAW_BYTES)], lambda draws: Fit(model, data, draws[0])
    )


def _plan_stack(
    model: Stack, data: RelationalArray, given: dict[str, int], seed: int, key: tuple[int, ...]
) -> Plan:
    members, splits = lineup(model, data), stacking.inner_splits(data, seed)
    budget = MAX_DRAW_BYTES // len(members)
    tasks = [_task(member, data, given, (*key, 0, place), budget) for place, member in enumerate(members)]
    for fold, split in enumerate(splits, 1):
        for place, member in enumerate(members):
            share = _INNER_EFFORT / len(splits)
            tasks.append(_task(member, split.train, given, (*key, fold, place), int(budget * share), share))

    def finish(draws: Sequence[list[Draw]]) -> Fit:
        # A task has no draws if time ran out before its turn, or the user broke off.
        fits = [Fit(task.model, task.data, sampled) for task, sampled in zip(tasks, draws, strict=True)]
        fitted = [place for place in range(len(members)) if fits[place].draws]
        rounds = [[fits[first + place] for place in fitted] for first in range(0, len(fits), len(members))]
        trials = [
            (split, inner)
            for split, inner in zip(splits, rounds[1:], strict=True)
            if all(f.draws for f in inner)
        ]
        with one_blas_thread():
            return stacking.stack(
                model, [catalogue.name_of(fit.model) for fit in rounds[0]], rounds[0], trials
            )

    return Plan(tasks, finish, len(members), _STACK_SAMPLING_SHARE)


def _task(
    member: Member,
    data: RelationalArray,
    given: dict[str, int],
    key: tuple[int, ...],
    budget: int,
    share: float = 1.0,
) -> Task:
    schedule = member.model.schedule(data)
    schedule = schedule._replace(**{"chains": math.ceil(schedule.chains * member.effort), **given})
    schedule = schedule._replace(chains=math.ceil(schedule.chains * share))
    return Task(member.model, data, thinned(schedule, member.model.draw_bytes(data), budget), key, share)
