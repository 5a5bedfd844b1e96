"""The chain of the cluster models: hyperparameters, then each set of entities in turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.blocks.clusters import collapsed, explicit, priors
from arrayon.models.blocks.clusters.emissions import Emission, Settings
from arrayon.models.blocks.clusters.grid import GROUP, Clustering, Grid, SetAxes, renumbered
from arrayon.models.blocks.clusters.priors import GroupPrior
from arrayon.models.blocks.clusters.table import Marginal, Table, occupied_blocks, table_of
from arrayon.models.blocks.clusters.view import View, blocks_from, incidence, view_from
from arrayon.models.blocks.clusters.workload import Workload, most_first_groups, workload_for
from arrayon.models.blocks.tally import CellStatistics
from arrayon.models.contract import Draw
from arrayon.models.intensities import degrees
from arrayon.models.sampled import Sampler
from arrayon.models.spectral import spectral_groups

_GREEDY_ITERATIONS = (1, 2, 4)


@dataclass(frozen=True)
class State:
    clusterings: tuple[Clustering, ...]
    concentrations: Floats
    settings: Settings
    workload: Workload
    """It follows the number of blocks until warm-up ends."""
    accepted: Ints
    """How many splits and how many merges have been accepted."""
    iteration: int = 0


class ClusterSampler(Sampler[State]):
    def __init__(
        self,
        data: RelationalArray,
        sets: Sequence[SetAxes],
        prior: GroupPrior,
        emission: Emission,
        from_prior: bool,
    ) -> None:
        self.data, self.sets, self.prior = data, sets, prior
        self.emission, self.from_prior = emission, from_prior
        self.incidences = [incidence(entities, emission.listed.cells) for entities in sets]

    def start(self, rng: Rng) -> State:
        if self.from_prior:
            return self.draw_prior(rng)
        clusterings = [self._first_clustering(entities, rng) for entities in self.sets]
        return self._state(clusterings, [self.prior.concentration] * len(self.sets), self.emission.initial())

    def adopt(self, state: State) -> State:
        return replace(state, settings=self.emission.initial()._replace(hyper=state.settings.hyper))

    def draw_prior(self, rng: Rng) -> State:
        concentrations = [priors.draw_concentration(rng) for _ in self.sets]
        clusterings = [
            priors.draw_clustering(self.prior._replace(concentration=concentration), entities.size, rng)
            for entities, concentration in zip(self.sets, concentrations, strict=True)
        ]
        return self._state(clusterings, concentrations, self.emission.prior_settings(rng))

    def advance(self, state: State, rng: Rng, warmed: float) -> State:
        grid = Grid(self.sets, state.clusterings)
        settings = self.emission.update(state.settings, grid, rng)
        workload = workload_for(self.data, grid) if warmed < 1 else state.workload
        concentrations, accepted = state.concentrations.copy(), state.accepted.copy()
        state = State(state.clusterings, concentrations, settings, workload, accepted, state.iteration + 1)
        greedy = warmed < 1 and not self.from_prior and state.iteration in _GREEDY_ITERATIONS
        listed, marginal_form = self.emission.cell_statistics(settings), self.emission.marginal_form(settings)
        for index in range(len(self.sets)):
            view, table = self.view_and_table(state, index, listed, marginal_form)
            state = self._update_set(state, index, view, table, greedy, rng)
        return state

    def record(self, state: State) -> Draw:
        grid = Grid(self.sets, state.clusterings)
        groups = np.concatenate([clustering.groups for clustering in state.clusterings])
        counts = {f"groups_{entities.first}": n for entities, n in zip(self.sets, grid.counts, strict=True)}
        return {**self.emission.record(state.settings, grid), "groups": groups, **counts}

    def view_and_table(
        self, state: State, index: int, listed: CellStatistics, marginal_form: Marginal
    ) -> tuple[View, Table]:
        grid = Grid(self.sets, state.clusterings)
        prior = self.prior._replace(concentration=float(state.concentrations[index]))
        view = view_from(grid, index, self.incidences[index], listed)
        blocks = blocks_from(grid, index, grid.tally(listed))
        return view, table_of(view, blocks, prior, marginal_form)

    def _update_set(
        self, state: State, index: int, view: View, table: Table, greedy: bool, rng: Rng
    ) -> State:
        if greedy:
            collapsed.merge_greedily(table, view)
        visited = rng.choice(len(view.groups), state.workload.visits[index], replace=False)
        table = collapsed.gibbs(table, view, visited, rng)
        table = collapsed.split_and_merge(table, view, int(state.workload.tries[index]), state.accepted, rng)
        view.groups[:] = renumbered(view.groups)
        if self.prior.degrees or len(visited) < len(view.groups):
            blocks = occupied_blocks(table)
            natural = self.emission.draw_natural(state.settings, blocks.reshape(-1, blocks.shape[-1]), rng)
            explicit.sweep(view, natural.reshape(blocks.shape), table.prior, rng)
        state.concentrations[index] = priors.update_concentration(table.prior, view.groups, rng)
        before, after = state.clusterings[:index], state.clusterings[index + 1 :]
        return replace(state, clusterings=(*before, Clustering(view.groups, view.weights), *after))

    def _state(self, clusterings: list[Clustering], concentrations: list[float], settings: Settings) -> State:
        workload = workload_for(self.data, Grid(self.sets, clusterings))
        return State(tuple(clusterings), np.array(concentrations), settings, workload, np.zeros(2, np.int64))

    def _first_clustering(self, entities: SetAxes, rng: Rng) -> Clustering:
        """Too many groups rather than too few, since merges are the easier move."""
        count = min(self.prior.most, most_first_groups(self.data), math.ceil(2 * math.sqrt(entities.size)))
        groups = spectral_groups(self.data, entities.first, count, rng).astype(GROUP)
        if not self.prior.degrees:
            return Clustering(groups, np.ones(entities.size))
        return Clustering(groups, priors.first_activities(groups, degrees(self.data, entities.first), rng))
