"""Arrays drawn from a model's prior."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arrayon.api.fitting import settle_seed
from arrayon.arrays import Floats
from arrayon.data.entities import entity_sets
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_whole
from arrayon.families.conjugate import MAX_CATEGORIES
from arrayon.families.table import Kind
from arrayon.models import catalogue
from arrayon.models.contract import Model, Structure
from arrayon.reading.listing import counted, default_axes
from arrayon.stacking.model import resolve

MAX_SIMULATED_CELLS = 20_000_000


class Simulation(NamedTuple):
    data: RelationalArray
    structure: Structure
    """The entities' orders, and the blocks or positions that made the data."""
    mean: Floats
    """Each cell's true mean, as a dense array; for categorical data, with a last axis of probabilities."""


def simulate(
    model: Model | str,
    shape: Sequence[int],
    *,
    kind: Kind = "binary",
    categories: int = 3,
    undirected: bool = False,
    seed: int | None = None,
) -> Simulation:
    """Draw an array, and the structure behind it, from a model's prior.

    With `undirected`, the first two axes are the nodes of a graph without self-loops.
    """
    model, rng = resolve(model), np.random.default_rng(settle_seed(seed))
    empty = _empty_array(shape, kind, categories, undirected)
    catalogue.check_suited(model, empty, fitting=False)
    empty = empty.under_own(model.family)
    drawn = model.prior_fit(empty, rng)
    every = np.indices(empty.shape, dtype=np.int32).reshape(empty.ndim, -1).T
    law = drawn.law(every)
    kept = every[:, 0] < every[:, 1] if undirected else slice(None)
    data = replace(empty, cells=every[kept], values=law.sample(rng)[0][kept], fitted_family=None)
    mean = empty.family.predicted(law.mean()[0])
    return Simulation(data, drawn.structure, mean.reshape(*empty.shape, *mean.shape[1:]))


def _empty_array(shape: Sequence[int], kind: Kind, categories: int, undirected: bool) -> RelationalArray:
    if np.ndim(shape) != 1:
        raise ArrayonError(f"The shape must be a size for each axis, such as (30, 40), not {shape!r}.")
    for size in shape:
        check_whole("Each size of the shape", size, 1)
    check_whole("categories", categories, 2, MAX_CATEGORIES)
    if (
        np.prod(shape, dtype=float) * (categories if kind in ("categorical", "ordinal") else 1)
        > MAX_SIMULATED_CELLS
    ):
        raise ArrayonError(f"The shape {tuple(shape)} is past the limit of {MAX_SIMULATED_CELLS:,} cells.")
    return RelationalArray(
        axes=default_axes(len(shape)),
        entities=entity_sets(counted(shape), (0, 1) if undirected else None),
        cells=np.empty((0, len(shape)), np.int32),
        values=np.empty(0),
        kind=kind,
        unlisted="missing",
        categories=tuple(f"category{k}" for k in range(categories)) if kind == "categorical" else (),
        levels=tuple(np.arange(1.0, categories + 1).tolist()) if kind == "ordinal" else (),
        undirected=undirected,
        self_loops=not undirected,
    )
