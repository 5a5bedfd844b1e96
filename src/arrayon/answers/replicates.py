"""New arrays from the posterior predictive. Each comes from one draw, so its cells depend on one another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arrayon.arrays import Rng
from arrayon.data.relational import RelationalArray
from arrayon.data.splits import is_large_and_sparse
from arrayon.errors import ArrayonError
from arrayon.models.blocks.tally import diagonal
from arrayon.models.fit import Fit, SampledFit

MAX_REPLICATED_CELLS = 50_000_000


def replicate(fit: Fit, rng: Rng) -> RelationalArray:
    """With the same cells observed."""
    data, (part,) = fit.data, single_draws(fit, 1, rng)
    if data.family.is_link and (links := pattern_of(part, rng)) is not None:
        return replace(links, fitted_family=None)
    if data.n_observed > MAX_REPLICATED_CELLS:
        raise ArrayonError(
            f"A replicate needs a value for each of {data.n_observed:,} cells; "
            f"the limit is {MAX_REPLICATED_CELLS:,}."
        )
    return replace(cell_by_cell(part, rng), fitted_family=None)


def single_draws(fit: Fit, count: int, rng: Rng) -> Iterator[SampledFit]:
    shares, parts = zip(*fit.parts, strict=True)
    for place in rng.choice(len(parts), count, p=np.divide(shares, sum(shares))):
        yield replace(parts[place], draws=[parts[place].draws[rng.integers(len(parts[place].draws))]])


def cell_by_cell(part: SampledFit, rng: Rng) -> RelationalArray:
    data, cells = part.data, part.data.observed_cells()
    values = np.concatenate([law.sample(rng)[0] for _, law in part.laws(cells)]).astype(float)
    kept = values != 0 if data.unlisted == "zero" else slice(None)
    return replace(data, cells=cells[kept], values=values[kept])


def pattern_of(part: SampledFit, rng: Rng) -> RelationalArray | None:
    """For a large sparse array, if the model can: where a replicate is not zero, found in linear time."""
    data = part.data
    if not is_large_and_sparse(data) or (cells := part.model.draw_nonzeros(data, part.draws[0], rng)) is None:
        return None
    cells = cells[~data.are_loops(cells)]
    if data.shared is not None and data.self_loops:  # which may have rates of their own
        loops = diagonal(data)
        cells = np.concatenate(
            [cells, loops[rng.exponential(size=len(loops)) < part.model.hazards(data, part.draws[0], loops)]]
        )
    cells = data.distinct(cells)[0]
    return as_links(data, cells[~np.isnan(data.values_at(cells))])


def as_links(data: RelationalArray, cells: np.ndarray) -> RelationalArray:
    return replace(
        data,
        cells=cells,
        values=np.ones(len(cells)),
        kind="binary",
        categories=(),
        levels=(),
        fitted_family=None,
    )
