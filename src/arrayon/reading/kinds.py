"""The kind of the values, and the form in which an array of that kind is stored."""

from dataclasses import replace

import numpy as np

from arrayon.data.relational import check_categories
from arrayon.families.categorical import NOT_LISTED
from arrayon.families.count import MAX_COUNT
from arrayon.families.table import Kind
from arrayon.reading.labels import as_text
from arrayon.reading.listing import Listing

HIGHEST_RATING = 10


def infer_kind(listing: Listing, unlisted_zeros: bool) -> Kind:
    values = listing.values[~np.isnan(listing.values)]
    lowest, highest = values.min(initial=0 if unlisted_zeros else 1), values.max(initial=0)
    if listing.categories:
        return "categorical"
    if (values != np.floor(values)).any() or highest >= MAX_COUNT:
        return "real"
    if lowest >= -1 and highest <= 1:
        return "binary" if lowest >= 0 else "categorical"
    return "real" if lowest < 0 or (lowest > 0 and highest <= HIGHEST_RATING) else "count"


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
