"""The kind of the values, and the form in which an array of that kind is stored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from arrayon.data.relational import check_categories
from arrayon.errors import ArrayonError
from arrayon.families.categorical import NOT_LISTED
from arrayon.families.count import MAX_COUNT
from arrayon.families.table import Kind
from arrayon.reading.labels import as_text
from arrayon.reading.listing import Listing
from arrayon.reading.options import Options, spelled
from arrayon.reading.values import is_number, read_values

_LONGEST_SCALE = 10
"""The most steps of a scale of ratings, and the furthest that it reaches from zero."""
_BUSY_TOP_CELLS, _BUSY_TOP_SHARE = 10, 0.03
"""Counts thin out towards their largest. A scale from zero ends at a level that has this many cells."""


def infer_kind(listing: Listing, unlisted_zeros: int) -> Kind:
    if listing.categories:
        return "categorical"
    values = listing.values[~np.isnan(listing.values)]
    if not len(values):
        return "binary"
    zeros = unlisted_zeros + np.count_nonzero(values == 0)
    lowest, highest = (extreme(values, initial=0 if zeros else values[0]) for extreme in (np.min, np.max))
    if (values != np.floor(values)).any() or highest >= MAX_COUNT:
        half_stars = (
            2 * values == np.floor(2 * values)
        ).all() and 0 < lowest < 2 < highest <= _LONGEST_SCALE / 2
        return "ordinal" if half_stars else "real"
    if lowest >= -1 and highest <= 1:
        return "binary" if lowest >= 0 else "categorical"
    short = max(highest, -lowest, highest - lowest) <= _LONGEST_SCALE
    if lowest != 0:
        return "ordinal" if short and lowest < highest else "real" if short or lowest < 0 else "count"
    size = len(values) + unlisted_zeros
    busy_top = np.count_nonzero(values == highest) >= max(_BUSY_TOP_CELLS, _BUSY_TOP_SHARE * size)
    return "ordinal" if short and busy_top and 2 * zeros < size else "count"


def as_levels(listing: Listing, options: Options) -> tuple[Listing, tuple[float, ...]]:
    """Numbers stay as they are, beside their levels. Text becomes positions in its levels."""
    zero, given = listing.unlisted == "zero", options.level_names
    if listing.categories or not all(map(is_number, given)):
        return _as_named_levels(listing, given), ()
    levels = np.unique(np.append(listing.values[~np.isnan(listing.values)], [0.0] * zero))
    if given:
        levels = read_values(given, lambda entry: "levels", Options()).numbers
        if (np.diff(levels) <= 0).any():
            raise ArrayonError(f"Levels that are numbers must rise, unlike {', '.join(given)}.")
        levels = np.union1d(levels, [0.0] * zero)
    elif steps := [
        step for step in (1, 0.5) if not (levels % step).any() and np.ptp(levels) <= _LONGEST_SCALE
    ]:
        levels = np.arange(levels[0], levels[-1] + steps[0], steps[0])  # with those that no one chose
    _check_levels(len(levels))
    return listing, tuple(levels.tolist())


def _as_named_levels(listing: Listing, given: list[str]) -> Listing:
    listing = as_categories(listing)
    if not given:
        found = ",".join(name for name in listing.categories if name != NOT_LISTED)
        raise ArrayonError(f"Give the order of the values, lowest first, as in {spelled(levels=found)}.")
    names = pd.Index([NOT_LISTED] * (listing.unlisted == "zero") + given)
    if not names.str.casefold().is_unique:
        raise ArrayonError(f"A level stands twice in {', '.join(given)}.")
    _check_levels(len(names))
    places = names.str.casefold().get_indexer([name.casefold() for name in listing.categories])
    places[0] *= listing.unlisted != "zero"
    if (places < 0).any():
        raise ArrayonError(f"The value {listing.categories[places.argmin()]!r} is not among the levels.")
    values = np.append(places, np.nan)[np.nan_to_num(listing.values, nan=-1).astype(int)]
    return replace(listing, values=values, categories=tuple(names))


def _check_levels(count: int) -> None:
    check_categories(count)
    if count < 2:
        raise ArrayonError("Ordinal data needs at least two levels. Name them all with levels (--levels).")


def as_categories(listing: Listing) -> Listing:
    """Values as positions from 0 in the categories. If unlisted cells are zero, zero comes first."""
    zero_first = listing.unlisted == "zero"
    if listing.categories and zero_first:
        return replace(listing, categories=(NOT_LISTED, *listing.categories))
    if listing.categories:
        return replace(listing, values=listing.values - 1)
    observed = ~np.isnan(listing.values)
    levels, codes = np.unique(np.append(listing.values[observed], [0.0] * zero_first), return_inverse=True)
    check_categories(len(levels))
    order = np.argsort(levels != 0, kind="stable") if zero_first else np.arange(len(levels))
    values = listing.values.copy()
    values[observed] = np.argsort(order)[codes[: observed.sum()]]
    return replace(listing, values=values, categories=tuple(map(as_text, levels[order])))
