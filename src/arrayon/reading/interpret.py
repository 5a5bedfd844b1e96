"""From a listing to an array: the one validation that every source ends in."""

from dataclasses import replace

import numpy as np

from arrayon.data.entities import entity_sets
from arrayon.data.relational import RelationalArray, check_labels, possible_cells
from arrayon.errors import ArrayonError
from arrayon.reading.direction import Mirrors, lower_first
from arrayon.reading.entities import share, shared_pair
from arrayon.reading.kinds import as_categories, as_levels, infer_kind
from arrayon.reading.listing import Listing, check_shape
from arrayon.reading.options import Options, several
from arrayon.reading.questions import OpenQuestionError
from arrayon.reading.repeats import has_repeats, merge_repeats, question_about_repeats


def interpret(listing: Listing, options: Options) -> RelationalArray:
    """Settle what the source leaves open from the options, or from the data, or else ask."""
    check_shape(listing.shape)
    check_labels(listing.axes, listing.labels)
    options = options.or_else(**listing.stated)
    if listing.form != "dense":
        listing = replace(listing, unlisted=options.unlisted or listing.unlisted)
    source = listing
    listing = _settle_repeats(listing, options)
    listing = _settle_entities(listing, options)
    listing = _settle_direction(listing, source, options)
    listing, self_loops = _settle_diagonal(listing, options)
    complete = listing.form == "dense" or len(listing.cells) == _possible_cells(listing, self_loops)
    if listing.unlisted is None and not complete:
        raise _question_about_gaps(listing, self_loops)
    return _store(listing, options, self_loops, complete)


def with_axis_names(listing: Listing, options: Options) -> Listing:
    """For a source that has no columns to choose from, `axes` names the axes."""
    if options.drop is not None:
        raise ArrayonError("Only a table has columns to drop.")
    if options.axes is None:
        return listing
    names = tuple(map(str, several(options.axes)))
    if len(names) != len(listing.axes):
        raise ArrayonError(f"axes gives {len(names)} names, but the array's shape is {listing.shape}.")
    return replace(listing, axes=names, named=True)


def _settle_repeats(listing: Listing, options: Options) -> Listing:
    if not has_repeats(listing):
        return listing
    if options.duplicates is None:
        raise question_about_repeats(listing)
    return merge_repeats(listing, options.duplicates)


def _settle_entities(listing: Listing, options: Options) -> Listing:
    pair = shared_pair(listing, options)
    if pair is None and options.undirected:
        raise ArrayonError("Undirected data needs two axes that name the same entities.")
    if pair is None:
        return replace(listing, shared=None, undirected=False)
    return listing if listing.shared == pair else share(listing, pair)


def _settle_direction(listing: Listing, source: Listing, options: Options) -> Listing:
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
    raise OpenQuestionError(
        "No pair comes in both orders, so the links may have a direction or not.",
        {"undirected": True},
        {"undirected": False},
        {"same_entities": False},
    )


def _settle_diagonal(listing: Listing, options: Options) -> tuple[Listing, bool]:
    if listing.shared is None:
        return listing, True
    on_diagonal = listing.cells[:, listing.shared[0]] == listing.cells[:, listing.shared[1]]
    has_loops = np.nan_to_num(listing.values[on_diagonal]).any()
    given_in_full = len(listing.axes) > 2 and (listing.form == "dense" or on_diagonal.any())
    inferred = has_loops or given_in_full
    self_loops = bool(inferred if options.self_loops is None else options.self_loops)
    return listing if self_loops else listing.keep(~on_diagonal), self_loops


def _possible_cells(listing: Listing, self_loops: bool) -> int:
    return possible_cells(listing.shape, listing.shared, bool(listing.undirected), self_loops)


def _question_about_gaps(listing: Listing, self_loops: bool) -> OpenQuestionError:
    like_ratings = listing.shared is None and not (listing.values > 10).any()
    return OpenQuestionError(
        f"The table gives values for {len(listing.cells):,} of the {_possible_cells(listing, self_loops):,} "
        f"cells of {' x '.join(map(repr, listing.axes))}. The others may be zero, as with counts, "
        "or missing, as with ratings.",
        *({"unlisted": rule} for rule in (("missing", "zero") if like_ratings else ("zero", "missing"))),
    )


def _store(listing: Listing, options: Options, self_loops: bool, complete: bool) -> RelationalArray:
    unlisted_zeros = (_possible_cells(listing, self_loops) - len(listing.cells)) * (
        listing.unlisted == "zero"
    )
    kind = options.kind or ("ordinal" if options.levels is not None else infer_kind(listing, unlisted_zeros))
    # An edge list is links and absences even if every link happens to be there.
    zeros_given = complete and (listing.form == "dense" or listing.unlisted != "zero" or 0 in listing.values)
    if zeros_given and (
        kind in ("binary", "count") or (kind != "categorical" and options.unlisted == "zero")
    ):
        listing = replace(listing.keep(listing.values != 0), unlisted="zero")
    elif zeros_given:
        listing, zeros_given = _every_cell_listed(listing, self_loops), False
    if kind == "categorical":
        listing = as_categories(listing)
    listing, levels = as_levels(listing, options) if kind == "ordinal" else (listing, ())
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
        levels=levels,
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
        raise OpenQuestionError(
            "Every observed cell is 1, so nothing shows what a 0 looks like. Add the cells that are 0, "
            "unless they are those that a file leaves out or empty.",
            {"unlisted": "zero"},
        )
