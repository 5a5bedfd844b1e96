"""Which two axes name the same entities."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from arrayon.errors import ArrayonError
from arrayon.reading.direction import Mirrors
from arrayon.reading.labels import are_whole_numbers, overlap
from arrayon.reading.listing import Listing, Pair
from arrayon.reading.options import Columns, Options, numbered_names, pick, several
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.tables.headings import pairing

NEARLY_ALL = 0.9


def shared_pair(listing: Listing, options: Options) -> Pair | None:
    told = options.same_entities
    if told is not None and not isinstance(told, bool | np.bool_):
        return _named_pair(listing, told)
    if told is not None and not told:
        return None
    if listing.shared is not None:
        return listing.shared
    pairs = [pair for pair in combinations(range(len(listing.axes)), 2) if _can_share(listing, pair)]
    found = [pair for pair in pairs if _shows_sharing(listing, pair)] or _implied(listing, pairs, options)
    if not found and (told or options.undirected):
        raise ArrayonError(f"No two axes of an array of shape {listing.shape} can name the same entities.")
    found = _likeliest(listing, found)
    if len(found) > 1:
        raise _question_about_pairs(listing, found)
    return found[0] if found else None


def _implied(listing: Listing, pairs: list[Pair], options: Options) -> list[Pair]:
    """Where the data shows no pair: those that an option speaks of, since only one set has a direction."""
    if options.same_entities is None and listing.form == "dense" and listing.labelled:
        _refuse_near_match(listing)
    if options.same_entities or options.undirected or options.self_loops is not None:
        return pairs
    pairs = [pair for pair in pairs if _has_several(listing, pair)]
    if listing.form == "rows" and not listing.named:
        found = [pair for pair in pairs if _likeness(listing, pair) > 0]
        doubtful = options.undirected is None
    else:
        found = [pair for pair in pairs if options.undirected is not None and _likeness(listing, pair) > 0.5]
        doubtful = listing.labelled and all(are_whole_numbers(listing.labels[pair[0]]) for pair in found)
    if found and doubtful:
        raise _question_about_pairs(listing, sorted(found, key=lambda pair: -_likeness(listing, pair)))
    return found


def _question_about_pairs(listing: Listing, pairs: list[Pair]) -> OpenQuestionError:
    choices: list[str | bool]
    if len(listing.axes) > 2:
        doubt = f"Which two axes name the same entities, if any? They are {numbered_names(listing.axes)}."
        choices = [*(f"{first},{second}" for first, second in pairs[:3]), False]
    else:
        doubt = (
            "The two axes have labels in common. They may name the same entities, as in a network, "
            "or be numbered apart, as users and films are."
        )
        choices = [listing.valueless, not listing.valueless]
    return OpenQuestionError(doubt, *({"same_entities": choice} for choice in choices))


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
        raise OpenQuestionError(
            f"Rows and columns have nearly the same labels, but {rows.difference(columns)[0]!r} is only a "
            f"row and {columns.difference(rows)[0]!r} only a column. Spell them alike if that is a slip.",
            {"same_entities": True},
            {"same_entities": False},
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
    if len(common) == 0 or not _has_several(listing, pair) or not (same or listing.form == "rows"):
        return False
    if _headed_as_pair(listing, pair) or (listing.labelled and not listing.named and listing.form != "rows"):
        return True
    in_words = listing.labelled and not are_whole_numbers(common)
    # Three columns without a header are a knowledge graph's facts; numbered ones, only around a relation.
    if [listing.axes[axis] for axis in pair] == ["head", "tail"] and (in_words or pair == (0, 2)):
        return True
    if in_words:
        return 2 * len(common) >= min(len(first), len(second))
    return same and _is_symmetric(listing, pair)


def _has_several(listing: Listing, pair: Pair) -> bool:
    return max(listing.shape[axis] for axis in pair) > 1


def _headed_as_pair(listing: Listing, pair: Pair) -> bool:
    return listing.named and pairing(*(listing.axes[axis] for axis in pair)) is not None


def _is_symmetric(listing: Listing, pair: Pair) -> bool:
    return Mirrors(share(listing, pair), pair).symmetric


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
