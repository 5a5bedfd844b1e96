"""What raises or lowers a cell's prediction, as parts that add up to it."""

import numpy as np
import pandas as pd

from arrayon.answers.tables import cell_table
from arrayon.arrays import Cells, Floats
from arrayon.errors import ArrayonError
from arrayon.models.catalogue import name_of
from arrayon.models.fit import Fit

MAX_EXPLAINED = 10_000
_CONTEXTS = 300
"""Cells over which an entity's usual level is averaged."""
_CONTEXT_DRAWS = 12


def explain(fit: Fit, cells: Cells) -> pd.DataFrame:
    """A row for each part of each cell: its labels, `part`, `effect`, the running `total`, and `because`."""
    if len(cells) > MAX_EXPLAINED:
        raise ArrayonError(f"There are {len(cells):,} cells to explain; the limit is {MAX_EXPLAINED:,}.")
    data, mean = fit.data, fit.mean(cells)
    chosen = fit.family.predicted(mean).argmax(axis=1) if fit.data.categories else None

    def number(mean: Floats) -> Floats:
        """The prediction, or for categories the chance of each cell's likeliest."""
        predicted = fit.family.predicted(mean)
        if chosen is None:
            return predicted
        return np.broadcast_to(predicted, (len(cells), predicted.shape[-1]))[np.arange(len(cells)), chosen]

    usual, levels = _levels(fit, cells)
    effects, reasons = {"average cell": number(usual) * np.ones(len(cells))}, {}
    for axis, (name, level) in enumerate(zip(data.axes, levels, strict=True)):
        effects[f"this {name}"] = number(level) - number(usual)
        reasons[f"this {name}"] = [f"the usual level of {own}" for own in data.labels[axis][cells[:, axis]]]
    additive = sum(effects.values())
    effects |= {
        f"pattern in {name_of(part.model)}": share * (number(part.mean(cells)) - additive)
        for share, part in fit.parts
    }
    if corrections := fit.corrections(cells):
        shifts, left = (
            np.array([own for own, _ in corrections.values()]),
            number(mean) - sum(effects.values()),
        )
        effects |= dict(zip(corrections, _shared_out(left, shifts), strict=True))
        reasons |= {name: why for name, (_, why) in corrections.items()}
    effect = np.column_stack(list(effects.values()))
    columns = {
        "part": np.tile(list(effects), len(cells)),
        "effect": effect.ravel(),
        "total": effect.cumsum(axis=1).ravel(),
        "because": np.array([reasons.get(name, [""] * len(cells)) for name in effects], object).T.ravel(),
    }
    if chosen is not None:
        columns = {"likeliest": fit.family.shown(chosen).repeat(len(effects)), **columns}
    return cell_table(data, cells.repeat(len(effects), axis=0), columns)


def _levels(fit: Fit, cells: Cells) -> tuple[Floats, list[Floats]]:
    """The pool's mean over random cells; and by axis, over those with each cell's entity put in."""
    data, quick = fit.data, fit.thinned(_CONTEXT_DRAWS)
    contexts = np.random.default_rng(0).integers(data.shape, size=(_CONTEXTS, data.ndim), dtype=np.int32)

    def averages(axis: int, entities: np.ndarray) -> Floats:
        asked = np.tile(contexts, (len(entities), 1))
        asked[:, axis] = entities.repeat(_CONTEXTS)
        means = np.asarray(sum(share * part.mean(asked) for share, part in quick.parts))
        return means.reshape(len(entities), _CONTEXTS, *means.shape[1:]).mean(axis=1)

    distinct = (np.unique(column, return_inverse=True) for column in cells.T)
    levels = [averages(axis, own)[rows] for axis, (own, rows) in enumerate(distinct)]
    return averages(0, contexts[:, 0]).mean(axis=0), levels


def _shared_out(total: Floats, shifts: Floats) -> Floats:
    """Sources overlap, so each takes its own shift's share of the total, with its own sign where it can."""
    sizes = np.abs(shifts) + 1e-12
    scaled = shifts * np.abs(total) / np.maximum(np.abs(shifts.sum(axis=0)), sizes.sum(axis=0) / 3)
    return scaled + (total - scaled.sum(axis=0)) * sizes / sizes.sum(axis=0)
