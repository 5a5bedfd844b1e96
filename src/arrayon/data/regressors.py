"""Covariates and attributes as numbers for each cell, under the names that their effects have."""

from collections.abc import Iterator

import numpy as np

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.data.side import Variable

MOST_LEVELS = 40
"""An attribute with more is a name and not a trait: only whether two entities share it counts."""

type Named = Iterator[tuple[str, Floats]]


def regressors(data: RelationalArray, cells: Cells, likeness: bool = True) -> dict[str, Floats]:
    """NaN where unknown. Between shared entities, `likeness` adds the same category or a number's gap."""
    found: dict[str, Floats] = {}
    for name, values in _each(data, data.canonical(cells), likeness):
        while name in found:
            name += "_"
        found[name] = values
    return found


def log_exposure(data: RelationalArray, cells: Cells) -> Floats:
    """Beside the typical one, which stands in where it is unknown."""
    if (exposure := data.side.exposure) is None:
        return np.zeros(len(cells))
    return np.nan_to_num(np.log(exposure.at(data.canonical(cells)) / data.side.typical_exposure))


def traits(data: RelationalArray, axis: int) -> Floats:
    """A row an entity: its latest attributes, standardised so that each counts the same."""
    cells, parts = data.latest_cells(axis), [np.empty((data.shape[axis], 0))]
    for variable in data.side.attributes:
        if variable.axes[0] == axis and (columns := [own for _, own in _columns(variable, cells, 0)]):
            known = np.ma.masked_invalid(np.column_stack(columns))
            centred = (known - known.mean(axis=0)).filled(0)
            parts.append(centred / (np.sqrt(np.square(centred).sum(axis=1).mean()) or 1))
    return np.hstack(parts, dtype=np.float32)


def _each(data: RelationalArray, cells: Cells, likeness: bool) -> Named:
    for variable in data.side.covariates:
        yield from _columns(variable, cells)
    for variable in data.side.attributes:
        axes = data.ends_of(variable.axes[0])
        ends = [cells, data.mirrored(cells)] if len(axes) > 1 else [cells]
        columns = [dict(_columns(variable, own)) for own in ends]
        if data.undirected and len(axes) > 1:
            yield from ((name, own + columns[1][name]) for name, own in columns[0].items())
        else:
            for axis, own in zip(axes, columns, strict=True):
                yield from ((f"{name} ({data.axes[axis]})", values) for name, values in own.items())
        if likeness and len(axes) > 1:
            gaps = np.abs(variable.at(ends[0]) - variable.at(ends[1]))
            yield (
                (f"same {variable.name}", 1 - np.sign(gaps))
                if variable.categories
                else (f"gap in {variable.name}", gaps)
            )


def _columns(variable: Variable, cells: Cells, first: int = 1) -> Named:
    """The number itself, or an indicator for each category but the first."""
    values = variable.at(cells)
    if not variable.categories:
        yield variable.name, values
    elif len(variable.categories) <= MOST_LEVELS:
        for code, name in enumerate(variable.categories[first:], first):
            yield f"{variable.name}: {name}", 1 - np.sign(np.abs(values - code))
