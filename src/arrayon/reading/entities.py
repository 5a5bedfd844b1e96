"""Which two axes name the same entities."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.direction import Mirrors
from arrayon.reading.labels import are_whole_numbers, overlap
from arrayon.reading.listing import Listing, Pair
from arrayon.reading.options import Columns, Options, numbered_names, pick, several, spelled
from arrayon.reading.tables.headings import pairing

NEARLY_ALL = 0.9


def candidate_pairs(listing: Listing, options: Options) -> list[Pair]:
    """The shared pair, or none, or several, the likeliest first, between which only the user can choose."""
    told = options.same_entities
    if told is not None and not isinstance(told, bool | np.bool_):
        return [_named_pair(listing, told)]
    if told is not None and not told:
        return []
    if listing.shared is not None:
        return [listing.shared]
    pairs = [pair for pair in combinations(range(len(listing.axes)), 2) if _can_share(listing, pair)]
    found = [pair for pair in pairs if _shows_sharing(listing, pair)]
    if not found and told is None and listing.form == "dense" and listing.labelled:
        _refuse_near_match(listing)
    if not found and (told or options.undirected or options.self_loops is not None):
        found = pairs
    elif not found and options.undirected is not None:
        found = [pair for pair in pairs if _likeness(listing, pair) > 0.5]
    if not found and (told or options.undirected):
        raise ArrayonError(f"No two axes of an array of shape {listing.shape} can name the same entities.")
    guessing = told is None and options.undirected is None and _is_anonymous(listing, found)
    likeliest = _likeliest(listing, found)
    return likeliest + [pair for pair in found if guessing and pair not in likeliest]


def question_about_pairs(listing: Listing, pairs: list[Pair]) -> str:
    first, second = pairs[0]
    return (
        f"Which two axes name the same entities? They are {numbered_names(listing.axes)}. Give a pair, such "
        f"as {spelled('same_entities', f'{first},{second}')}, or {spelled('same_entities', False)}."
    )


def share(listing: Listing, pair: Pair) -> Listing:
    """Put both axes on one list of labels, so that they are matched by label and not by position."""
    first, second = (listing.labels[axis] for axis in pair)
    if listing.form != "rows" and (first.equals(second) or not listing.labelled):
        # If only one of the two came with labels, they go by position after all.
        own = second if are_whole_numbers(first) else first
        return replace(listing, labels=_on_both(listing, pair, own), shared=pair)
    if listing.form == "dense" and not len(first) == len(second) == overlap(first, second):
        listing = listing.with_zeros_listed()
    codes, union = first.append(second).factorize()
    ends = codes[listing.cells[:, pair] + np.array([0, len(first)], np.int32)]
    if listing.form == "rows" and listing.shared is None:
        ends, seen = pd.factorize(ends.ravel())
        union = union[seen]
    cells = listing.cells.copy()
    cells[:, pair] = ends.reshape(-1, 2)
    return replace(
        listing, labels=_on_both(listing, pair, pd.Index(union, dtype=object)), cells=cells, shared=pair
    )


def _on_both(listing: Listing, pair: Pair, labels: pd.Index) -> tuple[pd.Index, ...]:
    return tuple(labels if axis in pair else own for axis, own in enumerate(listing.labels))


def _refuse_near_match(listing: Listing) -> None:
    """A square matrix that is one but for the spelling of its labels would leak through its mirror."""
    rows, columns = listing.labels[:2]
    if len(listing.axes) > 2 or len(rows) != len(columns) or are_whole_numbers(rows):
        return
    letters = [own.str.casefold().str.replace(r"[\W_]", "", regex=True) for own in (rows, columns)]
    if overlap(rows, columns) < len(rows) and overlap(*letters) >= NEARLY_ALL * len(rows):
        raise ArrayonError(
            f"Rows and columns have nearly the same labels, but {rows.difference(columns)[0]!r} is only a "
            f"row and {columns.difference(rows)[0]!r} only a column. Spell them alike, or give "
            f"{spelled('same_entities', True)} or {spelled('same_entities', False)} to keep them as they are."
        )


def _named_pair(listing: Listing, told: Columns) -> Pair:
    axes = sorted({pick(axis, listing.axes, "axis") for axis in several(told)})
    if len(axes) != 2:
        raise ArrayonError(f"same_entities must be true, false or two different axes, not {told!r}.")
    if not _can_share(listing, (axes[0], axes[1])):
        raise ArrayonError(f"Axes {told!r} cannot name the same entities: the shape is {listing.shape}.")
    return axes[0], axes[1]


def _can_share(listing: Listing, pair: Pair) -> bool:
    return listing.labelled or listing.shape[pair[0]] == listing.shape[pair[1]]


def _shows_sharing(listing: Listing, pair: Pair) -> bool:
    first, second = (listing.labels[axis] for axis in pair)
    common = first[first.isin(second)] if listing.labelled else first
    same = len(first) == len(second) == len(common)
    if len(common) == 0 or max(len(first), len(second)) == 1 or not (same or listing.form == "rows"):
        return False
    if _headed_as_pair(listing, pair) or (listing.labelled and not listing.named):
        return True
    if listing.labelled and not are_whole_numbers(common):
        return 2 * len(common) >= min(len(first), len(second))
    return same and _is_symmetric(listing, pair)


def _headed_as_pair(listing: Listing, pair: Pair) -> bool:
    return listing.named and pairing(*(listing.axes[axis] for axis in pair)) is not None


def _is_symmetric(listing: Listing, pair: Pair) -> bool:
    return Mirrors(share(listing, pair), pair).symmetric


def _is_anonymous(listing: Listing, pairs: list[Pair]) -> bool:
    """Whether nothing but overlapping numbers speaks for these pairs."""
    axes = {axis for pair in pairs for axis in pair}
    bare = listing.labelled and not listing.named
    return bare and all(are_whole_numbers(listing.labels[axis]) for axis in axes)


def _likeness(listing: Listing, pair: Pair) -> float:
    first, second = (listing.labels[axis] for axis in pair)
    common = overlap(first, second) if listing.labelled else len(first)
    return common / (len(first) + len(second) - common)


def _likeliest(listing: Listing, pairs: list[Pair]) -> list[Pair]:
    if len(pairs) < 2:
        return pairs
    scores = {pair: (_headed_as_pair(listing, pair), _likeness(listing, pair)) for pair in pairs}
    best = [pair for pair in pairs if scores[pair] == max(scores.values())]
    symmetric = [pair for pair in best if len(best) > 1 and _is_symmetric(listing, pair)]
    return symmetric[:1] or best
