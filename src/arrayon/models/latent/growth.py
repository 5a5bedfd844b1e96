"""New entities of a latent-variable model, as blends of the known entities' vectors.

A blend with standard normal coefficients is a normal with the known vectors' mean and covariance. Its
weights mean the same in every draw, however the draws are rotated.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import optimize

from arrayon.arrays import Floats, Rng
from arrayon.models.contract import Draw
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.observations import Observations
from arrayon.models.latent.support import Listed
from arrayon.models.latent.terms import Sum
from arrayon.models.newcomers import Blend, Blends, NewCells

_MOST_BLENDED = 200
_MOST_STEPS = 40
_DECISIVE_CELLS = 25


def grow(layout: Layout, draw: Draw, blends: Blends) -> Draw:
    grown = _by_layer(layout, draw) | {"axes": np.array(layout.axes)}
    for place, name, axis in _entity_axes(layout, draw):
        grown[name] = blends[layout.axes[place]].append_to(grown[name], axis)
    if len(layout.axes) > 2:
        grown["core"] = grown["core"].reshape(-1, *draw["core"].shape[1:])
        grown["levels"] = grown["levels"].reshape(layout.channels, -1)
    return {name: np.ascontiguousarray(part) if np.ndim(part) else part for name, part in grown.items()}


def find_blends(layout: Layout, terms: Sum, draw: Draw, new_cells: NewCells, rng: Rng) -> Blends:
    """The likeliest blends under a prior whose centre is itself drawn, which keeps the prior's spread.

    `layout` is that of the known array, and `terms` are on the grown one.
    """
    sets = [0 if layout.tied and place == 1 else place for place in range(len(layout.axes))]
    known = {place: rng.permutation(layout.sizes[place])[:_MOST_BLENDED] for place in sets}
    shapes = {place: (new_cells.count(layout.axes[place]), len(known[place])) for place in known}
    cuts = np.cumsum([rows * columns for rows, columns in shapes.values()])
    support, observed = (
        Listed(terms.layout, new_cells.cells),
        Observations(new_cells.known.family, new_cells.values),
    )
    # A drawn centre overshoots once the cells decide, so it fades as they grow in number.
    nonzeros_each = np.count_nonzero(new_cells.values) / sum(rows for rows, _ in shapes.values())
    centre, old = (
        rng.standard_normal(cuts[-1]) / (1 + nonzeros_each / _DECISIVE_CELLS),
        _by_layer(layout, draw),
    )

    def unpack(vector: Floats) -> Iterator[tuple[int, Floats]]:
        for place, part in zip(shapes, np.split(vector, cuts[:-1]), strict=True):
            yield place, part.reshape(shapes[place])

    def blends_at(vector: Floats) -> Blends:
        blends = {
            place: Blend(known[place], _spread(part) + 1 / part.shape[1]) for place, part in unpack(vector)
        }
        return [blends[sets[place]] for place in np.argsort(layout.axes)]

    def cost(vector: Floats) -> tuple[float, Floats]:
        latent, vjp = terms.add(grow(layout, draw, blends_at(vector)), support)
        total, _ = observed.score(latent, draw)
        slopes, gradient = _by_layer(terms.layout, vjp(latent)), np.zeros_like(vector)
        by_set = dict(unpack(gradient))
        for place, name, axis in _entity_axes(layout, slopes):
            new = np.moveaxis(slopes[name], axis, 0)[layout.sizes[place] :]
            vectors = np.moveaxis(old[name], axis, 0)[known[sets[place]]]
            if len(new):
                new = new[(slice(None), *map(slice, vectors.shape[1:]))]
                by_set[sets[place]] += _spread(
                    new.reshape(len(new), -1) @ vectors.reshape(len(vectors), -1).T
                )
        gap = vector - centre
        return gap @ gap / 2 - total, gap - gradient

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-4}
    return blends_at(optimize.minimize(cost, centre, jac=True, method="L-BFGS-B", options=options).x)


def _spread(coefficients: Floats) -> Floats:
    """From standard normal coefficients to weights that sum to zero. The map is its own transpose."""
    return (coefficients - coefficients.mean(axis=1, keepdims=True)) / coefficients.shape[1] ** 0.5


def _by_layer(layout: Layout, parts: Mapping[str, Any]) -> dict[str, Any]:
    """With an axis of `core` and `levels` for each of the array's axes past the second."""
    if len(layout.axes) == 2:
        return dict(parts)
    leading = (layout.channels, *layout.sizes[2:])
    core = parts["core"].reshape(*leading, *parts["core"].shape[1:])
    return {**parts, "core": core, "levels": parts["levels"].reshape(leading)}


def _entity_axes(layout: Layout, parts: Mapping[str, Any]) -> Iterator[tuple[int, str, int]]:
    """Each place in the layout, with the arrays that run over its entities and the axis on which they do."""
    found = [(0, "rows", 0), (0, "row_terms", 1), (1, "columns", 0), (1, "column_terms", 1)]
    if "columns" not in parts and len(layout.axes) == 2 and np.ndim(parts["core"]) == 3:
        found.append((1, "core", 1))
    found += [(place, name, place - 1) for place in range(2, len(layout.axes)) for name in ("core", "levels")]
    found += [(place, f"positions_{place}", 0) for place in range(len(layout.axes))]
    return (entry for entry in found if entry[1] in parts)
