"""Whether a cell and its mirror are one observation."""

from dataclasses import replace

import numpy as np

from arrayon.arrays import Bools, Floats
from arrayon.errors import ArrayonError
from arrayon.reading.listing import Listing, Pair

ROUNDING = 1e-6
"""The relative error that arithmetic in single precision leaves."""


def lower_first(listing: Listing, pair: Pair) -> Listing:
    cells = listing.cells.copy()
    cells[:, pair] = np.sort(cells[:, pair], axis=1)
    return replace(listing, cells=cells)


def _differ(own: Floats, other: Floats) -> Bools:
    """By more than rounding, as in a matrix of correlations. Whole numbers are exact."""
    differ = (own < other) | (own > other)
    rounded = differ & ((own != np.floor(own)) | (other != np.floor(other)))
    if rounded.any():
        # What should be zero is off by a part of the usual value, not of itself.
        near_zero = ROUNDING**2 * np.nanmedian(np.abs(own))
        differ[rounded] = ~np.isclose(own[rounded], other[rounded], ROUNDING, near_zero)
    return differ


class Mirrors:
    """Each listed cell beside its mirror over two axes of equal labels. No cell may be listed twice."""

    def __init__(self, listing: Listing, pair: Pair) -> None:
        self.pair = pair
        self.listing = listing = listing.in_order()
        self.side = np.sign(listing.cells[:, pair[1]] - listing.cells[:, pair[0]])
        self.listed, self.values = self._look_up()
        self.differ = _differ(listing.values, self.values)

    @property
    def one_way(self) -> bool:
        """Whether there are pairs, and none of them comes in both orders."""
        observed = (self.side != 0) & ~np.isnan(self.listing.values)
        mirrored = ~np.isnan(self.values) & (self.listed | (self.listing.form != "rows"))
        return bool(observed.any() and not (observed & mirrored).any())

    @property
    def symmetric(self) -> bool:
        """Whether most observed pairs have an observed mirror, some are not zero, and none differs."""
        own = self.listing.values
        observed = (self.side != 0) & ~np.isnan(own)
        agree = observed & ~np.isnan(self.values)
        return bool(not self.differ.any() and own[agree].any() and 2 * agree.sum() >= observed.sum())

    def fold(self) -> Listing:
        """The listing with each pair once, lower position first."""
        listing = self.listing
        # An edge list, or one triangle of a sparse matrix, lets one order stand for both.
        triangle = (self.side >= 0).all() or (self.side <= 0).all()
        binding = self.listed | (listing.form == "dense" or (listing.form == "sparse" and not triangle))
        self._refuse(self.differ & binding)
        values = np.where(np.isnan(listing.values) & binding, self.values, listing.values)
        return lower_first(replace(listing, values=values).keep((self.side >= 0) | ~self.listed), self.pair)

    def _look_up(self) -> tuple[Bools, Floats]:
        keys, wanted = self.listing.keys(), self.listing.keys(self.pair)
        listed = np.zeros(len(keys), bool)
        values = np.full(len(keys), 0.0 if self.listing.unlisted == "zero" else np.nan)
        # With both sides sorted, the search stays in the processor's cache.
        asked = np.argsort(wanted)
        wanted = wanted[asked]
        rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found = keys[rows] == wanted
        listed[asked[found]], values[asked[found]] = True, self.listing.values[rows[found]]
        return listed, values

    def _refuse(self, differing: Bools) -> None:
        if not differing.any():
            return
        listing, row = self.listing, np.argmax(differing)
        mirror = listing.cells[row].copy()
        mirror[list(self.pair)] = mirror[list(self.pair[::-1])]
        own, other = (
            repr(listing.categories[int(value) - 1]) if listing.categories else f"{value:.15g}"
            for value in (listing.values[row], self.values[row])
        )
        raise ArrayonError(
            f"The data is said to be undirected, but cell {listing.name_cell(listing.cells[row])} "
            f"holds {own} and cell {listing.name_cell(mirror)} holds {other}."
        )
