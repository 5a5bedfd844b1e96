"""Poisson factorisation: overlapping communities in binary and count data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_whole
from arrayon.families.laws import Law
from arrayon.families.poisson import hidden_share
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure, best_draw
from arrayon.models.intensities import law_of, link_of, mean_value
from arrayon.models.newcomers import Blends
from arrayon.models.poisson import products
from arrayon.models.poisson.sampler import FactorSampler, both_ways, offsets, oriented
from arrayon.models.sampled import SampledModel
from arrayon.models.scatter import scatter

MAX_DIM = 1000
MAX_FACTORS = 100_000_000
_BUDGET = Budget(25e9, chains=4, short=100, long=300, pilot=24)


@dataclass(frozen=True)
class PoissonFactorization(SampledModel):
    """A cell's intensity is a sum over components, each a product of one positive factor from each entity.

    Args:
        dim: The most components. The fit switches off those that it does not need. By default up to 100,
            and fewer on large data.
    """

    dim: int | None = None

    def __post_init__(self) -> None:
        check_whole("dim", self.dim, 1, MAX_DIM, optional=True)

    def check(self, data: RelationalArray) -> None:
        link_of(data)
        needed = sum(data.shape) * self._dim(data)
        if needed > MAX_FACTORS:
            raise UnsupportedError(f"It would need {needed:,} factors; the limit is {MAX_FACTORS:,}.")

    def budget_for(self, data: RelationalArray) -> Budget:
        return _BUDGET

    def iteration_work(self, data: RelationalArray) -> float:
        return 2e6 + 2 * _cost_per_component(data) * self._dim(data)

    def draw_bytes(self, data: RelationalArray) -> int:
        return 4 * (sum(data.shape) + 2) * self._dim(data)

    def bind(self, data: RelationalArray) -> FactorSampler:
        return FactorSampler(data, self._dim(data), mean_value(data))

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        sampler = self.bind(data)
        return sampler.record(sampler.draw_prior(rng))

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Law:
        rows, paired = oriented(data, cells)
        intensities = [
            both_ways(products.intensities(draw["factors"], draw["rates"], rows), paired) for draw in draws
        ]
        return law_of(data, np.array(intensities), np.array([draw["dispersion"] for draw in draws]))

    def draw_nonzeros(self, data: RelationalArray, draw: Draw, rng: Rng) -> Cells:
        factors, whole = (
            np.split(draw["factors"].astype(float), offsets(data)[1:-1]),
            np.array([[[0] * data.ndim, data.shape]]),
        )
        unit = hidden_share(draw["dispersion"])
        orders = list(map(np.arange, data.shape))
        return np.concatenate(
            [
                scatter(whole, unit * rate, orders, [own[:, k] for own in factors], rng)
                for k, rate in enumerate(draw["rates"])
            ]
        )

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        """An entity's embedding is the intensity that it has from each component, largest component first."""
        draw = best_draw(draws)
        used = slice(max(1, draw["components"]))
        factors = np.split(draw["factors"][:, used].astype(float), offsets(data)[1:-1])
        sizes = draw["rates"][used] * np.prod([part.sum(axis=0) for part in factors], axis=0)
        own = [sizes * part / part.sum(axis=0) for part in factors]
        pooled = own.copy()
        if data.shared is not None:
            pooled[data.shared[0]] = pooled[data.shared[1]] = own[data.shared[0]] + own[data.shared[1]]
        return Structure(
            tuple(map(_by_main_component, pooled)), embeddings=tuple(pooled if data.undirected else own)
        )

    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        by_axis = np.split(draw["factors"], offsets(data)[1:-1])
        grown = [blend.append_to(own) for blend, own in zip(blends, by_axis, strict=True)]
        return {**draw, "factors": np.concatenate(grown)}

    def _dim(self, data: RelationalArray) -> int:
        return int(self.dim or np.clip(100_000_000 // _cost_per_component(data), 16, 100))


def _cost_per_component(data: RelationalArray) -> int:
    """An iteration's work, in passes over one cell."""
    cells = (len(data.cells) + len(data.unobserved)) * (1 + data.undirected)
    return cells * data.ndim + 30 * sum(data.shape)


def _by_main_component(loadings: Floats) -> Ints:
    return np.lexsort([-loadings.sum(axis=1), loadings.argmax(axis=1)])
