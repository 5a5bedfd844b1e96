"""A model with a prior and a sampler of its own. The chain loop, the answers and the file need no more."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.families.laws import Law
from arrayon.families.wild import Contaminated
from arrayon.models.budget import Budget, Schedule
from arrayon.models.contract import MAX_DRAW_BYTES, Draw, Effort, Model, Plan, Run, Structure, Task
from arrayon.models.fit import SampledFit, batches
from arrayon.models.newcomers import Blends, NewCells, find_donors


class Sampler[State](ABC):
    """A model bound to its training data. Chains on many threads share it, so it never changes."""

    @abstractmethod
    def start(self, rng: Rng) -> State: ...

    def adopt(self, state: State) -> State:
        """A state from a chain on some of this data, without what it knew of single cells."""
        return state

    @abstractmethod
    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        """Run one short iteration. `warmed` is the share of warm-up that is done; at 1, tuning is frozen."""

    @abstractmethod
    def record(self, state: State) -> Draw:
        """What predictions need of the state, as copies."""


class SampledModel(Model):
    def plan(self, data: RelationalArray, effort: Effort) -> Plan:
        data = data.under_own(self.family)
        schedule = self.schedule(sampled := data.for_sampling)._replace(**effort.counts)
        task = Task(self, sampled, schedule.thinned(self.draw_bytes(sampled), MAX_DRAW_BYTES), effort.key)

        def finish(runs: Sequence[Run]) -> SampledFit:
            return SampledFit(self, data, runs[0].draws)

        return Plan([task], finish, lambda runs: finish(runs) if runs[0].draws else None)

    def restore(self, data: RelationalArray, draws: Sequence[Draw], members: Sequence[Any]) -> SampledFit:
        return SampledFit(self, data, draws)

    def prior_fit(self, data: RelationalArray, rng: Rng) -> SampledFit:
        return SampledFit(self, data, [self.prior_draw(data, rng)])

    def schedule(self, data: RelationalArray) -> Schedule:
        """The default amount of sampling. It never depends on the clock or the machine."""
        return self.budget_for(data).schedule(self.iteration_work(data))

    @abstractmethod
    def budget_for(self, data: RelationalArray) -> Budget: ...

    @abstractmethod
    def iteration_work(self, data: RelationalArray) -> float: ...

    @abstractmethod
    def draw_bytes(self, data: RelationalArray) -> int:
        """About how large a draw is, so that draws can be thinned to fit in memory."""

    @abstractmethod
    def bind(self, data: RelationalArray) -> Sampler[Any]: ...

    @abstractmethod
    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw: ...

    @abstractmethod
    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        """The distribution of the cells, which are canonical, under each draw."""

    @abstractmethod
    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure: ...

    @abstractmethod
    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        """The same draw for an array that has new entities at the ends of its axes."""

    def blend_newcomers(self, new_cells: NewCells, draw: Draw, rng: Rng) -> Blends:
        """Draw what new entities are like, given their cells. By default each copies a known one."""
        known = new_cells.known
        return find_donors(partial(self.law, known, [draw]), new_cells, self.tied_axes(known), rng)

    def draw_nonzeros(self, data: RelationalArray, draw: Draw, rng: Rng) -> Cells | None:
        """Where a new array would have them, with repeats; or None if that takes a look at every cell."""
        return None

    def hazards(self, data: RelationalArray, draw: Draw, cells: Cells) -> Floats:
        """Minus the logarithm of each cell's chance of zero."""
        law = self.law(data, [draw], data.canonical(cells))
        usual = law.usual if isinstance(law, Contaminated) else law
        return -usual.log_density(np.zeros(len(cells)))[0].clip(-30, 0)

    def tied_axes(self, data: RelationalArray) -> tuple[int, ...]:
        """The axes on which an entity has one and the same set of variables."""
        return data.shared or ()

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        """The posterior mean of each cell, or the probabilities of its categories."""
        laws = (self.law(data, draws, cells[rows]) for rows in batches(data, len(draws), cells))
        return np.concatenate([law.mean().mean(axis=0, dtype=np.float64) for law in laws])
