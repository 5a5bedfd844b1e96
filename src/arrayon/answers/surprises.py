"""Observed cells that the rest of the data does not bear out.

A fit has seen its cells, so each is judged as if it had been left out: the draws are weighted by one over
its likelihood (Gelfand, Dey and Chang 1992). That fails for a wild count or real value, which every draw
bends to meet. So those are judged by short fits that really lack them, unless the array is large.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from arrayon.answers.selection import CHUNK_CELLS, Region, Where, best_cells
from arrayon.answers.tables import cell_table
from arrayon.arrays import Cells, Floats
from arrayon.data import folds
from arrayon.data.relational import RelationalArray
from arrayon.models.budget import Schedule
from arrayon.models.contract import Task
from arrayon.models.fit import Fit, SampledFit
from arrayon.sampling.pace import Pace
from arrayon.sampling.runner import Runner

MOST_REFITTED_CELLS = 50_000
_FOLDS = 6
_SCREEN_DRAWS = 16
_SPARE_FINALISTS = 5000


def surprises(fit: Fit, k: int = 20, where: Where = None) -> pd.DataFrame:
    """Labels, `observed`, `expected` and `probability`, least probable first.

    For counts and real values the probability is that of a value as far out, on either side.
    """
    data = fit.data
    chunks = _stated_cells(data, Region.of(data, where))
    stated = data.n_observed if data.zeros_given else len(data.cells)
    if not fit.family.finite and _FOLDS <= stated <= MOST_REFITTED_CELLS:
        judge: _Judge = _Refits(fit)
    else:
        judge, quick = _Judge(fit), _Judge(fit.thinned(_SCREEN_DRAWS))
        chunks = iter([best_cells(data, chunks, quick.oddness, 4 * k + _SPARE_FINALISTS)[0]])
    cells, keys = best_cells(data, chunks, judge.oddness, k)
    observed = fit.family.shown(data.values_at(cells))
    expected = fit.family.as_guessed(fit.family.best_guess(judge.verdicts(cells)[0]))
    return cell_table(data, cells, {"observed": observed, "expected": expected, "probability": -keys[-1]})


def _stated_cells(data: RelationalArray, region: Region) -> Iterator[Cells]:
    """Those whose value the source gave. An absent link is no one's statement, so it cannot be an error."""
    if data.zeros_given:
        return (cells[~np.isnan(data.values_at(cells))] for cells in region.chunks())
    listed = region.oriented(data.cells[region.holds(data.cells)])
    return iter(np.array_split(listed, 1 + len(listed) // CHUNK_CELLS))


class _Judge:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def oddness(self, cells: Cells) -> Floats:
        """Keys for `best_cells`. The density parts the cells whose tails are too thin to tell apart."""
        _, chance, tail = self.verdicts(cells)
        return -np.array([chance, tail])

    def verdicts(self, cells: Cells) -> tuple[Floats, Floats, Floats]:
        """Each cell's mean, and its value's probability or density and its tail, all without the cell."""
        fit, values = self.fit, self.fit.data.values_at(cells)
        parts = [self.figures(place, cells, values) for place in range(len(fit.parts))]
        mean = fit.combine(cells, [part[0] for part in parts])
        if fit.family.finite:
            chance = np.exp(fit.log_predictive(cells, values, mean))
            return mean, chance, chance
        shares = [share for share, _ in fit.parts]
        density, below = np.tensordot(shares, [part[1:] for part in parts], axes=1)
        above = 1 - below + density * fit.family.has_mass(values)
        return mean, density, np.clip(2 * np.minimum(below, above), 0, 1)

    def figures(self, place: int, cells: Cells, values: Floats) -> list[Floats]:
        return _averages(self.fit.parts[place][1], cells, values, has_seen=True)


class _Refits(_Judge):
    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        stated = np.concatenate(list(_stated_cells(fit.data, Region.of(fit.data))))
        # An array of fold numbers, to look a cell's fold up in.
        self.folds = replace(
            fit.data,
            cells=stated,
            values=folds.assign(len(stated), _FOLDS, 0).astype(float),
            kind="count",
            fitted_family=None,
            unlisted="missing",
        )
        whole = fit.data.under(fit.family)
        rests = [
            whole.hide(self.folds.cells[self.folds.values == fold]).for_sampling for fold in range(_FOLDS)
        ]
        tasks = [
            Task(part.model, rest, _one_chain(part), (place, fold))
            for place, (_, part) in enumerate(fit.parts)
            for fold, rest in enumerate(rests)
        ]
        runner = Runner(seed=0)
        sampled = runner.run(tasks)
        runner.raise_if_interrupted()
        self.refits = {
            task.key: SampledFit(task.model, task.data, run.draws)
            for task, run in zip(tasks, sampled, strict=True)
        }

    def figures(self, place: int, cells: Cells, values: Floats) -> list[Floats]:
        found, fold_of = np.empty((3, len(cells))), self.folds.values_at(cells)
        for fold in range(_FOLDS):
            rows = fold_of == fold
            found[:, rows] = _averages(self.refits[place, fold], cells[rows], values[rows], has_seen=False)
        return list(found)


def _one_chain(part: SampledFit) -> Schedule:
    """No longer than the fit's own, so that a quick fit has quick answers."""
    schedule = part.model.schedule(part.data)
    share = min(1.0, max(draw["iteration"] for draw in part.draws) / Pace(schedule).length)
    return Schedule(1, round(share * schedule.warmup), math.ceil(share * schedule.draws), schedule.thin)


def _averages(part: SampledFit, cells: Cells, values: Floats, has_seen: bool) -> list[Floats]:
    """The mean, and for counts and real values the density and the distribution function."""
    batches = []
    for rows, law in part.laws(cells):
        log_density = law.log_density(values[rows])
        weights = (
            _weights_without(log_density) if has_seen else np.full(log_density.shape, 1 / len(log_density))
        )
        figures: list[Any] = [law.mean()]
        if not part.family.finite:
            figures += [np.exp(log_density), law.cdf(values[rows])]
        batches.append([np.einsum("dc,dc...->c...", weights, figure) for figure in figures])
    return [np.concatenate(figure) for figure in zip(*batches, strict=True)]


def _weights_without(log_density: Floats) -> Floats:
    """Truncated, so that no one draw decides (Ionides 2008)."""
    weights = np.minimum(special.softmax(-np.maximum(log_density, -700), axis=0), len(log_density) ** -0.5)
    return weights / weights.sum(axis=0)
