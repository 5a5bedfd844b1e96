"""Cells that a source lists more than once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.listing import Listing
from arrayon.reading.options import Duplicates, spelled
from arrayon.reading.questions import OpenQuestionError


def has_repeats(listing: Listing) -> bool:
    return listing.form != "dense" and bool((np.diff(np.sort(listing.keys())) == 0).any())


def question_about_repeats(listing: Listing) -> OpenQuestionError:
    keys = listing.keys()
    repeated = pd.Index(keys).duplicated()
    again = int(np.argmax(repeated))
    first = int(np.argmax(keys == keys[again]))
    places = f" (in {listing.place(first)} and {listing.place(again)})" if listing.place else ""
    return OpenQuestionError(
        f"Cell {listing.name_cell(listing.cells[again])} is listed more than once{places}; repeats in all: "
        f"{repeated.sum():,}. Duplicates can become their sum, mean, max, min, first or last.",
        {"duplicates": "sum"},
        {"duplicates": "first"},
    )


def merge_repeats(listing: Listing, rule: Duplicates) -> Listing:
    """One row for each cell, where it was first seen. Unobserved repeats are passed over."""
    if listing.categories and rule not in ("first", "last"):
        raise ArrayonError(f"Categories have no {rule}. Give {spelled(duplicates='first')} or last.")
    keys = listing.keys()
    groups = pd.Series(listing.values).groupby(keys, sort=False)
    merged = groups.sum(min_count=1) if rule == "sum" else groups.agg(rule)
    return replace(listing.keep(~pd.Index(keys).duplicated()), values=merged.to_numpy())
