"""From the options for side information to an array that holds it."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayon.arrays import Cells, Floats
from arrayon.data.regressors import MOST_LEVELS, regressors
from arrayon.data.relational import RelationalArray
from arrayon.data.side import Similarity, Variable
from arrayon.errors import ArrayonError
from arrayon.reading.arrivals import with_labels
from arrayon.reading.arrow import as_pandas
from arrayon.reading.labels import as_text
from arrayon.reading.listing import Listing
from arrayon.reading.options import Columns, Options, pick, several
from arrayon.reading.side_tables import SideTable
from arrayon.reading.tables.matrix import refuse_totals

MAX_COMPARED = 10_000
"""Entities in a table of similarities, whose matrix takes 400 MB."""
MAX_REGRESSORS = 500
_CHECKED_CELLS = 20_000
_ALIKE = 1e-6
"""Of a regressor's variance: what may be left unexplained by the values, or by the ones before it."""


@dataclass(frozen=True)
class SideOptions:
    """`arrayon.read` describes each field."""

    covariates: Any = None
    attributes: Any = None
    similarities: Any = None
    distances: Any = None
    exposure: Any = None
    categorical: Columns | None = None

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> SideOptions:
        return cls(**{field.name: given.pop(field.name, None) for field in fields(cls)})

    @property
    def columns(self) -> tuple[str, ...]:
        """Of the array's own table, or attributes of a graph's edges."""
        return (*_names(self.covariates), *_names(self.exposure))

    def is_category(self, name: str) -> bool:
        return name.casefold() in {as_text(own).casefold() for own in several(self.categorical or ())}


def attach(
    data: RelationalArray, listing: Listing | None, side: SideOptions, options: Options
) -> RelationalArray:
    """`listing` is the source's, in which names are looked up."""
    if all(getattr(side, field.name) is None for field in fields(side)):
        return data
    data = with_entities_described(data, listing, side, options, as_known=True)
    own, variables = _own_columns(data, listing, side), {}
    for kind in ("covariates", "exposure"):
        tables = [SideTable.of(source, kind, options) for source in _tables(getattr(side, kind))]
        if own is not None and (names := _names(getattr(side, kind))):
            picked = [data.ndim + side.columns.index(name) for name in names]
            tables.insert(0, own._replace(frame=own.frame.iloc[:, [*range(data.ndim), *picked]]))
        variables[kind] = [each for table in tables for each in _covariates(table, data, side, options)]
    known = replace(data.side, covariates=(*data.side.covariates, *variables["covariates"]))
    if variables["exposure"]:
        exposure = _checked_exposure(data, variables["exposure"])
        known = replace(known, exposure=exposure, typical_exposure=float(np.median(exposure.values)))
    every = {own.name.casefold() for own in known.variables}
    for name in several(side.categorical or ()):
        if as_text(name).casefold() not in every:
            raise ArrayonError(f"categorical names {name!r}, which is no covariate or attribute.")
    _check_regressors(data := replace(data, side=known))
    return data


def with_entities_described(
    data: RelationalArray, listing: Listing | None, side: SideOptions, options: Options, as_known: bool
) -> RelationalArray:
    """With attributes and similarities, and any entities that only they name.

    Unless they are `as_known` from the start, they can only add to the array's own.
    """
    for axis, source in _by_axis(data, side.attributes, listing):
        table = SideTable.of(source, "attributes", options)
        data = _with_attributes(data, axis, table, side, options, as_known)
    for is_distance, sources in enumerate((side.similarities, side.distances)):
        for axis, source in _by_axis(data, sources, None):
            table = SideTable.of(source, "distances" if is_distance else "similarities", options)
            data = _with_similarities(data, axis, table, bool(is_distance), options, as_known)
    return data


