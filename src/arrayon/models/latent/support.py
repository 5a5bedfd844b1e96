"""The cells at which latent values are worked out: all of them by matrix products, or a list of them.

Each operation returns latent values as `(channels, cells)`, and a vector-Jacobian product, which takes a
gradient with respect to those values back to the operation's arguments.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import vector_kernel
from arrayon.data.relational import RelationalArray
from arrayon.models.latent.layout import Layout

type PairVjp = Callable[[Floats], tuple[Floats, Floats]]

ROOT_HALF = 0.5**0.5
LISTED_COST = 8
"""How many cells of a matrix product cost as much as one listed cell."""


class Support(ABC):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.kept: dict[str, Any] = {}
        """What terms have worked out for these cells."""

    @property
    @abstractmethod
    def cells(self) -> Cells: ...

    @abstractmethod
    def product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        """`rows[i] @ loadings[s, j]` for row `i` and column `j` of slice `s`."""

    @abstractmethod
    def symmetric_product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        """The product plus its transpose, over the root of two."""

    @abstractmethod
    def add_terms(self, latent: Floats, row_terms: Floats, column_terms: Floats) -> PairVjp:
        """Add `row_terms[s, i] + column_terms[s, j]` in place."""


class Dense(Support):
    """Every cell."""

    @cached_property
    def cells(self) -> Cells:
        order = [*range(2, len(self.layout.axes)), 1, 0]
        places = np.indices([self.layout.sizes[place] for place in order], np.int32).reshape(len(order), -1)
        return places[np.argsort([self.layout.axes[place] for place in order])].T

    def product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        flat = loadings.reshape(self.layout.slices * self.layout.columns, rows.shape[1])

        def vjp(gradient: Floats) -> tuple[Floats, Floats]:
            gradient = gradient.reshape(len(flat), len(rows))
            return np.dot(gradient.T, flat), np.dot(gradient, rows).reshape(loadings.shape)

        return np.dot(flat, rows.T).reshape(self.layout.channels, -1), vjp

    def symmetric_product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        latent, vjp = self.product(rows, loadings)
        return self._symmetrised(latent), lambda gradient: vjp(self._symmetrised(gradient))

    def add_terms(self, latent: Floats, row_terms: Floats, column_terms: Floats) -> PairVjp:
        def vjp(gradient: Floats) -> tuple[Floats, Floats]:
            sums = np.zeros_like(row_terms), np.zeros_like(column_terms)
            _sum_margins(self._stacked(gradient), *sums)
            return sums

        _add_margins(self._stacked(latent), row_terms, column_terms)
        return vjp

    def _stacked(self, latent: Floats) -> Floats:
        return latent.reshape(-1, self.layout.columns, self.layout.rows)

    def _symmetrised(self, latent: Floats) -> Floats:
        stacked = self._stacked(latent)
        both = np.add(stacked, stacked.swapaxes(1, 2), order="C")
        both *= ROOT_HALF
        return both.reshape(latent.shape)


class Listed(Support):
    """Some cells. A cell's value does not depend on which others are listed."""

    def __init__(self, layout: Layout, cells: Cells) -> None:
        super().__init__(layout)
        self._cells, self.places = cells, layout.locate(cells)

    @property
    def cells(self) -> Cells:
        return self._cells

    def product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        return self._product(rows, loadings, self.places)

    def symmetric_product(self, rows: Floats, loadings: Floats) -> tuple[Floats, PairVjp]:
        forth, forth_vjp = self._product(rows, loadings, self.places)
        back, back_vjp = self._product(rows, loadings, self.places[[0, 2, 1]])

        def vjp(gradient: Floats) -> tuple[Floats, Floats]:
            one, other = forth_vjp(gradient), back_vjp(gradient)
            return (one[0] + other[0]) * ROOT_HALF, (one[1] + other[1]) * ROOT_HALF

        return (forth + back) * ROOT_HALF, vjp

    def add_terms(self, latent: Floats, row_terms: Floats, column_terms: Floats) -> PairVjp:
        def vjp(gradient: Floats) -> tuple[Floats, Floats]:
            sums = np.zeros_like(row_terms), np.zeros_like(column_terms)
            _scatter_terms(self.places, gradient, *sums)
            return sums

        _gather_terms(self.places, latent, row_terms, column_terms)
        return vjp

    def _product(self, rows: Floats, loadings: Floats, places: Ints) -> tuple[Floats, PairVjp]:
        rows, loadings = np.ascontiguousarray(rows), np.ascontiguousarray(loadings)

        def vjp(gradient: Floats) -> tuple[Floats, Floats]:
            sums = np.zeros_like(rows), np.zeros_like(loadings)
            _scatter_products(places, gradient, rows, loadings, *sums)
            return sums

        latent = np.empty((self.layout.channels, places.shape[1]), np.float32)
        _gather_products(places, latent, rows, loadings)
        return latent, vjp


