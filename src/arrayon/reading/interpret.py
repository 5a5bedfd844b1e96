"""From a listing to an array: the one validation that every source ends in."""

import math
from dataclasses import replace

import numpy as np

from arrayon.data.entities import entity_sets
from arrayon.data.relational import RelationalArray, check_labels, possible_cells
from arrayon.errors import ArrayonError
from arrayon.reading.direction import Mirrors, lower_first
from arrayon.reading.entities import candidate_pairs, question_about_pairs, share
from arrayon.reading.kinds import as_categories, infer_kind
from arrayon.reading.listing import Listing, Pair, check_shape
from arrayon.reading.options import Options, several, spelled
from arrayon.reading.repeats import merge_repeats, question_about_repeats

_MANY_ENTITIES = 1000


def interpret(listing: Listing, options: Options) -> RelationalArray:
    """Settle what the source leaves open from the options, or from the data, or else ask."""
    check_shape(listing.shape)
    check_labels(listing.axes, listing.labels)
    if listing.form != "dense":
        listing = replace(listing, unlisted=options.unlisted or listing.unlisted)
    # Each step adds its question and goes on with a guess, so that one message can hold them all.
    questions: list[str] = []
    source = listing
    listing = _settle_repeats(listing, options, questions)
    listing = _settle_entities(listing, options, questions)
    listing = _settle_direction(listing, source, options, questions)
    listing, self_loops = _settle_diagonal(listing, options)
    complete = listing.form == "dense" or len(listing.cells) == _possible_cells(listing, self_loops)
    if listing.unlisted is None and not complete:
        questions.append(_question_about_gaps(listing, self_loops))
    if questions:
        raise ArrayonError("\n".join(questions))
    return _store(listing, options, self_loops, complete)


def with_axis_names(listing: Listing, options: Options) -> Listing:
    """For a source that has no columns to choose from, `axes` names the axes."""
    if options.axes is None:
        return listing
    names = tuple(map(str, several(options.axes)))
    if len(names) != len(listing.axes):
        raise ArrayonError(f"axes gives {len(names)} names, but the array's shape is {listing.shape}.")
    return replace(listing, axes=names, named=True)


def _settle_repeats(listing: Listing, options: Options, questions: list[str]) -> Listing:
    question = None if listing.form == "dense" else question_about_repeats(listing)
    if question is None:
        return listing
    if options.duplicates is None:
        questions.append(question)
    return merge_repeats(listing, options.duplicates or "first")


def _settle_entities(listing: Listing, options: Options, questions: list[str]) -> Listing:
    pairs = candidate_pairs(listing, options)
    if len(pairs) > 1:
        questions.append(question_about_pairs(listing, pairs))
    if not pairs and options.undirected:
        raise ArrayonError("Undirected data needs two axes that name the same entities.")
    if not pairs:
        return replace(listing, shared=None, undirected=False)
    return listing if listing.shared == pairs[0] else share(listing, pairs[0])


def _settle_direction(listing: Listing, source: Listing, options: Options, questions: list[str]) -> Listing:
    if listing.shared is None or (options.undirected is not None and not options.undirected):
        return replace(listing, undirected=False)
    mirrors = Mirrors(listing, listing.shared)
    if options.undirected or listing.undirected or mirrors.symmetric:
        if options.duplicates is not None and listing.form == "rows" and not mirrors.symmetric:
            # From the source's rows, since a mean of means or the last of two lasts would be wrong.
            rows = source if source.shared == listing.shared else share(source, listing.shared)
            rows = merge_repeats(lower_first(rows, listing.shared), options.duplicates)
            return replace(rows, undirected=True)
        return replace(mirrors.fold(), undirected=True)
    if listing.undirected is not None or not mirrors.one_way:
        return replace(mirrors.listing, undirected=False)  # sorted already, which spares the array its sort
    questions.append(
        f"No pair comes in both orders, so the links may have a direction or not. Give "
        f"{spelled('undirected', True)} or {spelled('undirected', False)}; "
        f"or {spelled('same_entities', False)} if the two ends are different kinds of thing."
    )
    return replace(listing, undirected=True)


