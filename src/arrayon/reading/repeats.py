"""Cells that a source lists more than once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.listing import Listing
from arrayon.reading.options import Duplicates, spelled


def question_about_repeats(listing: Listing) -> str | None:
    keys = listing.keys()
    repeats = np.count_nonzero(np.diff(np.sort(keys)) == 0)
    if not repeats:
        return None
    again = int(np.argmax(pd.Index(keys).duplicated()))
    first = int(np.argmax(keys == keys[again]))
    places = f" (in {listing.place(first)} and {listing.place(again)})" if listing.place else ""
    return (
        f"Cell {listing.name_cell(listing.cells[again])} is listed more than once{places}; "
        f"repeats in all: {repeats:,}. Give {spelled('duplicates', 'sum')} to add them up, "
        f"{spelled('duplicates', 'first')} to keep one, or last, mean, max or min."
    )


def merge_repeats(listing: Listing, rule: Duplicates) -> Listing:
    """One row for each cell, where it was first seen. Unobserved repeats are passed over."""
    if listing.categories and rule not in ("first", "last"):
        raise ArrayonError(f"Categories have no {rule}. Give {spelled('duplicates', 'first')} or last.")
    keys = listing.keys()
    groups = pd.Series(listing.values).groupby(keys, sort=False)
    merged = groups.sum(min_count=1) if rule == "sum" else groups.agg(rule)
    return replace(listing.keep(~pd.Index(keys).duplicated()), values=merged.to_numpy())
