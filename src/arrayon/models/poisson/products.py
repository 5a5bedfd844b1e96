"""Sums over cells of the products of their entities' factors.

The factors of all axes are stacked, a row an entity and a column a component. A cell is given by its rows.
"""

import numpy as np

from arrayon.arrays import Cells, Floats, Rng
from arrayon.compiled import kernel

_NO_AXIS = -1
_ONE_BY_ONE = 64
"""Larger counts are divided by one multinomial draw."""
_BATCH = 10_000


def intensities(factors: Floats, rates: Floats, rows: Cells) -> Floats:
    totals = np.empty(len(rows))
    _intensities(factors, rates, rows, np.empty_like(rates), totals)
    return totals


def add_exposures(
    factors: Floats, rates: Floats, rows: Cells, signs: Floats, axis: int, exposures: Floats
) -> None:
    """To the row of each cell's entity on an axis, add its sign times the product of everything else."""
    _add_exposures(factors, rates, rows, signs, axis, np.empty_like(rates), exposures)


def allocate(factors: Floats, rates: Floats, rows: Cells, hidden: Floats, rng: Rng) -> Floats:
    """Divide each cell's hidden count among the components, and sum the parts by entity."""
    counts = np.zeros_like(factors)
    _allocate(factors, rates, rows, hidden, rng, np.empty_like(rates), counts)
    large = np.flatnonzero(hidden > _ONE_BY_ONE)
    for start in range(0, len(large), _BATCH):
        cells = large[start : start + _BATCH]
        products = rates * factors[rows[cells]].prod(axis=1)
        parts = rng.multinomial(
            hidden[cells].astype(np.int64), products / products.sum(axis=1, keepdims=True)
        )
        np.add.at(counts, rows[cells], parts[:, None].astype(float))
    return counts


@kernel
def _multiply(factors: Floats, rates: Floats, cell: Cells, skipped: int, products: Floats) -> None:
    for k in range(len(rates)):
        products[k] = rates[k]
    for axis, row in enumerate(cell):
        if axis != skipped:
            for k in range(len(rates)):
                products[k] *= factors[row, k]


@kernel
def _intensities(factors: Floats, rates: Floats, rows: Cells, products: Floats, totals: Floats) -> None:
    for index, cell in enumerate(rows):
        _multiply(factors, rates, cell, _NO_AXIS, products)
        total = 0.0
        for product in products:
            total += product
        totals[index] = total


@kernel
def _add_exposures(
    factors: Floats, rates: Floats, rows: Cells, signs: Floats, axis: int, products: Floats, exposures: Floats
) -> None:
    for index, cell in enumerate(rows):
        _multiply(factors, rates, cell, axis, products)
        sign, exposure = signs[index], exposures[cell[axis]]
        for k in range(len(rates)):
            exposure[k] += sign * products[k]


@kernel
def _allocate(
    factors: Floats, rates: Floats, rows: Cells, hidden: Floats, rng: Rng, products: Floats, counts: Floats
) -> None:
    for index, cell in enumerate(rows):
        if not 0 < hidden[index] <= _ONE_BY_ONE:
            continue
        _multiply(factors, rates, cell, _NO_AXIS, products)
        total = 0.0
        for k in range(len(rates)):
            total += products[k]
            products[k] = total
        for _ in range(int(hidden[index])):
            point, chosen = rng.random() * total, 0
            for k in range(len(rates) - 1):
                chosen += products[k] <= point
            for row in cell:
                counts[row, chosen] += 1
