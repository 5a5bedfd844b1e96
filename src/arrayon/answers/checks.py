"""Posterior predictive checks: the data's own statistics beside those of its replicates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from arrayon.answers.replicates import as_links, cell_by_cell, pattern_of, single_draws
from arrayon.arrays import Floats
from arrayon.data import network
from arrayon.data.relational import RelationalArray
from arrayon.data.splits import is_large_and_sparse
from arrayon.models.fit import Fit

_CELLS = 12_000_000
_LEAST_REPLICATES, _MOST_REPLICATES = 6, 100
_FLAGGED_TAIL = 0.005
"""On each side, so that a model which fits is seldom flagged on any of its statistics."""
_LISTED_COST = 10
_MOST_SAMPLED_LINKS = 200_000
"""Whose triangles are counted."""


def check(fit: Fit) -> pd.DataFrame:
    """By statistic: `observed`, the replicates' `mean`, `low` and `high`, and whether it is `flagged`."""
    data, rng, rows = fit.data, np.random.default_rng(0), []
    vast = is_large_and_sparse(data)
    cost = _LISTED_COST * len(data.cells) + data.n_observed * (not vast)
    count = int(np.clip(_CELLS // max(cost, 1), _LEAST_REPLICATES, _MOST_REPLICATES))
    for part in single_draws(fit, count, rng):
        drawn = pattern_of(part, rng) or cell_by_cell(part, rng)
        rows.append(dict(_statistics(as_links(data, drawn.links) if vast else _without_wild(drawn), data)))
    observed = pd.Series(dict(_statistics(as_links(data, data.links) if vast else _without_wild(data), data)))
    drawn = pd.DataFrame(rows, columns=observed.index, dtype=float)
    mean, spread = drawn.mean(), drawn.std() * (1 + 1 / count) ** 0.5
    low, high = (mean + side * special.stdtrit(count - 1, 1 - _FLAGGED_TAIL) * spread for side in (-1, 1))
    # A skewed statistic has replicates past the ends of a symmetric range.
    low, high = np.minimum(low, drawn.min()), np.maximum(high, drawn.max())
    low = low.where(observed.index == "reciprocity", low.clip(lower=0))
    slack = 1e-9 * observed.abs()
    columns = {"observed": observed, "mean": mean, "low": low, "high": high}
    table = pd.DataFrame(columns | {"flagged": (observed < low - slack) | (observed > high + slack)})
    return table.dropna().rename_axis("statistic")


def _without_wild(data: RelationalArray) -> RelationalArray:
    wild = data.family.are_wild(data.values)
    return data.hide(data.cells[wild]) if wild.any() else data


def _statistics(data: RelationalArray, original: RelationalArray) -> Iterator[tuple[str, float]]:
    """`original` decides which there are."""
    zero = 0 if data.unlisted == "zero" else original.family.zero
    has_values, observed = data.family.ordered, max(data.n_observed, 1)
    linked = data.values != zero
    values = data.values / (np.abs(original.values).max(initial=0) or 1) if has_values else 1.0 * linked
    unit = float(np.abs(original.values).max(initial=0) or 1) if has_values else 1.0
    if not np.isnan(zero):
        yield "share of zeros", 1 - linked.sum() / observed
    elif not has_values:  # categories of which none means no link
        values = 1.0 * (data.values == np.bincount(original.values.astype(int)).argmax())
        yield "share of the commonest category", values.mean()
    mean, square = values.sum() / observed, values @ values / observed
    if has_values:
        yield "spread of values", unit * max(square - mean**2, 0) ** 0.5
    for axes in [data.tied] * bool(data.tied) + [
        (axis,) for axis in range(data.ndim) if axis not in data.tied
    ]:
        what = "means" if has_values or data.unlisted == "missing" else "degrees"
        yield f"spread of {what}: {data.axes[axes[0]]}", unit * _spread(data, axes, values, what == "means")
    if data.shared is not None and not data.undirected:
        yield "reciprocity", _reciprocity(data, values, mean, square)
    if data.shared is not None and not np.isnan(zero):
        yield "triangles", _triangles(as_links(data, data.cells[linked]))


def _spread(data: RelationalArray, axes: tuple[int, ...], values: Floats, averaged: bool) -> float:
    size, entities = data.shape[axes[0]], data.cells[:, axes].T.ravel()
    totals = np.bincount(entities, np.tile(values, len(axes)), size)
    if data.unlisted == "zero":
        return float(totals.std() * (size / max(data.n_observed * len(axes), 1)) ** averaged)
    counts = np.bincount(entities, minlength=size)
    return float(np.std(totals[counts > 0] / counts[counts > 0]))


def _reciprocity(data: RelationalArray, values: Floats, mean: float, square: float) -> float:
    """The correlation of a cell with its mirror."""
    pairs = ~data.are_loops(data.cells)
    mirrors = data.rows_of(data.mirrored(data.cells[pairs]))
    products = float(values[pairs][mirrors >= 0] @ values[mirrors[mirrors >= 0]])
    count = (
        data.n_observed**2 / data.n_possible if data.unlisted == "zero" else np.count_nonzero(mirrors >= 0)
    )
    return (products / count - mean**2) / (square - mean**2) if count and square - mean**2 > 1e-15 else np.nan


def _triangles(links: RelationalArray) -> float:
    """Among entities that are linked in any layer and either direction."""
    graph = network.Network(links)
    step = 1 + len(graph.neighbours) // _MOST_SAMPLED_LINKS
    owners = np.repeat(np.arange(len(graph.first) - 1), np.diff(graph.first))[::step]
    cells = np.zeros((len(owners), links.ndim), np.int32)
    cells[:, graph.axes] = np.column_stack([owners, graph.neighbours[::step]])
    return step * float(graph.paths(cells, three_steps=False)[:, network.SHARED_NEIGHBOURS].sum()) / 6
