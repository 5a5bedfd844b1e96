"""The term that every `W` has: a level for each slice, and a number for each row and column entity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent.kernels import Kernels
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.support import Support
from arrayon.models.latent.terms import Arrays, Term, Vjp

_LEVEL_SPREAD = 1.5
"""A level is this times the sinh of a standard normal, because sparse arrays need very low ones."""
_LAYER_SCALE = Scale(0.7, 0.7)
_ENTITY_SCALE = Scale(0.3, 0.8)
_LEANING_SPREAD = 0.7
ENTITY_TERMS = ("row_terms", "column_terms")
_SCALES = {"layer_terms": _LAYER_SCALE, "row_terms": _ENTITY_SCALE, "column_terms": _ENTITY_SCALE}


class Margins(Term):
    """Its parts are `levels` by slice, and `row_terms` and `column_terms` by channel."""

    def __init__(self, layout: Layout, pattern: bool = False) -> None:
        lengths = {
            "level": 1,
            "layer_terms": layout.layers if layout.layers > 1 else 0,
            "row_terms": layout.rows,
            "column_terms": 0 if layout.undirected else layout.columns,
        }
        shapes = {name: (layout.channels, length) for name, length in lengths.items()}
        # A node's term as a column leans on its term as a row.
        super().__init__(
            layout,
            {**shapes, "term_scales": (3,), "term_leaning": (int(layout.tied and not layout.undirected),)},
        )
        # Attributes have slopes instead, which a kernel would blur.
        self.kernels = [
            Kernels(layout.data, axis, name, _ENTITY_SCALE.median**2, pattern=pattern, attributes=False)
            for axis, name in zip(layout.axes, ENTITY_TERMS[: 2 - layout.undirected], strict=False)
        ]

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        layer_scale = _LAYER_SCALE.at(parameters["term_scales"][0])
        row_scale, column_scale = (entity_scale(parameters, axis) for axis in range(2))
        layers, own_rows = layer_scale * parameters["layer_terms"], row_scale * parameters["row_terms"]
        own_columns, leaning = column_scale * parameters["column_terms"], leaning_of(parameters)
        levels = _LEVEL_SPREAD * np.sinh(parameters["level"]) + (layers if layers.size else 0)
        rows = columns = own_rows + self._shift(parameters, 0)
        if not self.layout.undirected:
            columns = own_columns + self._shift(parameters, 1) + (leaning * rows if leaning else 0)

        def vjp(gradient: Arrays) -> Arrays:
            for_layers, for_rows = gradient["levels"][:, : layers.shape[1]], gradient["row_terms"]
            for_columns, for_leaning = gradient["column_terms"], []
            if self.layout.undirected:
                for_rows, for_columns = for_rows + for_columns, own_columns
            elif self.layout.tied:
                for_rows, for_leaning = (
                    for_rows + leaning * for_columns,
                    [_LEANING_SPREAD * np.vdot(rows, for_columns)],
                )
            return {
                "level": _LEVEL_SPREAD * np.cosh(parameters["level"][:, 0]) * gradient["levels"].sum(axis=1),
                "layer_terms": layer_scale * for_layers,
                "row_terms": row_scale * for_rows,
                "column_terms": column_scale * for_columns,
                "term_scales": [
                    _LAYER_SCALE.slope(layers, for_layers),
                    _ENTITY_SCALE.slope(own_rows, for_rows),
                    _ENTITY_SCALE.slope(own_columns, for_columns),
                ],
                "term_leaning": for_leaning,
            }

        return {"levels": levels, "row_terms": rows, "column_terms": columns}, vjp

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Floats
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        sums = support.add_terms(latent, *self.by_slice(parts))

        def vjp(gradient: Floats) -> Arrays:
            rows, columns = (own.reshape(len(latent), self.layout.layers, -1) for own in sums(gradient))
            return {"levels": columns.sum(2), "row_terms": rows.sum(1), "column_terms": columns.sum(1)}

        return latent, vjp

    def draw_hyper(self, rng: Rng) -> Arrays:
        return {
            name: own
            for kernels in self.kernels
            for name, own in kernels.draw_prior(self.layout.channels, rng).items()
        }

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        hyper: Arrays = {}
        for axis, kernels in enumerate(self.kernels):
            whitened, scale = parameters[ENTITY_TERMS[axis]], entity_scale(parameters, axis)
            terms = scale * whitened + self._shift(parameters, axis)
            hyper |= kernels.update(parameters, terms.T, np.eye(len(terms)) / scale**2, rng)
            whitened[:] = (terms - self._shift(hyper, axis)) / scale
        if len(leaning := parameters["term_leaning"]):
            rows, whitened = self.parts(parameters | hyper)[0]["row_terms"], parameters["column_terms"]
            rows = rows * (_LEANING_SPREAD / entity_scale(parameters, 1))
            total, precision = whitened + leaning[0] * rows, 1 + np.vdot(rows, rows)
            leaning[0] = rng.normal(np.vdot(total, rows) / precision, precision**-0.5)
            whitened[:] = total - leaning[0] * rows
        for place, (name, prior) in enumerate(_SCALES.items()):
            prior.redraw(parameters["term_scales"][place : place + 1], parameters[name], rng)
        return hyper

    def _shift(self, parameters: Arrays, axis: int) -> Any:
        shift = self.kernels[axis].shift(parameters)
        return shift.T if np.ndim(shift) else 0

    def by_slice(self, parts: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The terms of each slice's rows and columns, with the slice's level among the latter."""
        columns = parts["levels"][:, :, None] + parts["column_terms"][:, None]
        return parts["row_terms"].repeat(self.layout.layers, axis=0), columns.reshape(self.layout.slices, -1)


def entity_scale(parameters: Arrays, axis: int) -> float:
    """Of the terms of the rows or of the columns."""
    return _ENTITY_SCALE.at(parameters["term_scales"][1 + axis])


def leaning_of(parameters: Arrays) -> float:
    return _LEANING_SPREAD * float(parameters["term_leaning"].sum())


def whiten_levels(levels: Floats) -> Floats:
    return np.arcsinh(levels / _LEVEL_SPREAD)