def _settle_diagonal(listing: Listing, options: Options) -> tuple[Listing, bool]:
    if listing.shared is None:
        return listing, True
    on_diagonal = listing.cells[:, listing.shared[0]] == listing.cells[:, listing.shared[1]]
    has_loops = np.nan_to_num(listing.values[on_diagonal]).any()
    given_in_full = len(listing.axes) > 2 and (listing.form == "dense" or on_diagonal.any())
    inferred = has_loops or given_in_full or _is_vast(listing, listing.shared)
    self_loops = bool(inferred if options.self_loops is None else options.self_loops)
    return listing if self_loops else listing.keep(~on_diagonal), self_loops


def _is_vast(listing: Listing, pair: Pair) -> bool:
    """Whether the diagonal is too long to list as unobserved, and so slight a part that zeros will do."""
    entities = listing.shape[pair[0]]
    outnumbers = math.prod(listing.shape) // entities > max(len(listing.cells), entities)
    return listing.unlisted == "zero" and entities >= _MANY_ENTITIES and outnumbers


def _possible_cells(listing: Listing, self_loops: bool) -> int:
    return possible_cells(listing.shape, listing.shared, bool(listing.undirected), self_loops)


def _question_about_gaps(listing: Listing, self_loops: bool) -> str:
    return (
        f"The table gives values for {len(listing.cells):,} of the {_possible_cells(listing, self_loops):,} "
        f"cells of {' x '.join(map(repr, listing.axes))}. Give {spelled('unlisted', 'zero')} if the others "
        f"are zero, as with counts, or {spelled('unlisted', 'missing')} if they are unknown, as with ratings."
    )


def _store(listing: Listing, options: Options, self_loops: bool, complete: bool) -> RelationalArray:
    unlisted_zeros = listing.unlisted == "zero" and len(listing.cells) < _possible_cells(listing, self_loops)
    kind = options.kind or infer_kind(listing, unlisted_zeros)
    # An edge list is links and absences even if every link happens to be there.
    zeros_given = complete and (listing.form == "dense" or listing.unlisted != "zero" or 0 in listing.values)
    if zeros_given and (kind in ("binary", "count") or (kind == "real" and options.unlisted == "zero")):
        listing = replace(listing.keep(listing.values != 0), unlisted="zero")
    elif zeros_given:
        listing, zeros_given = _every_cell_listed(listing, self_loops), False
    if kind == "categorical":
        listing = as_categories(listing)
    observed = ~np.isnan(listing.values)
    data = RelationalArray(
        listing.axes,
        entity_sets(listing.labels, listing.shared),
        listing.cells[observed],
        listing.values[observed],
        kind,
        listing.unlisted or "missing",
        unobserved=listing.cells[~observed],
        categories=listing.categories,
        undirected=bool(listing.undirected),
        self_loops=self_loops,
        zeros_given=zeros_given,
        layout=listing.layout,
        originals=listing.originals,
    )
    _check_informative(data)
    return data


def _every_cell_listed(listing: Listing, self_loops: bool) -> Listing:
    if listing.form != "dense":
        return replace(listing, unlisted="missing")
    listing = listing.with_zeros_listed()
    if listing.shared is None:
        return listing
    first, second = listing.cells[:, listing.shared].T
    return listing.keep(((first <= second) | (not listing.undirected)) & ((first != second) | self_loops))


def _check_informative(data: RelationalArray) -> None:
    if data.n_observed == 0:
        raise ArrayonError("No cell is observed, so there is nothing to learn from.")
    if data.kind == "binary" and data.n_nonzero == data.n_observed:
        raise ArrayonError(
            "Every observed cell is 1, so nothing shows what a 0 looks like. Add the cells that are 0 or, if "
            f"the cells that are left out or empty in a file are 0, give {spelled('unlisted', 'zero')}."
        )