def _is_path(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (
        isinstance(source, str) and (Path(source).is_file() or "/" in source)
    )


def _sources(given: Any) -> list[Any]:
    if isinstance(given, str) and not _is_path(given):
        return several(given)
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _is_name(source: Any) -> bool:
    return isinstance(source, str | int) and not _is_path(source)


def _names(given: Any) -> list[str]:
    return [str(own) for own in _sources(given) if _is_name(own)]


def _tables(given: Any) -> list[Any]:
    return [own for own in _sources(given) if not _is_name(own)]


def _by_axis(data: RelationalArray, given: Any, listing: Listing | None) -> Iterator[tuple[int | None, Any]]:
    if isinstance(given, Mapping):
        for axis, own in given.items():
            first = None if axis is None else data.ends_of(pick(axis, data.axes, "axis"))[0]
            yield from (
                (found if first is None else first, each) for found, each in _by_axis(data, own, listing)
            )
        return
    if listing is not None and listing.nodes is not None and (names := _names(given)):
        columns = [pick(name, list(listing.nodes.columns), "attribute of the nodes") for name in names]
        for axes in data.axes_by_set[: 1 if data.shared else 2]:
            own = listing.nodes.iloc[:, columns].loc[data.labels[axes[0]]].dropna(axis=1, how="all")
            yield from [(axes[0], own.infer_objects())] * bool(own.shape[1])
        given = _tables(given)
    yield from ((None, source) for source in _sources(given))


def _axis_of(data: RelationalArray, axis: int | None, table: SideTable) -> tuple[int, int, SideTable]:
    """The axis that a table is about, and its column of labels."""
    axes = [own[0] for own in data.axes_by_set if own[0] != data.side.time] if axis is None else [axis]
    for own in axes:
        for end in data.ends_of(own):
            if (column := table.named(data.axes[end])) is not None:
                return own, column, table
    counts = [table.shared_with(0, data.labels[own]) for own in axes]
    first = table.frame.iloc[:, 0]
    if table.typed and (not any(counts) or (first.dtype.kind in "biuf" and first.duplicated().any())):
        indexed = [table.with_index().shared_with(0, data.labels[own]) for own in axes]
        counts, table = (
            (indexed, table.with_index()) if first.dtype.kind in "biuf" and any(indexed) else (counts, table)
        )
    if len(axes) > 1 and 0 < sorted(counts)[-1] <= 2 * sorted(counts)[-2] + sorted(counts)[-1] // 2:
        raise ArrayonError(
            f"The labels of {table.name} are on several axes. Say which is meant, as in "
            f"{{{data.axes[axes[0]]!r}: table}} or {data.axes[axes[0]]}=FILE."
        )
    return axes[int(np.argmax(counts))], 0, table


def _grown(
    data: RelationalArray, axis: int, table: SideTable, columns: list[int], as_known: bool
) -> RelationalArray:
    for column in columns:
        if as_known:
            table.positions(column, data, axis)  # refuses a table with no label in common
        if "" in (labels := table.labels(column, data.labels[axis])[1]):
            raise ArrayonError(f"A row of {table.name} has no label.")
        is_list = as_known and data.unlisted == "zero" and not data.zeros_given
        data = with_labels(data, axis, labels, "zero" if is_list else "missing")
    return data


def _with_attributes(
    data: RelationalArray,
    axis: int | None,
    table: SideTable,
    side: SideOptions,
    options: Options,
    as_known: bool,
) -> RelationalArray:
    axis, column, table = _axis_of(data, axis, table)
    data, places = _grown(data, axis, table, [column], as_known), {axis: column}
    if (time := data.side.time) is not None and (when := table.named(data.axes[time])) is not None:
        places[time] = when
    cells = np.column_stack([table.positions(own, data, key) for key, own in places.items()])
    kept = (cells >= 0).all(axis=1)
    if (again := pd.DataFrame(cells[kept]).duplicated().to_numpy()).any():
        advice = " If its attributes change, name that column as the array's time." * (len(places) == 1)
        raise ArrayonError(
            f"The label {data.labels[axis][cells[kept][again][0, 0]]!r} stands twice in {table.name}.{advice}"
        )
    attributes = {(own.axes[0], own.name.casefold()): own for own in data.side.attributes}
    columns = [own for own in range(table.frame.shape[1]) if own not in places.values()]
    if not columns:
        raise ArrayonError(f"There are only labels in {table.name}.")
    for own in columns:
        name = table.heading(own)
        if (earlier := attributes.get((axis, name.casefold()))) is not None:
            attributes[axis, name.casefold()] = updated(earlier, table, own, cells, options)
        elif as_known:
            values, categories = table.values(own, options, side.is_category(name))
            if not categories:
                refuse_totals(values, data.labels[axis][cells[:, 0]], f"row of {table.name}")
            attributes[axis, name.casefold()] = Variable.of(
                name, tuple(places), cells[kept], values[kept], categories, len(places) > 1
            )
        else:
            raise ArrayonError(
                f"The fit knows no attribute {name!r} of {data.axes[axis]!r}. To use it, fit again."
            )
    return replace(data, side=replace(data.side, attributes=tuple(attributes.values())))


def updated(variable: Variable, table: SideTable, column: int, cells: Cells, options: Options) -> Variable:
    """With further values, of which a category that it never had counts as unknown."""
    values, categories = table.values(column, options, bool(variable.categories))
    if categories and not variable.categories:
        raise ArrayonError(f"{variable.name} is a number, but {table.name} has {categories[0]!r} there.")
    if categories:
        known = {name.casefold(): code for code, name in enumerate(variable.categories)}
        known |= {name: code for code, name in enumerate(variable.categories)}
        places = [known.get(name, known.get(name.casefold(), -1)) for name in categories]
        codes = np.array([*places, -1])[np.nan_to_num(values, nan=-1).astype(int)]
        values = np.where(codes < 0, np.nan, codes)
    cells = np.pad(cells, ((0, 0), (0, max(0, len(variable.axes) - cells.shape[1]))))[:, : len(variable.axes)]
    return variable.updated(cells[kept := (cells >= 0).all(axis=1)], values[kept])


def _with_similarities(
    data: RelationalArray,
    axis: int | None,
    table: SideTable,
    is_distance: bool,
    options: Options,
    as_known: bool,
) -> RelationalArray:
    if (
        table.typed
        and table.frame.shape[0] == table.frame.shape[1]
        and table.frame.columns.equals(pd.Index(map(as_text, table.frame.index)))
    ):
        table = table.with_index()
    if axis is None:
        axes = [own[0] for own in data.axes_by_set]
        axis = (
            next((own for own in axes if table.is_matrix(data.labels[own])), None) if not as_known else None
        )
        axis = _axis_of(data, axis, table)[0]
    if table.is_matrix(data.labels[axis].append(table.labels(0, data.labels[axis])[1])):
        _check_compared(max(table.frame.shape) - 1)
        table = table.as_pairs()
    if table.frame.shape[1] < 3:
        raise ArrayonError(
            f"Give {table.name} as a labelled square table, or as two columns of labels and their values."
        )
    data = _grown(data, axis, table, [0, 1], as_known)
    _check_compared(size := data.shape[axis])
    pairs, found = tuple(table.positions(own, data, axis) for own in range(2)), list(data.side.similarities)
    earlier = [own for own in found if (own.axis, own.is_distance) == (axis, is_distance)]
    for column in range(2, table.frame.shape[1]):
        (values, words), name = table.values(column, options), table.heading(column)
        if words or not (values > 0).any() or (is_distance and (values < 0).any()):
            raise ArrayonError(
                f"{name} needs numbers, some of them above zero{' and none below' * is_distance}."
            )
        matrix = np.full((size, size), np.nan, np.float32)
        matrix[pairs] = values
        matrix = np.where(
            np.isnan(matrix), matrix.T, np.where(np.isnan(matrix.T), matrix, (matrix + matrix.T) / 2)
        )
        if as_known:
            scale = np.median(values[values > 0]) if is_distance else np.nanmax(values)
            found.append(Similarity(name, axis, matrix, is_distance, float(scale)))
            continue
        if len(same := earlier if len(earlier) == 1 else [own for own in earlier if own.name == name]) != 1:
            raise ArrayonError(
                f"{name!r} is none of the fit's {[own.name for own in earlier]} for {data.axes[axis]!r}."
            )
        before = np.pad(same[0].matrix, (0, size - len(same[0].matrix)), constant_values=np.nan)
        found[found.index(same[0])] = replace(same[0], matrix=np.where(np.isnan(matrix), before, matrix))
    return replace(data, side=replace(data.side, similarities=tuple(found)))


def _check_compared(size: int) -> None:
    if size > MAX_COMPARED:
        raise ArrayonError(
            f"There are {size:,} entities to compare; the limit is {MAX_COMPARED:,}. Give attributes instead."
        )


def _own_columns(data: RelationalArray, listing: Listing | None, side: SideOptions) -> SideTable | None:
    if not side.columns:
        return None
    if listing is None or listing.beside is None:
        raise ArrayonError(
            f"There is no file {side.columns[0]!r}, and the source has no columns to take it from."
        )
    if data.unlisted == "zero" and not data.zeros_given:
        raise ArrayonError(
            f"{side.columns[0]!r} is known only where there is a link, and so would give the links away. "
            "Give a table that has it for all pairs."
        )
    labels = {
        axis: own[column]
        for axis, (own, column) in enumerate(zip(listing.labels, listing.cells.T, strict=True))
    }
    frame = pd.DataFrame(labels, listing.beside.index).set_axis(data.axes, axis=1)
    return SideTable(pd.concat([frame, listing.beside], axis=1), "the table", listing.typed)


def _covariates(
    table: SideTable, data: RelationalArray, side: SideOptions, options: Options
) -> Iterator[Variable]:
    ends = data.link_ends
    places = {
        axis: column for axis, name in enumerate(data.axes) if (column := table.named(name)) is not None
    }
    if len(places) < 2 and table.is_matrix(data.labels[ends[1]]):
        table, places = table.as_pairs(), dict(zip(ends, range(2), strict=True))
    elif not places:
        places = dict(
            zip(
                range(data.ndim) if table.frame.shape[1] > data.ndim else ends, range(data.ndim), strict=False
            )
        )
    columns = [own for own in range(table.frame.shape[1]) if own not in places.values()]
    if not columns or max(places.values()) >= table.frame.shape[1]:
        raise ArrayonError(
            f"{table.name} needs columns of labels, such as {list(data.axes)}, and then of values."
        )
    axes = tuple(sorted(places, key=lambda axis: (axis == data.side.time, axis)))
    cells = np.column_stack([table.positions(places[axis], data, axis) for axis in axes])
    rows = np.flatnonzero((cells >= 0).all(axis=1))
    cells, pairs = cells[rows], pd.MultiIndex.from_arrays(cells[rows].T)
    if pairs.has_duplicates and options.duplicates is None:
        again = table.frame.iloc[rows[pairs.duplicated()][0], list(places.values())]
        raise ArrayonError(f"The cell {tuple(again)} stands twice in {table.name}.")
    if data.shared is not None and set(data.shared) <= set(axes):
        mirrors, both = cells.copy(), [axes.index(end) for end in data.shared]
        mirrors[:, both] = cells[:, both[::-1]]
        twice = pd.MultiIndex.from_arrays(mirrors.T).isin(pairs) & (mirrors != cells).any(axis=1)
        if data.undirected or (not twice.any() and table.name != "the table"):  # each pair is given once
            cells, rows = np.concatenate([mirrors, cells]), np.tile(rows, 2)
    for column in columns:
        name = table.heading(column)
        values, categories = table.values(column, options, side.is_category(name))
        if len(categories) > MOST_LEVELS:
            raise ArrayonError(
                f"The covariate {name!r} has {len(categories):,} categories; the limit is {MOST_LEVELS}."
            )
        yield Variable.of(name, axes, cells, values[rows], categories, axes[-1] == data.side.time)


def _checked_exposure(data: RelationalArray, found: list[Variable]) -> Variable:
    if data.kind != "count":
        raise ArrayonError(
            f'An exposure is for counts, and the data is {data.kind}. Give kind="count" if it is counts.'
        )
    if len(found) > 1 or found[0].categories or not len(found[0].values) or found[0].values.min() <= 0:
        raise ArrayonError("An exposure is one column of numbers above zero.")
    return found[0]


def _check_regressors(data: RelationalArray) -> None:
    """Refuse one that copies the values, and name those whose effects cannot be told."""
    rng = np.random.default_rng(0)
    if (count := len(regressors(data, data.cells[:0]))) > MAX_REGRESSORS:
        raise ArrayonError(
            f"The covariates and attributes make {count:,} terms; the limit is {MAX_REGRESSORS}."
        )
    anywhere = rng.integers(data.shape, size=(_CHECKED_CELLS, data.ndim))
    cells = np.concatenate([rng.permutation(data.cells)[:_CHECKED_CELLS], anywhere])
    cells = cells[~np.isnan(data.values_at(cells))]
    values, basis, faults = _unit(data.values_at(cells)), np.empty((0, len(cells))), []
    for name, own in regressors(data, cells).items():
        known = ~np.isnan(own)
        copied = _unit(own[known]) @ _unit(values[known])
        if (
            known.sum() > len(values) / 2
            and abs(copied) > 1 - _ALIKE
            and name in {each.name for each in data.side.covariates}
        ):
            raise ArrayonError(
                f"The covariate {name!r} copies the values, and so would give every cell away."
            )
        rest = (unit := _unit(own)) - basis @ unit @ basis
        if rest @ rest > _ALIKE:
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
        elif not name.startswith(("same ", "gap in ")) or unit.any():
            faults.append(f"{name!r} {'follows from the ones before it' if unit.any() else 'is constant'}")
    if faults:
        warnings.warn(f"Some effects cannot be told: {'; '.join(faults)}.", stacklevel=4)


def _unit(values: Floats) -> Floats:
    """Centred and of length one, or all zero."""
    known = np.ma.masked_invalid(values)
    if known.count() == 0 or known.min() == known.max():
        return np.zeros(len(values))
    centred = ((known - known.mean()) / np.abs(known).max()).filled(0)
    return centred / np.linalg.norm(centred)


def with_covariates_brought(data: RelationalArray, given: Any, cells: Cells) -> RelationalArray:
    """If a frame of cells to predict has columns of covariates, the array with those values in them."""
    if not isinstance(given := as_pandas(given), pd.DataFrame) or not (
        data.side.covariates or data.side.exposure
    ):
        return data
    table, both = (
        SideTable(given.set_axis(list(map(as_text, given.columns)), axis=1), "the cells"),
        data.canonical(cells),
    )

    def brought(variable: Variable) -> Variable:
        column = None if variable.name in data.axes else table.named(variable.name)
        return (
            variable
            if column is None
            else updated(variable, table, column, both[:, variable.axes], Options())
        )

    side = replace(
        data.side,
        covariates=tuple(map(brought, data.side.covariates)),
        exposure=data.side.exposure and brought(data.side.exposure),
    )
    if side.exposure is not None and side.exposure.values.min() <= 0:
        raise ArrayonError("An exposure must be above zero.")
    return data if list(side.variables) == list(data.side.variables) else data.with_side(side)
