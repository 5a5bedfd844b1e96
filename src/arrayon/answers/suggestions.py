"""The likeliest links that the data does not have."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.candidates import search_cells
from arrayon.answers.fibres import by_fibre, leave_out
from arrayon.answers.selection import Region, Where, best_cells, cell_keys, top_rows
from arrayon.answers.tables import cell_table
from arrayon.arrays import Bools, Cells, Floats
from arrayon.data import network
from arrayon.data.network import Network
from arrayon.data.zeros import sample_zeros
from arrayon.errors import ArrayonError
from arrayon.models.fit import Fit
from arrayon.reading.lookup import find_cells

MOST_TRIED_CELLS = 2_000_000
MAX_RANKED_CELLS = 5_000_000_000
_SAMPLED_ZEROS, _WIDEST_FACTOR = 60_000, 15.0
_SEARCH_DRAWS = 16
_SPARE_FINALISTS = 20_000


def suggest(
    fit: Fit,
    k: int = 20,
    where: Where = None,
    exclude: Any = None,
    per: int | str | None = None,
    missing: float | None = None,
) -> pd.DataFrame:
    """Labels, `status` and `mean`, best first. `attrs["approximate"]` says if cells were left untried."""
    data, region = fit.data, Region.of(fit.data, where)
    if missing is not None and not fit.family.is_link:
        raise ArrayonError(f"Only a link has a chance of being missing, and the data is {data.kind}.")
    known = find_cells(data, [] if exclude is None else exclude, unknown="keep")
    known = known[(known >= 0).all(axis=1)]
    approximate = per is None and region.volume > MOST_TRIED_CELLS
    cells = (
        _best(fit, region, known, k, approximate)
        if per is None
        else _best_for_each(fit, region, known, k, data.axis(per))
    )
    columns = {"status": data.status(cells), **fit.family.link_strength(fit.mean(cells))}
    if missing is not None:
        chance = _chances(fit, columns["mean"], missing)
        columns["chance"] = np.where(columns["status"] == "unobserved", columns["mean"], chance)
    table = cell_table(data, cells, columns)
    table.attrs["approximate"] = approximate
    if table.empty:
        lacking = "unobserved" if np.isnan(data.no_link) else "unobserved or zero"
        table.attrs["reason"] = f"There is nothing to suggest: no cell that was asked for is {lacking}."
        if np.isnan(data.no_link) and (data.values == 0).any():
            table.attrs["reason"] += (
                " Its zeros are stated values. If they mean no link, leave their rows out."
            )
    return table


def _chances(fit: Fit, mean: Floats, missing: float) -> Floats:
    """In proportion to the odds, but bent to stay under 1. Over all zeros they sum to the missing links."""
    data = fit.data.for_sampling
    if not 0 < data.n_nonzero < data.n_observed:
        return mean
    zeros, weights = sample_zeros(data, data, _SAMPLED_ZEROS, np.random.default_rng(0))
    means, lacking = fit.mean(zeros), data.n_nonzero * missing / (1 - missing)

    def chances(mean: Floats, log_factor: float) -> Floats:
        return mean / np.hypot(mean, (1 - mean) * np.exp(-log_factor))

    factors = np.linspace(-_WIDEST_FACTOR, _WIDEST_FACTOR, 121)
    return chances(
        mean, float(np.interp(lacking, [weights @ chances(means, own) for own in factors], factors))
    )


def _best(fit: Fit, region: Region, known: Cells, k: int, approximate: bool) -> Cells:
    data, excluded, count = fit.data, cell_keys(fit.data, known), 2 * k + _SPARE_FINALISTS

    def are_open(cells: Cells) -> Bools:
        return ~data.are_links(cells) & ~data.are_loops(cells) & ~np.isin(cell_keys(data, cells), excluded)

    chunks: Iterable[Cells] = (cells[are_open(cells)] for cells in region.chunks())
    if approximate:
        chunks = [search_cells(fit, region, are_open, _scorer(fit.thinned(_SEARCH_DRAWS)), count)]
    elif region.volume > 10 * count:
        chunks = [best_cells(data, chunks, _scorer(fit.thinned(_SEARCH_DRAWS)), 2 * count)[0]]
    cells, keys = best_cells(data, chunks, _scorer(fit), count)
    if Network.exists(data) and len(cells):
        paths = Network(data).paths(cells)
        nearness = paths[:, network.LINKED] + paths[:, network.RESOURCES] + paths[:, network.THREE_STEPS]
        cells = cells[top_rows(np.array([keys[0], nearness, keys[1]]), k)]
    return cells[:k]


def _best_for_each(fit: Fit, region: Region, known: Cells, k: int, per: int) -> Cells:
    """The best of each fibre along another axis, and then the best of those for each entity."""
    data = fit.data
    if region.volume > MAX_RANKED_CELLS:
        raise ArrayonError(
            f"That would rank {region.volume:,} cells; the limit is {MAX_RANKED_CELLS:,}. "
            "Narrow it with where."
        )
    axis = next(end for end in data.link_ends[::-1] if end != per)
    members = [own[: 1 if other == axis else None] for other, own in enumerate(region.members)]
    starts = np.stack(np.meshgrid(*members, indexing="ij"), axis=-1).reshape(-1, data.ndim).astype(np.int32)
    wanted, found, values = region.members[axis], [], []
    for anchors, strengths in by_fibre(fit, starts, axis):
        leave_out(data, anchors, strengths, known, axis)
        if len(ends := data.ends_of(axis)) > 1:
            strengths[np.arange(len(anchors)), anchors[:, sum(ends) - axis]] = -np.inf
        strengths = strengths[:, wanted]
        best = np.argpartition(-strengths, min(k, len(wanted)) - 1, axis=1)[:, :k]
        found.append(anchors.repeat(best.shape[1], axis=0))
        found[-1][:, axis] = wanted[best].ravel()
        values.append(np.take_along_axis(strengths, best, axis=1).ravel())
    cells, strength = np.concatenate(found), np.concatenate(values)
    cells, strength = cells[strength > -np.inf], strength[strength > -np.inf]
    if data.undirected and per not in data.tied:  # then both orders of a pair are in one list
        rows = np.unique(cell_keys(data, cells), return_index=True)[1]
        cells, strength = cells[rows], strength[rows]
    cells = cells[np.lexsort([-strength, cells[:, per]])]
    return cells[np.arange(len(cells)) - cells[:, per].searchsorted(cells[:, per]) < k]


def _scorer(fit: Fit) -> Callable[[Cells], Floats]:
    """The mean decides. The cells of a block tie in that, and then busier entities come first."""
    data = fit.data
    linked = data.both_ways(data.links)
    degrees = [np.log1p(np.bincount(linked[:, axis], minlength=size)) for axis, size in enumerate(data.shape)]

    def score(cells: Cells) -> Floats:
        busy = sum(own[cells[:, axis]] for axis, own in enumerate(degrees))
        return np.array([busy, fit.strengths(cells)])

    return score
