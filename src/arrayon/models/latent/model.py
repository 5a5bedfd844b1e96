"""The model contract, met once for every latent-variable model."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, cast

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_whole
from arrayon.families.laws import Law
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Effort, Plan, Structure, Surface, best_draw
from arrayon.models.latent import growth, pictures
from arrayon.models.latent.effects import until_settled
from arrayon.models.latent.function import Function
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.sampler import HamiltonianSampler
from arrayon.models.latent.slopes import Slopes
from arrayon.models.latent.support import LISTED_COST, Dense, Listed, Support, observed
from arrayon.models.latent.target import Target, predictor
from arrayon.models.newcomers import Blends, NewCells
from arrayon.models.sampled import SampledModel

MAX_DIM = 200
MAX_WORK = 8e9
"""Multiplications in one gradient. Past this a fit takes tens of minutes."""
MAX_BYTES = 2e9

_WORK_A_CELL = 40
_WORK_A_PARAMETER = 200
_WORK_A_CALL = 4e6
_WORK_A_PATH = 2.5e10
_CHAINS_AT_ONCE = 2
_MULTIPLICATIONS_A_NANOSECOND = 25
_PILOT = 24
"""Iterations: enough for the climb from the start, and for a step size to settle."""
_FEW_CELLS = 600
"""On fewer, a step is hardly quicker, but the data could not show what a full-length chain gains."""


class LatentModel(SampledModel):
    """A prior on `W`, which a family turns into data. Subclasses state it in `function`."""

    most_axes: ClassVar[float] = math.inf
    needs_shared: ClassVar[bool] = False
    blends_entities: ClassVar[bool] = False
    """Whether a new entity is a blend of known ones, which suits normal vectors, and not a copy of one."""
    most_leapfrog: ClassVar[int] = 20
    budget: ClassVar[Budget]
    uses: ClassVar[tuple[str, ...]] = ("covariates", "attributes", "similarities", "exposure")
    settles_effects: ClassVar[bool] = False
    """Whether a default fit goes on until its effects are good."""

    @abstractmethod
    def function(self, layout: Layout) -> Function:
        """Takes no memory, whatever the size of the array."""

    def surface(self, data: RelationalArray, draw: Draw) -> Surface | None:
        return None

    def effect_names(self, data: RelationalArray) -> list[str]:
        slopes = predictor(self.function(Layout.of(data))).find(Slopes)
        return [] if slopes is None else slopes.names

    def plan(self, data: RelationalArray, effort: Effort) -> Plan:
        plan, is_default = super().plan(data, effort), not effort.counts and effort.work is None
        return until_settled(plan, self.effect_names(data)) if self.settles_effects and is_default else plan

    def check(self, data: RelationalArray) -> None:
        if data.ndim > self.most_axes:
            raise UnsupportedError(f"It takes arrays of at most {self.most_axes} axes, not {data.ndim}.")
        if self.needs_shared and data.shared is None:
            raise UnsupportedError(
                "It needs two axes that name the same entities, as the nodes of a graph do."
            )
        work, memory = self.work(data, self.lists_cells(data)), self.bytes_needed(data)
        size = f"An array of {' x '.join(f'{size:,}' for size in data.shape)} is too large for it"
        if memory > MAX_BYTES:
            raise UnsupportedError(f"{size}: it would need {memory / 1e9:,.1f} GB, and the limit is 2 GB.")
        if work > MAX_WORK:
            raise UnsupportedError(
                f"{size}: a step would take {work / 1e9:,.1f} billion multiplications, "
                f"and the limit is {MAX_WORK / 1e9:.0f} billion."
            )

    def budget_for(self, data: RelationalArray) -> Budget:
        budget, shorter = self.budget, self.most_leapfrog / self.n_leapfrog(data)
        factor = shorter / 2 if data.n_observed < _FEW_CELLS else shorter
        short, long, least = (int(factor * length) for length in (budget.short, budget.long, budget.least))
        return Budget(budget.work, budget.chains, short, long, least, int(shorter * _PILOT))

    def iteration_work(self, data: RelationalArray) -> float:
        return self.path_work(data, self.lists_cells(data))

    def path_work(self, data: RelationalArray, listed: bool) -> float:
        work = self.work(data, listed)
        return work * self._leapfrog(work) / _MULTIPLICATIONS_A_NANOSECOND

    def draw_bytes(self, data: RelationalArray) -> int:
        layout = Layout.of(data)
        function = self.function(layout)
        return 4 * (2 * _size(function) + function.rank * (layout.rows + layout.columns + layout.slices))

    def bind(self, data: RelationalArray) -> HamiltonianSampler:
        target = self.target(data)
        return self.chain_sampler(data, target, target.function.guide(data))

    def target(self, data: RelationalArray) -> Target:
        function = self.function(Layout.of(data))
        return Target(function, data.family, *observed(data, function.layout, self.lists_cells(data)))

    def chain_sampler(
        self, data: RelationalArray, target: Target, guide: dict[str, Any]
    ) -> HamiltonianSampler:
        return HamiltonianSampler(target, guide, self.n_leapfrog(data))

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        sampler = HamiltonianSampler(self.target(data), {}, 1)
        return sampler.record(sampler.from_prior(rng))

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        terms = predictor(self.function(Layout.of(data, draws[0])))
        support = Listed(terms.layout, cells)
        latent = np.stack([terms.add(draw, support)[0] for draw in draws], axis=1, dtype=np.float64)
        return data.family.latent_law(latent, draws)

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        function = self.function(layout := Layout.of(data, draws[0]))
        support: Support = (listed := Listed(layout, cells))
        asked: Any = slice(None)
        if len(cells) * LISTED_COST > layout.volume and not function.listed_only:
            support = Dense(layout)
            asked = np.ravel_multi_index(tuple(listed.places), (layout.layers, layout.columns, layout.rows))
        total, terms = cast(Floats, 0.0), predictor(function)
        for draw in draws:
            latent = terms.add(draw, support)[0][:, None, asked].astype(np.float64)
            total += data.family.latent_law(latent, [draw]).mean()[0]
        return total / len(draws)

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        layout, draw = Layout.of(data, draws[0]), best_draw(draws)
        return pictures.structure(layout, draw, self.surface(data, draw))

    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        return growth.grow(Layout.of(data, draw), draw, blends)

    def blend_newcomers(self, new_cells: NewCells, draw: Draw, rng: Rng) -> Blends:
        if not self.blends_entities:
            return super().blend_newcomers(new_cells, draw, rng)
        layout = Layout.of(new_cells.known, draw)
        function = self.function(Layout.of(new_cells.grown, {"axes": np.array(layout.axes)}))
        return growth.find_blends(layout, predictor(function), draw, new_cells, rng)

    def lists_cells(self, data: RelationalArray) -> bool:
        """Whether a fit visits the observed cells one by one, and not the whole array."""
        return self.function(Layout.of(data)).listed_only or data.n_observed * LISTED_COST < data.volume

    def n_leapfrog(self, data: RelationalArray) -> int:
        return self._leapfrog(self.work(data, self.lists_cells(data)))

    def _leapfrog(self, work: float) -> int:
        """Steps in a path: fewer on large arrays, so that an iteration stays short."""
        return int(np.clip(_WORK_A_PATH / work, 4, self.most_leapfrog))

    def work(self, data: RelationalArray, listed: bool) -> float:
        """About how many multiplications of a matrix product take as long as one gradient."""
        function = self.function(layout := Layout.of(data))
        cells = data.n_observed * LISTED_COST if listed else data.volume
        products = layout.channels * cells * (3 * function.rank + _WORK_A_CELL * data.family.cost)
        products += cells * 8 * len(self.effect_names(data)) // (LISTED_COST if listed else 1)
        loadings = layout.slices * layout.columns * (function.rank + 2) * _WORK_A_CELL
        return (
            _WORK_A_CALL + products + loadings + _size(function) * _WORK_A_PARAMETER + function.extra_work()
        )

    def bytes_needed(self, data: RelationalArray) -> float:
        function = self.function(layout := Layout.of(data))
        cells = data.n_observed if self.lists_cells(data) else data.volume
        shared = (48 + 20 * len(self.effect_names(data))) * cells + 10 * data.volume * (
            data.unlisted == "zero"
        )
        numbers = 4 * layout.channels * cells + 4 * layout.slices * max(
            layout.columns * function.rank, layout.rows
        )
        return shared + 4 * _CHAINS_AT_ONCE * (numbers + 16 * _size(function))


def _size(function: Function) -> int:
    return sum(map(math.prod, predictor(function).shapes.values()))


def check_dim(dim: object) -> None:
    check_whole("dim", dim, 1, MAX_DIM)
