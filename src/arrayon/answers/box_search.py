"""The search for a few boxes that say as much as possible of what a fit predicts."""

import math

import numpy as np

from arrayon.answers.selection import Region
from arrayon.answers.sorted_boxes import SortedBoxes
from arrayon.answers.tiling import anneal
from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.families import conjugate
from arrayon.families.conjugate import BlockPrior
from arrayon.models.blocks.likelihood import BlockLikelihood, draw_natural
from arrayon.models.blocks.tally import CellStatistics, statistics_of
from arrayon.models.fit import Fit

_MOST_PREDICTED = 1_500_000
_PREDICTED_DRAWS = 32
_FAINT = 0.05
_TABLE_NUMBERS = 600_000
_ROUND_CELLS = 6_000_000
_LEAST_ROUNDS, _MOST_ROUNDS = 5, 30
_STEPS, _STEPS_A_BLOCK = 200_000, 10_000
_FIRST_HEAT, _LAST_HEAT = 0.4, 0.02


def search_boxes(
    fit: Fit, likelihood: BlockLikelihood, observed: CellStatistics, most: int, rng: Rng
) -> SortedBoxes:
    """From the fit's own orders, anneal the boxes and re-sort the entities in turn."""
    listed, found, prior = _target(fit, likelihood, observed, rng), _one_box(fit), likelihood.prior()
    rounds = int(
        np.clip(_ROUND_CELLS // (len(listed.cells) + sum(fit.data.shape)), _LEAST_ROUNDS, _MOST_ROUNDS)
    )
    steps = (_STEPS + _STEPS_A_BLOCK * min(most, 200)) // rounds
    prices = np.full(2, 0.5 * math.log(fit.data.n_observed + 1))
    for number, heat in enumerate([*np.geomspace(_FIRST_HEAT, _LAST_HEAT, rounds - 1), 0.0]):
        if number:
            found = _resort(found, listed, prior, rng)
        if likelihood.family.value and number % 3 == 0:
            tune(prior, found.statistics(observed), observed.repeats, rng)
        marks = _marks(found, listed, rng)
        table = _summed_area(found.grid_sums(listed, marks))
        found = found.with_spans(
            marks, anneal(table, found.on_grid(marks), prior, most, prices, heat, steps, rng)
        )
    return found


def tune(prior: BlockPrior, statistics: Floats, repeats: Floats, rng: Rng, steps: int = 50) -> None:
    for _ in range(steps):
        conjugate.update_hyperparameters(prior, statistics, repeats, rng)


def _one_box(fit: Fit) -> SortedBoxes:
    data, orders = fit.data, list(fit.structure.orders)
    tied = data.tied
    for axis in tied:
        orders[axis] = orders[min(tied)]
    return SortedBoxes(tuple(orders), np.array([[[0] * data.ndim, data.shape]]), tied)


def _target(fit: Fit, likelihood: BlockLikelihood, observed: CellStatistics, rng: Rng) -> CellStatistics:
    """What the boxes should describe: the predictions if they are few, for they are less noisy than data."""
    data = fit.data
    if data.volume * (1 if data.family.is_link else 2 * likelihood.width) > _MOST_PREDICTED:
        return observed
    cells = np.concatenate(list(Region.of(data).chunks()))
    entries = _expected_statistics(fit, cells, rng)
    if not data.self_loops:
        entries[data.are_loops(cells)] = 0
    entries[:, 0] -= 1
    # Most cells of a sparse array expect next to nothing. A sample of those, scaled up, stands for them all.
    chance = np.minimum(np.abs(entries).sum(axis=1) / _FAINT, 1)
    kept = rng.random(len(cells)) < chance
    return CellStatistics(1.0, cells[kept], entries[kept] / chance[kept, None], observed.repeats)


def _expected_statistics(fit: Fit, cells: Cells, rng: Rng) -> Floats:
    if not fit.family.finite:
        parts = [
            (share, part.resampled(_PREDICTED_DRAWS).law(cells).sample(rng)) for share, part in fit.parts
        ]
        seen = fit.data.for_sampling.values
        ends = seen.min(initial=0), seen.max(initial=0)  # a wild sample would outweigh all the others
        terms = (
            share * statistics_of(fit.family, row.clip(*ends)) / len(rows)
            for share, rows in parts
            for row in rows
        )
        return np.asarray(sum(terms))
    # Local evidence is left out: it is about single cells, not blocks.
    mean = np.asarray(sum(share * part.thinned(_PREDICTED_DRAWS).mean(cells) for share, part in fit.parts))
    return np.column_stack([np.ones(len(cells)), mean if mean.ndim == 1 else mean[:, 1:]])


def _resort(found: SortedBoxes, listed: CellStatistics, prior: BlockPrior, rng: Rng) -> SortedBoxes:
    for axis in range(len(found.orders)):
        if axis == min(found.twins(axis)) and len(found.walls[axis]) > 2:
            natural = draw_natural(prior, _possible(found.statistics(listed), prior), rng)
            found = found.resorted(listed, natural, axis, rng)
    return found


def _possible(statistics: Floats, prior: BlockPrior) -> Floats:
    """The sums without the rounding that could leave a class with fewer than no cells."""
    statistics[:, 0] = np.maximum(statistics[:, 0], statistics[:, 1 : prior.classes].sum(axis=1))
    return statistics


def _marks(found: SortedBoxes, listed: CellStatistics, rng: Rng) -> list[Ints]:
    """Where walls may stand in this round: anywhere on a short axis, at random places on a long one."""
    marks: list[Ints] = []
    sizes = [len(order) for order in found.orders]
    limit = _longest_side(sizes, _TABLE_NUMBERS // listed.entries.shape[1])
    for axis, (order, walls) in enumerate(zip(found.orders, found.walls, strict=True)):
        if len(order) <= limit:
            marks.append(np.arange(len(order) + 1))
        elif axis != min(found.twins(axis)):
            marks.append(marks[min(found.twins(axis))])
        else:
            # Half go where the listed cells are, so that a few hubs can have a block.
            spare = max(limit + 1 - len(walls), 0)
            busy = rng.choice(listed.cells[:, axis], spare // 2 if len(listed.cells) else 0)
            anywhere = rng.integers(len(order), size=spare - len(busy))
            marks.append(np.unique(np.concatenate([walls, np.flatnonzero(np.isin(order, busy)), anywhere])))
    return marks


def _longest_side(sizes: list[int], places: int) -> int:
    """The most intervals an axis can have in a grid of about this many places."""
    for done, size in enumerate(sorted(sizes)):
        side = int(places ** (1 / (len(sizes) - done)))
        if size > side:
            return max(side, 2)
        places //= size
    return max(sizes)


def _summed_area(sums: Floats) -> Floats:
    table = np.pad(sums, [(1, 0)] * (sums.ndim - 1) + [(0, 0)])
    for axis in range(sums.ndim - 1):
        np.cumsum(table, axis=axis, out=table)
    return table
