"""Observed cells that the rest of the data does not bear out.

A fit has seen its cells, so each is judged as if it had been left out: the draws are weighted by one over
its likelihood (Gelfand, Dey and Chang 1992). Wild cells, which every draw would bend to meet, no fit saw.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from arrayon.answers.selection import CHUNK_CELLS, Region, Where, best_cells
from arrayon.answers.tables import cell_table
from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.models.fit import Fit, SampledFit

_SCREEN_DRAWS = 16
_SPARE_FINALISTS = 10_000
"""A few draws of the members choose them, and the whole fit then judges them."""


def surprises(fit: Fit, k: int = 20, where: Where = None) -> pd.DataFrame:
    """Labels, `observed`, `expected` and `probability`, least probable first.

    For counts and real values the probability is that of a value as far out, on either side.
    """
    data, quick = fit.data, partial(_oddness, fit.thinned(_SCREEN_DRAWS), corrected=False)
    finalists = best_cells(
        data, _stated_cells(data, Region.of(data, where)), quick, 2 * k + _SPARE_FINALISTS
    )[0]
    cells, keys = best_cells(data, [finalists], partial(_oddness, fit), k)
    observed = fit.family.shown(data.values_at(cells))
    expected = fit.family.as_guessed(fit.family.best_guess(_verdicts(fit, cells)[0]))
    return cell_table(data, cells, {"observed": observed, "expected": expected, "probability": -keys[-1]})


def _stated_cells(data: RelationalArray, region: Region) -> Iterator[Cells]:
    """Those whose value the source gave. An absent link is no one's statement, so it cannot be an error."""
    if data.zeros_given:
        return (cells[~np.isnan(data.values_at(cells))] for cells in region.chunks())
    listed = region.oriented(data.cells[region.holds(data.cells)])
    return iter(np.array_split(listed, 1 + len(listed) // CHUNK_CELLS))


def _oddness(fit: Fit, cells: Cells, corrected: bool = True) -> Floats:
    """Keys for `best_cells`. The density parts the cells whose tails are too thin to tell apart."""
    _, chance, tail = _verdicts(fit, cells, corrected)
    return -np.array([chance, tail])


def _verdicts(fit: Fit, cells: Cells, corrected: bool = True) -> tuple[Floats, Floats, Floats]:
    """Each cell's mean, and its value's probability or density and its tail, all without the cell."""
    values = fit.data.values_at(cells)
    parts = [_averages(part, cells, values) for _, part in fit.parts]
    means, shares = [part[0] for part in parts], [share for share, _ in fit.parts]
    mean = fit.combine(cells, means) if corrected else np.tensordot(shares, means, axes=1)
    if fit.family.finite:
        chance = np.exp(fit.log_predictive(cells, values, mean))
        return mean, chance, chance
    density, below = np.tensordot(shares, [part[1:] for part in parts], axes=1)
    above = 1 - below + density * fit.family.has_mass(values)
    return mean, density, np.clip(2 * np.minimum(below, above), 0, 1)


def _averages(part: SampledFit, cells: Cells, values: Floats) -> list[Floats]:
    """The mean, and for counts and real values the density and the distribution function."""
    batches = []
    for rows, law in part.laws(cells):
        log_density = law.log_density(values[rows])
        weights = _weights_without(log_density)
        figures: list[Any] = [law.mean()]
        if not part.family.finite:
            figures += [np.exp(log_density), law.cdf(values[rows])]
        batches.append([np.einsum("dc,dc...->c...", weights, figure) for figure in figures])
    return [np.concatenate(figure) for figure in zip(*batches, strict=True)]


def _weights_without(log_density: Floats) -> Floats:
    """Truncated, so that no one draw decides (Ionides 2008)."""
    weights = np.minimum(special.softmax(-np.maximum(log_density, -700), axis=0), len(log_density) ** -0.5)
    return weights / weights.sum(axis=0)
