"""How a stack spends its work: pilots of all entrants, trials of the promising, and finals on all the data.

A chain goes on from one stage to the next, so it warms up only once. It only ever gains cells.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.models import catalogue
from arrayon.models.blocks.model import BlockModel
from arrayon.models.budget import Schedule
from arrayon.models.contract import MAX_DRAW_BYTES, Draw, Effort, Model, Plan, Run, Task
from arrayon.models.fit import Fit, SampledFit
from arrayon.models.sampled import SampledModel
from arrayon.stacking import learning, softmax, trials
from arrayon.stacking.fit import StackFit
from arrayon.stacking.learned import Learned
from arrayon.stacking.members import pilot_work
from arrayon.stacking.screen import Screen
from arrayon.stacking.trials import Trials, Verdict

_PILOTS, _TRIALS, _FINALS = range(3)
_STAGE_SHARES = (0.25, 0.35, 0.4)
"""Of the work."""
_TIME_SHARES = (0.2, 0.35, 0.6)
"""Of the time that is left in a timed fit. Learning from the trials takes the rest."""
_ENOUGH_MINORITY, _MOST_FOLDS = 600, 4
"""Held-out cells of the rarer sort, which are enough for thirty coefficients."""
_TRIAL_PILOTS = 2.5
"""A trial is at least this many times as long as a pilot."""
_MOST_TRIED = 3
_LEAST_SHARE = 0.05
"""A member with less gives way to the others."""
_DRAWS = (8, 48, 96)
"""In each stage: of one pilot, of one trial, and of all finals."""
_LEAST_DRAWS, _DRAW_BYTES = 8, 30_000_000
_ADVISER_WORK_A_CELL = 2.5e4
"""What the softmax factorisation may take, for each listed cell in each epoch."""
_FINAL_EPOCHS = 6
_WORK_A_SPARE_CELL = 1e5
"""Of the members, for each cell from which evidence learns alone. That takes it about a third as long."""
_LEAST_SPARE_CELLS, _MOST_SPARE_CELLS = 5000, 100_000


@dataclass
class _Entrant:
    model: SampledModel
    share: float = 1.0
    states: list[Any] = field(default_factory=list)
    fits: list[SampledFit] = field(default_factory=list)
    """Of the latest stage, one for each tenth."""
    verdicts: list[Verdict] = field(default_factory=list)


class Race:
    def __init__(
        self,
        stack: Model,
        data: RelationalArray,
        effort: Effort,
        models: Sequence[SampledModel],
        work: float,
        is_open: bool,
    ) -> None:
        """Unless the race `is_open`, all models stay in it and no other joins."""
        self.stack, self.data, self.sampled, self.effort = stack, data, data.for_sampling, effort
        self.entrants, self.is_open, self.work = list(map(_Entrant, models)), is_open, work
        self.advisers = list(map(_Entrant, _advisers(self.sampled, effort) * is_open))
        self.tenths, self.splits = trials.tenths(self.sampled, effort.seed), list[Split]()
        counts = effort.counts
        self.longest = (
            counts["warmup"] + counts["draws"] if {"warmup", "draws"} <= counts.keys() else math.inf
        )

    def start(self) -> Plan:
        if not trials.minority(self.sampled):
            self.entrants, self.advisers = self.entrants[: _MOST_TRIED if self.is_open else None], []
            return self._finals()
        self.splits, work = [next(self.tenths)], _STAGE_SHARES[_PILOTS] * self.work / len(self.entrants)
        tasks = []
        for place, entrant in enumerate(self.entrants):
            budget, each = self._costs(entrant)
            length = min(max(budget.pilot, min(int(work / each), budget.long // 3)), self.longest)
            schedule = Schedule.of(1, int(length), _DRAWS[_PILOTS], 0.5)
            tasks.append(self._task(entrant, self.splits[0].train, schedule, (_PILOTS, 0, place)))
        return Plan(tasks, self._after_pilots, self._salvage, _TIME_SHARES[_PILOTS])

    def _after_pilots(self, runs: Sequence[Run]) -> Plan:
        self._judge(runs)
        if self.is_open:
            losses = -Trials(self.splits, [own.verdicts for own in self.entrants]).log_densities @ np.asarray(
                self.splits[0].weights
            )
            # A short pilot is unfair to a slow starter, so a low loss counts as well as a share.
            ranks = np.argsort(np.argsort(losses)) + np.argsort(
                np.argsort([-own.share for own in self.entrants])
            )
            self._keep(np.argsort(ranks, kind="stable")[:_MOST_TRIED].tolist())
        works = self._divide(_TRIALS, 0.5 / len(self.entrants))
        least = _TRIAL_PILOTS * sum(pilot_work(own.model, self.sampled) for own in self.entrants)
        wanted = math.ceil(_ENOUGH_MINORITY * trials.TENTHS / trials.minority(self.sampled))
        affordable = sum(works) / least + 0.5 if self.longest == math.inf else _MOST_FOLDS
        self.splits += islice(self.tenths, max(0, int(min(wanted, _MOST_FOLDS, affordable)) - 1))
        tasks = []
        for fold, split in enumerate(self.splits):
            for place, (entrant, work) in enumerate(zip(self.entrants, works, strict=True)):
                budget, each = self._costs(entrant)
                # The first tenth's chains go on from the pilots, and the others must catch up.
                total = work * (2 - (fold == 0)) / (2 * len(self.splits) - 1) / each
                chains = 1 if self.effort.counts else max(1, round(total / budget.short))
                length = min(max(budget.pilot // 2, total / chains), 2 * budget.long, self.longest)
                schedule = Schedule.of(chains, int(length), self._draws(entrant, _DRAWS[_TRIALS]), 0.4)
                tasks.append(
                    self._task(
                        entrant, split.train, schedule, (_TRIALS, fold, place), entrant.states * (fold == 0)
                    )
                )
            for place, adviser in enumerate(self.advisers, len(self.entrants)):
                schedule = Schedule(1, int(min(softmax.EPOCHS, self.longest)) - 1, 1)
                tasks.append(self._task(adviser, split.train, schedule, (_TRIALS, fold, place)))
        return Plan(tasks, self._after_trials, self._salvage_earlier, _TIME_SHARES[_TRIALS])

    def _after_trials(self, runs: Sequence[Run]) -> Plan:
        self._judge(runs)
        if self.is_open:
            self._keep([place for place, own in enumerate(self.entrants) if own.share >= _LEAST_SHARE])
        return self._finals()

    def _finals(self) -> Plan:
        tasks, total_share = [], sum(own.share for own in self.entrants)
        for place, (entrant, work) in enumerate(zip(self.entrants, self._divide(_FINALS, 0.05), strict=True)):
            budget, each = self._costs(entrant)
            chains = self.effort.counts.get("chains", max(2, len(entrant.states)))
            length = min(
                max(budget.pilot // 3 if entrant.states else budget.pilot, work / each / chains),
                2 * budget.long,
            )
            draws = self._draws(entrant, _DRAWS[_FINALS] * entrant.share / total_share)
            schedule = Schedule.of(chains, max(2, int(length)), draws, 0.2 if entrant.states else 0.4)
            schedule = schedule._replace(warmed=0.6 * bool(entrant.states), **self.effort.counts)
            schedule = schedule.thinned(
                entrant.model.draw_bytes(self.sampled), MAX_DRAW_BYTES // len(self.entrants)
            )
            tasks.append(
                self._task(
                    entrant,
                    self.sampled,
                    schedule,
                    (_FINALS, 0, place),
                    list(islice(cycle(entrant.states), chains)),
                )
            )
        for place, adviser in enumerate(self.advisers, len(tasks)):
            schedule = Schedule(1, int(min(_FINAL_EPOCHS, self.longest)) - 1, 1)
            tasks.append(self._task(adviser, self.sampled, schedule, (_FINALS, 0, place), adviser.states[:1]))
        return Plan(tasks, self._finish, self._salvage_finals, _TIME_SHARES[_FINALS] if self.splits else 1.0)

    def _finish(self, runs: Sequence[Run]) -> Fit:
        if not self.splits:
            return self._salvage(runs) or self._pooled([])
        # If time ran out before a member's final, its trials stand in.
        drawn = {
            id(own): run.draws or own.fits[0].draws for own, run in zip(self._everyone, runs, strict=True)
        }
        entrants = sorted(self.entrants, key=lambda own: -own.share)
        cells = int(np.clip(self.work / _WORK_A_SPARE_CELL, _LEAST_SPARE_CELLS, _MOST_SPARE_CELLS))
        judged, advice = (
            Trials(self.splits, [own.verdicts for own in entrants]),
            [own.fits for own in self.advisers],
        )
        learned = learning.learn(self.stack, judged, advice, self.tenths, self.sampled, cells)
        members = [SampledFit(own.model, self.data, drawn[id(own)]) for own in chain(entrants, self.advisers)]
        return StackFit(self.stack, self.data, members, learned)

    def _judge(self, runs: Sequence[Run]) -> None:
        """Take in a stage's runs, tenth after tenth. In a timed fit some may be empty."""
        everyone = self._everyone[: len(runs) // len(self.splits)]
        by_entrant = [runs[place :: len(everyone)] for place in range(len(everyone))]
        folds = next(
            (fold for fold in range(1, len(self.splits)) if not all(own[fold].draws for own in by_entrant)),
            len(self.splits),
        )
        self.splits = self.splits[:folds]
        for entrant, own in zip(everyone, by_entrant, strict=True):
            if own[0].draws:
                entrant.states = [state for run in own for state in run.states]
                entrant.fits = [
                    SampledFit(entrant.model, split.train, run.draws)
                    for split, run in zip(self.splits, own, strict=False)
                ]
        if len(everyone) > len(self.entrants):
            self.advisers = [own for own in self.advisers if len(own.fits) == folds]
        self.entrants = [own for own in self.entrants if len(own.fits) == folds]
        for entrant in self.entrants:
            entrant.verdicts = list(map(Verdict.of, entrant.fits, self.splits, strict=True))
        self._share_out()

    def _keep(self, places: list[int]) -> None:
        """These, and one with blocks for the pictures. A vast array needs the first for its screen."""
        with_blocks = [own for own in self.entrants if isinstance(own.model, BlockModel)]
        needed = (
            with_blocks[:1]
            if Screen.suits(self.sampled)
            else sorted(with_blocks, key=lambda own: -own.share)[:1]
        )
        self.entrants = [
            own
            for place, own in enumerate(self.entrants)
            if place in places or any(own is each for each in needed)
        ]
        self._share_out()

    def _share_out(self) -> None:
        shares = Trials(self.splits, [own.verdicts for own in self.entrants]).shares()
        for entrant, share in zip(self.entrants, shares.tolist(), strict=True):
            entrant.share = share

    def _divide(self, stage: int, floor: float) -> list[float]:
        """A stage's work, in proportion to each share plus a floor."""
        claims = np.array([own.share for own in self.entrants]) + floor
        return (self.work * (_STAGE_SHARES[stage] if self.splits else 1) * claims / claims.sum()).tolist()

    def _costs(self, entrant: _Entrant) -> tuple[Any, float]:
        return entrant.model.budget_for(self.sampled), entrant.model.iteration_work(self.sampled)

    def _draws(self, entrant: _Entrant, wanted: float) -> int:
        return int(max(_LEAST_DRAWS, min(wanted, _DRAW_BYTES / entrant.model.draw_bytes(self.sampled))))

    def _task(
        self,
        entrant: _Entrant,
        data: RelationalArray,
        schedule: Schedule,
        key: tuple[int, ...],
        starts: Sequence[Any] = (),
    ) -> Task:
        work = (
            schedule.chains
            * (schedule.warmup + schedule.draws * schedule.thin)
            * entrant.model.iteration_work(self.sampled)
        )
        return Task(
            entrant.model,
            data.for_sampling,
            schedule,
            (*self.effort.key, *key),
            work,
            starts,
            key[0] != _FINALS,
        )

    @property
    def _everyone(self) -> list[_Entrant]:
        return self.entrants + self.advisers

    def _salvage(self, runs: Sequence[Run]) -> Fit | None:
        return self._pooled([(own.model, run.draws) for own, run in zip(self.entrants, runs, strict=False)])

    def _salvage_earlier(self, runs: Sequence[Run]) -> Fit | None:
        return self._pooled([(own.model, own.fits[0].draws) for own in self.entrants if own.fits])

    def _salvage_finals(self, runs: Sequence[Run]) -> Fit | None:
        return self._salvage(runs) or self._salvage_earlier(runs)

    def _pooled(self, drawn: list[tuple[SampledModel, Sequence[Draw]]]) -> Any:
        """In equal shares."""
        members = [SampledFit(model, self.data, draws) for model, draws in drawn if draws]
        if not (count := len(members)):
            return None
        return StackFit(
            self.stack, self.data, members, Learned(np.full(count, 1 / count), np.full(count + 1, np.nan))
        )


def _advisers(data: RelationalArray, effort: Effort) -> list[SampledModel]:
    model = softmax.SoftmaxFactorization()
    if catalogue.objection(model, data) is not None:
        return []
    most = (
        _ADVISER_WORK_A_CELL * len(data.cells) if effort.work is None else effort.work / (3 * softmax.EPOCHS)
    )
    return [model] * (model.iteration_work(data) <= most)
