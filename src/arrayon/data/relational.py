"""The labelled array that every model is fitted to."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast, get_args

import numpy as np
import pandas as pd

from arrayon.arrays import Bools, Cells, Floats, Ints
from arrayon.data.entities import EntitySet
from arrayon.data.keys import find_keys
from arrayon.data.side import Side
from arrayon.errors import ArrayonError, check_choice, near_matches
from arrayon.families.conjugate import MAX_CATEGORIES
from arrayon.families.family import Family
from arrayon.families.table import KINDS, Kind, family_of

Unlisted = Literal["zero", "missing"]
SourceLayout = Literal["long", "matrix", "numpy", "xarray"]

MAX_ENUMERATED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False, repr=False)
class RelationalArray:
    """An array with labelled axes, stored as its listed cells and a rule for the others.

    Build one with `arrayon.array` or `arrayon.read`. The constructor takes positions, sorts them,
    and refuses what no model could take.
    """

    axes: tuple[str, ...]
    entities: tuple[EntitySet, ...]
    """What each axis names."""
    cells: Cells
    """The listed cells, in C order. An undirected pair stands once, lower position first."""
    values: Floats
    """One for each listed cell. A categorical value is its position in `categories`."""
    kind: Kind
    unlisted: Unlisted
    """What a cell that is not listed means. For categorical data, zero is the first category."""
    unobserved: Cells = field(default_factory=lambda: np.empty((0, 0), np.int32))
    """The exceptions to `unlisted="zero"`."""
    categories: tuple[str, ...] = ()
    undirected: bool = False
    """Whether a cell and its mirror over the shared axes are one observation."""
    self_loops: bool = True
    """Whether the diagonal of the shared axes can be observed."""
    zeros_given: bool = False
    """Whether the source spelled out the zeros that are left unlisted here to save memory."""
    layout: SourceLayout = "long"
    """How the source was laid out, so that it can be handed back in that form."""
    originals: tuple[pd.Index, ...] = ()
    """The source's own indexes, such as numbers or dates, if it had any. They are not saved."""
    levels: tuple[float, ...] = ()
    """What ordinal values can be, in rising order. If they are text, `categories` holds them instead."""
    side: Side = field(default_factory=Side)
    fitted_family: Family | None = None
    """The `family` of a fit's data, which stays as it is when cells are added or hidden."""

    def __post_init__(self) -> None:
        self._check_axes()
        cells, values = self.canonical(self.cells), np.asarray(self.values, np.float64)
        order = np.argsort(self._keys(cells), kind="stable")
        hidden = self.canonical(self.unobserved if self.unlisted == "zero" else cells[:0])
        hidden = hidden[~self._ruled_out(hidden)]
        object.__setattr__(self, "cells", cells[order])
        object.__setattr__(self, "values", values[order])
        object.__setattr__(self, "unobserved", hidden[np.unique(self._keys(hidden), return_index=True)[1]])
        self._check_cells()
        self.check_values(self.cells, self.values)

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @cached_property
    def labels(self) -> tuple[pd.Index, ...]:
        """Text, one index an axis. Shared axes have equal indexes."""
        return tuple(own.labels for own in self.entities)

    @cached_property
    def axes_by_set(self) -> list[tuple[int, ...]]:
        sets = dict.fromkeys(self.entities)
        return [tuple(axis for axis, own in enumerate(self.entities) if own is each) for each in sets]

    @cached_property
    def shared(self) -> tuple[int, int] | None:
        """Two axes that name the same entities."""
        return next(((axes[0], axes[1]) for axes in self.axes_by_set if len(axes) > 1), None)

    @cached_property
    def family(self) -> Family:
        return self.fitted_family or family_of(self)

    def under(self, family: Family) -> Self:
        """The same cells, which are neither copied nor checked again."""
        same = copy.copy(self)
        vars(same).update(fitted_family=family, family=family)
        vars(same).pop("for_sampling", None)
        return same

    def with_side(self, side: Side) -> Self:
        same = self.under(self.family)
        vars(same)["side"] = side
        return same

    def under_own(self, family: str | None) -> Self:
        """Under a family, or the kind's default, whose constants come from these cells and no others."""
        return self if family is None and self.fitted_family is None else self.under(family_of(self, family))

    @cached_property
    def for_sampling(self) -> RelationalArray:
        """Without wild cells, and stored in the one way that suits the rest, however they came."""
        data = self.family.with_zero_first(self.under(self.family))
        if (wild := data.family.are_wild(data.values)).any():
            data = data.hide(data.cells[wild])
        if data.family.zero != 0 or data.n_observed - data.n_nonzero <= data.n_possible - data.n_observed:
            if data.unlisted == "missing":
                return data
            cells = data.observed_cells()
            return replace(data, cells=cells, values=data.values_at(cells), unlisted="missing")
        if data.unlisted == "zero" and data.values.all():
            return data
        nonzero, unobserved = data.values != 0, data.unobserved_cells()
        return replace(
            data,
            cells=data.cells[nonzero],
            values=data.values[nonzero],
            unlisted="zero",
            unobserved=unobserved,
        )

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.labels)

    @property
    def volume(self) -> int:
        return math.prod(self.shape)

    @property
    def n_observed(self) -> int:
        """How many cells have a value, zeros included. An undirected pair counts once."""
        if self.unlisted == "missing":
            return len(self.cells)
        return self.n_possible - len(self.unobserved)

    @property
    def n_possible(self) -> int:
        """How many cells could be observed."""
        return possible_cells(self.shape, self.shared, self.undirected, self.self_loops)

    @property
    def n_nonzero(self) -> int:
        return int(np.count_nonzero(self.values))

    @property
    def no_link(self) -> float:
        """The stored value that means no link, or NaN if every value is one."""
        return 0 if self.unlisted == "zero" else self.family.zero if self.family.zero_is_absence else np.nan

    @property
    def links(self) -> Cells:
        return self.cells[self.values != self.no_link]

    def axis(self, axis: int | str) -> int:
        """The position of an axis that is given by name or by position."""
        if axis in self.axes:
            return self.axes.index(str(axis))
        if isinstance(axis, int | np.integer) and 0 <= axis < self.ndim:
            return int(axis)
        raise ArrayonError(f"Unknown axis {axis!r}. The axes are: {', '.join(map(repr, self.axes))}.")

    def positions(self, axis: int, labels: pd.Index) -> Ints:
        """Where text labels stand on an axis."""
        found = self.labels[axis].get_indexer(labels)
        if (found < 0).any():
            unknown = labels[np.argmin(found)]
            hint = near_matches(unknown, self.labels[axis])
            raise ArrayonError(f"Unknown label {unknown!r} on axis {self.axes[axis]!r}.{hint}")
        return found

    def ends_of(self, axis: int) -> tuple[int, ...]:
        """The axes on which this axis's entities stand."""
        return self.shared if self.shared and axis in self.shared else (axis,)

    @property
    def tied(self) -> tuple[int, ...]:
        """The two axes of an undirected pair, if there are any."""
        return self.shared if self.undirected and self.shared else ()

    @property
    def link_ends(self) -> tuple[int, int]:
        """The axes of a link's two ends: those that share entities, or else the two longest."""
        first, second = sorted(sorted(range(self.ndim), key=lambda axis: -self.shape[axis])[:2])
        return self.shared or (first, second)

    def both_ways(self, cells: Cells) -> Cells:
        """The cells, and if the array is undirected their mirrors too."""
        return np.concatenate([cells, self.mirrored(cells)]) if self.undirected else cells

    def are_loops(self, cells: Cells) -> Bools:
        if self.shared is None:
            return np.zeros(len(cells), bool)
        return cells[:, self.shared[0]] == cells[:, self.shared[1]]

    def name_cell(self, cell: Ints) -> str:
        return name_cell(self.labels, cell)

    def canonical(self, cells: Cells) -> Cells:
        """A copy of the cells as they are stored: each undirected pair with its lower position first."""
        cells = np.array(cells, np.int32, order="C").reshape(-1, self.ndim)
        if self.undirected and self.shared is not None:
            cells[:, self.shared] = np.sort(cells[:, self.shared], axis=1)
        return cells

    def mirrored(self, cells: Cells) -> Cells:
        """The cells with their two shared axes swapped."""
        mirrored = cells.copy()
        mirrored[:, self.shared] = np.flip(cells[:, self.shared], axis=1)
        return mirrored

    def distinct(self, cells: Cells) -> tuple[Cells, Ints]:
        """The different canonical cells among these, in C order, and each given cell's row in them."""
        cells = self.canonical(cells)
        _, first, rows = np.unique(self._keys(cells), return_index=True, return_inverse=True)
        return cells[first], rows

    def values_at(self, cells: Cells) -> Floats:
        """The cells' values, with NaN where a cell is unobserved."""
        cells = self.canonical(cells)
        values = np.full(len(cells), 0.0 if self.unlisted == "zero" else np.nan)
        values[self._ruled_out(cells) | (self._find(cells, self.unobserved) >= 0)] = np.nan
        rows = self._find(cells, self.cells)
        values[rows >= 0] = self.values[rows[rows >= 0]]
        return values

    def rows_of(self, cells: Cells) -> Ints:
        """Each cell's row in `cells`, or -1 if it is not listed."""
        return self._find(self.canonical(cells), self.cells)

    def are_links(self, cells: Cells) -> Bools:
        values = self.values_at(cells)
        return ~np.isnan(values) & (values != self.no_link)

    def status(self, cells: Cells) -> np.ndarray:
        """For each cell: "observed", "absent" (an unlisted zero) or "unobserved"."""
        given = self.zeros_given | (self.rows_of(cells) >= 0)
        return np.select([np.isnan(self.values_at(cells)), given], ["unobserved", "observed"], "absent")

    def observed_cells(self) -> Cells:
        """Every observed cell in C order, zeros included."""
        if self.unlisted == "missing":
            return self.cells
        observed = ~np.isnan(self.to_numpy(mirror=False))
        return np.argwhere(observed).astype(np.int32, order="C")

    def unobserved_cells(self) -> Cells:
        """Those that could be observed, in C order."""
        if self.unlisted == "zero":
            return self.unobserved
        return replace(
            self, cells=self.cells[:0], values=self.values[:0], unlisted="zero", unobserved=self.cells
        ).observed_cells()

    def to_numpy(self, *, mirror: bool = True) -> Floats:
        """A dense copy, with NaN where unobserved. Without `mirror`, an undirected pair stands once."""
        if self.volume > MAX_ENUMERATED_CELLS:
            raise ArrayonError(
                f"This needs every one of the array's {self.volume:,} cells in memory; "
                f"the limit is {MAX_ENUMERATED_CELLS:,}."
            )
        dense = np.full(self.shape, 0.0 if self.unlisted == "zero" else np.nan)
        dense[tuple(self.unobserved.T)] = np.nan
        dense[tuple(self.cells.T)] = self.values
        if self.shared is not None:
            pairs = np.moveaxis(dense, self.shared, (0, 1))
            if not self.self_loops:
                pairs[np.diag_indices(len(pairs))] = np.nan
            if self.undirected:
                below = np.tri(len(pairs), k=-1, dtype=bool)
                pairs[below] = pairs.swapaxes(0, 1)[below] if mirror else np.nan
        return dense

    def hide(self, cells: Cells) -> Self:
        """The same array with these cells unobserved."""
        cells = self.canonical(cells)
        kept = np.ones(len(self.cells), bool)
        rows = self._find(cells, self.cells)
        kept[rows[rows >= 0]] = False
        hidden = np.concatenate([self.unobserved, cells])
        return replace(self, cells=self.cells[kept], values=self.values[kept], unobserved=hidden)

    def check_values(self, cells: Cells, values: Floats) -> None:
        """Refuse, by its cell's labels, the first value that this kind of data cannot take."""
        valid = KINDS[self.kind].allows(values, self)
        if not valid.all():
            row = np.argmin(valid)
            raise ArrayonError(
                f"Cell {self.name_cell(cells[row])} holds {values[row]:.15g}, "
                f"but {self.kind} data needs {KINDS[self.kind].needs}."
            )

    def describe(self) -> str:
        """One line that shows how the data was understood."""
        axes = " x ".join(f"{name} ({size:,})" for name, size in zip(self.axes, self.shape, strict=True))
        facts = [f"{len(self.categories)} categories" if self.kind == "categorical" else self.kind]
        if levels := self.categories if self.kind == "ordinal" else ():
            facts[0] += f", from {levels[0]!r} to {levels[-1]!r}"
        elif self.levels:
            facts[0] += f", from {self.levels[0]:g} to {self.levels[-1]:g}"
        if self.shared is not None:
            first, second = (self.axes[axis] for axis in self.shared)
            direction = "undirected" if self.undirected else "directed"
            facts.append(f"{direction}, {first} and {second} name the same entities")
            if not self.self_loops:
                facts.append("no self-loops")
        nonzero = "" if self.categories else f", {self.n_nonzero:,} nonzero"
        facts.append(f"{self.n_observed:,} observed{nonzero}")
        if not self.zeros_given and (self.unlisted == "zero" or self.n_observed < self.n_possible):
            facts.append(f"unlisted cells are {self.unlisted}")
        if len(wild := np.flatnonzero(self.family.are_wild(self.values))):
            example = f"{self.values[wild[0]]:.15g} at {self.name_cell(self.cells[wild[0]])}"
            facts.append(f"wild cells, which fits set aside: {len(wild):,}, such as {example}")
        if lookalikes := next(filter(None, (own.lookalikes for own in self.entities)), None):
            facts.append("labels {!r} and {!r} look alike but are different entities".format(*lookalikes))
        return f"{axes}; {'; '.join([*facts, *self.side_facts()])}"

    def latest_cells(self, axis: int) -> Cells:
        """A cell for each entity of an axis, at which to look up its attributes as they last were."""
        cells = np.tile(np.subtract(self.shape, 1), (self.shape[axis], 1))
        cells[:, axis] = np.arange(len(cells))
        return cells

    def side_facts(self) -> list[str]:
        side, facts = self.side, []
        for kind, variables in {
            "covariates": side.covariates,
            "attributes": side.attributes,
            "exposure": [side.exposure] * bool(side.exposure),
        }.items():
            facts += [f"{kind}: {', '.join(map(self._describe_variable, variables))}"] * bool(variables)
        for own in side.similarities:
            facts.append(
                f"{'distances' if own.is_distance else 'similarities'} of {self.axes[own.axis]}: {own.name}"
            )
        if side.time is not None:
            first, last = self.labels[side.time][[0, -1]]
            facts.append(f"time: {self.axes[side.time]}, from {first} to {last}")
        return facts

    def _describe_variable(self, variable: Any) -> str:
        is_attribute = variable in self.side.attributes
        gaps = int(
            np.isnan(variable.at(self.latest_cells(variable.axes[0]) if is_attribute else self.cells)).sum()
        )
        notes = [f"{len(variable.categories)} categories" if variable.categories else "number"]
        notes += [f"of {self.axes[variable.axes[0]]}"] * is_attribute + [f"{gaps:,} missing"] * bool(gaps)
        return f"{variable.name} ({', '.join(notes)})"

    def first_periods(self, count: int) -> Self:
        """With nothing of the later ones: no cell, label, covariate or attribute."""
        time = cast(int, self.side.time)
        earlier = EntitySet(self.labels[time][:count])
        return replace(
            self,
            entities=tuple(earlier if axis == time else own for axis, own in enumerate(self.entities)),
            cells=self.cells[kept := self.cells[:, time] < count],
            values=self.values[kept],
            unobserved=self.unobserved[self.unobserved[:, time] < count],
            side=self.side.until(count - 1, count - 1),
            originals=(),
        )

    def __repr__(self) -> str:
        return f"<RelationalArray {self.describe()}>"

    def _keys(self, cells: Cells) -> Ints:
        return np.ravel_multi_index(tuple(cells.T), self.shape)

    def _find(self, cells: Cells, among: Cells) -> Ints:
        """Each cell's row in the sorted `among`, or -1."""
        rows = find_keys(self._keys(among), self._keys(cells))
        return np.where(rows < len(among), rows, -1)

    def _ruled_out(self, cells: Cells) -> Bools:
        return self.are_loops(cells) & (not self.self_loops)

    def _check_axes(self) -> None:
        check_choice("kind", self.kind, KINDS)
        check_choice("meaning of unlisted cells", self.unlisted, get_args(Unlisted))
        if self.ndim < 2:
            raise ArrayonError(f"A relational array needs at least 2 axes, but this has {self.ndim}.")
        if len(set(self.axes)) < self.ndim:
            raise ArrayonError(f"The axes need different names, not {self.axes}.")
        if self.volume == 0:
            raise ArrayonError(f"The array is empty: its shape is {self.shape}.")
        if self.volume >= 2**63:
            raise ArrayonError(f"An array of shape {self.shape} has more cells than the limit of 2^63.")
        check_labels(self.axes, self.labels)
        if self.shared is None and (self.undirected or not self.self_loops):
            raise ArrayonError("Direction and self-loops need two axes that name the same entities.")
        check_categories(len(self.categories))

    def _check_cells(self) -> None:
        faults = {
            "is listed twice": np.append(np.diff(self._keys(self.cells)) == 0, False),
            "is both listed and unobserved": self._find(self.cells, self.unobserved) >= 0,
            "is a self-loop, but the array has none": self._ruled_out(self.cells),
        }
        for fault, at in faults.items():
            if at.any():
                raise ArrayonError(f"Cell {self.name_cell(self.cells[np.argmax(at)])} {fault}.")


def possible_cells(
    shape: Sequence[int], shared: tuple[int, int] | None, undirected: bool, self_loops: bool
) -> int:
    total = math.prod(shape)
    if shared is None:
        return total
    diagonal = total // shape[shared[0]]
    return (total - diagonal) // (1 + undirected) + diagonal * self_loops


def name_cell(labels: Sequence[pd.Index], cell: Ints) -> str:
    return str(tuple(own[position] for own, position in zip(labels, cell, strict=True)))


def check_labels(axes: Sequence[str], labels: Sequence[pd.Index]) -> None:
    for name, own in zip(axes, labels, strict=True):
        if not own.is_unique:
            raise ArrayonError(f"Label {own[own.duplicated()][0]!r} stands twice on axis {name!r}.")


def check_categories(count: int) -> None:
    if count > MAX_CATEGORIES:
        raise ArrayonError(f"The values fall in {count:,} categories; the limit is {MAX_CATEGORIES}.")


def numbered(size: int, start: int = 0) -> pd.Index:
    """The labels of an axis that came without any."""
    return pd.Index(list(map(str, range(start, start + size))), dtype=object)