def observed(data: RelationalArray, layout: Layout, listed: bool) -> tuple[Support, Floats]:
    """A support that holds the observed cells, and its values, NaN where unobserved."""
    if listed:
        cells = data.observed_cells()
        values = data.values_at(cells)
        # A kernel may be faster on runs of one value.
        order = np.argsort(values, kind="stable") if data.family.finite else slice(None)
        return Listed(layout, cells[order]), values[order]
    return Dense(layout), layout.stack(data.to_numpy(mirror=False))


@vector_kernel
def _add_margins(latent: Floats, row_terms: Floats, column_terms: Floats) -> None:
    for s in range(latent.shape[0]):
        for j in range(latent.shape[1]):
            term = column_terms[s, j]
            for i in range(latent.shape[2]):
                latent[s, j, i] += row_terms[s, i] + term


@vector_kernel
def _sum_margins(gradient: Floats, row_sums: Floats, column_sums: Floats) -> None:
    for s in range(gradient.shape[0]):
        for j in range(gradient.shape[1]):
            total = np.float32(0)
            for i in range(gradient.shape[2]):
                row_sums[s, i] += gradient[s, j, i]
                total += gradient[s, j, i]
            column_sums[s, j] = total


@vector_kernel
def place(places: Ints, cell: int, first_slice: int) -> tuple[np.uintp, np.uintp, np.uintp]:
    """A listed cell's slice, column and row; unsigned, which spares Numba's check for negative indices."""
    return np.uintp(first_slice + places[0, cell]), np.uintp(places[1, cell]), np.uintp(places[2, cell])


@vector_kernel
def _gather_terms(places: Ints, latent: Floats, row_terms: Floats, column_terms: Floats) -> None:
    layers = len(row_terms) // len(latent)
    for channel in range(len(latent)):
        for cell in range(places.shape[1]):
            s, j, i = place(places, cell, channel * layers)
            latent[channel, cell] += row_terms[s, i] + column_terms[s, j]


@vector_kernel
def _scatter_terms(places: Ints, gradient: Floats, row_sums: Floats, column_sums: Floats) -> None:
    layers = len(row_sums) // len(gradient)
    for channel in range(len(gradient)):
        for cell in range(places.shape[1]):
            s, j, i = place(places, cell, channel * layers)
            row_sums[s, i] += gradient[channel, cell]
            column_sums[s, j] += gradient[channel, cell]


@vector_kernel
def _gather_products(places: Ints, latent: Floats, rows: Floats, loadings: Floats) -> None:
    layers = len(loadings) // len(latent)
    for channel in range(len(latent)):
        for cell in range(places.shape[1]):
            s, j, i = place(places, cell, channel * layers)
            total = np.float32(0)
            for k in range(rows.shape[1]):
                total += rows[i, k] * loadings[s, j, k]
            latent[channel, cell] = total


@vector_kernel
def _scatter_products(
    places: Ints, gradient: Floats, rows: Floats, loadings: Floats, row_sums: Floats, loading_sums: Floats
) -> None:
    layers = len(loadings) // len(gradient)
    for channel in range(len(gradient)):
        for cell in range(places.shape[1]):
            s, j, i = place(places, cell, channel * layers)
            weight = gradient[channel, cell]
            for k in range(rows.shape[1]):
                row_sums[i, k] += weight * loadings[s, j, k]
            for k in range(rows.shape[1]):
                loading_sums[s, j, k] += weight * rows[i, k]
