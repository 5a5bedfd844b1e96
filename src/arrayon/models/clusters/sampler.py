"""The chain of the cluster models: hyperparameters, then each set of entities in turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.clusters import collapsed, explicit, priors
from arrayon.models.clusters.families import Family, Settings
from arrayon.models.clusters.grid import Clustering, EntitySet, Grid, renumbered
from arrayon.models.clusters.priors import GroupPrior
from arrayon.models.clusters.table import table_of
from arrayon.models.clusters.view import View, blocks_from, incidence, view_from
from arrayon.models.contract import Draw, Sampler
from arrayon.models.poisson.link import relative_degrees
from arrayon.models.spectral import spectral_groups

SMALL_SET = 400
"""If no set has more entities, every entity gets a collapsed update in every iteration."""
_FIRST_GROUPS = 48
_GREEDY_ITERATIONS = (1, 2, 4)
_SMALL_WORK = 30_000_000


@dataclass(frozen=True)
class State:
    clusterings: tuple[Clustering, ...]
    concentrations: Floats
    settings: Settings
    visits: Ints
    """For each set: how many entities get a collapsed update in an iteration. Tuned in warm-up, like `tries`."""
    tries: Ints
    """For each set: how many splits and merges are proposed."""
    accepted: Ints
    """How many splits and how many merges have been accepted."""
    iteration: int = 0


class ClusterSampler(Sampler[State]):
    def __init__(
        self,
        data: RelationalArray,
        sets: Sequence[EntitySet],
        group_priors: Sequence[GroupPrior],
        family: Family,
        from_prior: bool,
    ) -> None:
        self.data, self.sets, self.group_priors = data, sets, group_priors
        self.family, self.from_prior = family, from_prior
        self.incidences = [incidence(entities, family.ledger.cells) for entities in sets]
        self.degrees = group_priors[0].degrees

    def start(self, rng: Rng) -> State:
        if self.from_prior:
            return self.draw_prior(rng)
        clusterings = [self._first_clustering(index, rng) for index in range(len(self.sets))]
        return self._state(
            clusterings, [priors.initial_concentration()] * len(self.sets), self.family.initial()
        )

    def draw_prior(self, rng: Rng) -> State:
        concentrations = [priors.draw_concentration(rng) for _ in self.sets]
        clusterings = [
            priors.draw_clustering(prior._replace(concentration=concentration), entities.size, rng)
            for entities, prior, concentration in zip(
                self.sets, self.group_priors, concentrations, strict=True
            )
        ]
        return self._state(clusterings, concentrations, self.family.prior_settings(rng))

    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        grid = Grid(self.sets, state.clusterings)
        statistics = grid.tally(self.family.ledger_of(state.settings))
        settings = self.family.update(state.settings, grid, statistics, rng)
        visits, tries = self._effort(grid) if warmed < 1 else (state.visits, state.tries)
        state = State(
            state.clusterings,
            state.concentrations.copy(),
            settings,
            visits,
            tries,
            state.accepted.copy(),
            state.iteration + 1,
        )
        greedy = warmed < 1 and not self.from_prior and state.iteration in _GREEDY_ITERATIONS
        for index in range(len(self.sets)):
            state = self._update_set(state, index, greedy, rng)
        return state

    def record(self, state: State) -> Draw:
        grid = Grid(self.sets, state.clusterings)
        groups, weights = (np.concatenate(parts) for parts in zip(*state.clusterings, strict=True))
        draw = {**self.family.record(state.settings, grid), "groups": groups.astype(np.int16)}
        draw |= {
            f"groups_{entities.first}": count for entities, count in zip(self.sets, grid.counts, strict=True)
        }
        if self.degrees:
            draw["activities"] = weights.astype(np.float32)
            draw["loop_weight"] = np.array([max(entities.loop_weight for entities in self.sets)])
        return draw

    def _update_set(self, state: State, index: int, greedy: bool, rng: Rng) -> State:
        grid, ledger = Grid(self.sets, state.clusterings), self.family.ledger_of(state.settings)
        prior = self.group_priors[index]._replace(concentration=float(state.concentrations[index]))
        view = view_from(grid, index, self.incidences[index], ledger)
        table = table_of(
            view, blocks_from(grid, index, grid.tally(ledger)), prior, self.family.evidence(state.settings)
        )
        if greedy:
            collapsed.merge_greedily(table, view)
        visited = rng.choice(len(view.groups), state.visits[index], replace=False)
        table = collapsed.gibbs(table, view, visited, rng)
        table = collapsed.split_and_merge(table, view, int(state.tries[index]), state.accepted, rng)
        rows = np.flatnonzero(table.sums[:-1, priors.SIZE] > 0.5)
        view.groups[:] = renumbered(view.groups)
        if self.degrees or len(visited) < len(view.groups):
            blocks = table.blocks[rows][:, np.append(rows, -1)] if table.paired else table.blocks[rows]
            self._sweep(view, blocks, prior, state.settings, rng)
        state.concentrations[index] = priors.update_concentration(prior, view.groups, rng)
        clusterings = list(state.clusterings)
        clusterings[index] = Clustering(view.groups, view.weights)
        return replace(state, clusterings=tuple(clusterings))

    def _sweep(self, view: View, blocks: Floats, prior: GroupPrior, settings: Settings, rng: Rng) -> None:
        statistics = np.ascontiguousarray(blocks).reshape(-1, blocks.shape[-1])
        np.maximum(statistics[:, 0], 0, out=statistics[:, 0])
        explicit.sweep(
            view, self.family.draw_natural(settings, statistics, rng).reshape(blocks.shape), prior, rng
        )

    def _state(
        self, clusterings: Sequence[Clustering], concentrations: Sequence[float], settings: Settings
    ) -> State:
        effort = self._effort(Grid(self.sets, clusterings))
        return State(tuple(clusterings), np.array(concentrations), settings, *effort, np.zeros(2, np.int64))

    def _first_clustering(self, index: int, rng: Rng) -> Clustering:
        entities = self.sets[index]
        count = min(self.group_priors[index].most, _FIRST_GROUPS, math.ceil(2 * math.sqrt(entities.size)))
        weights = relative_degrees(self.data, entities.first) if self.degrees else np.ones(entities.size)
        return Clustering(spectral_groups(self.data, entities.first, count, rng), weights)

    def _effort(self, grid: Grid) -> tuple[Ints, Ints]:
        """A collapsed update scores every block, so on large data only a sample of entities can have one."""
        sizes, counts = np.array([entities.size for entities in self.sets]), np.array(grid.counts)
        work = _SMALL_WORK if sizes.max() <= SMALL_SET else len(self.family.ledger.cells) + 10 * sizes.sum()
        visits = np.clip(work // math.prod(grid.shape), 1, sizes)
        return visits, np.clip(visits * counts**2 // sizes, counts // 2 + 1, 2 * counts + 2)
