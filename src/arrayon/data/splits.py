"""Holding cells out of an array of any size.

A fifth of a large sparse array is billions of cells, and hiding only those that are scored would give them
away. So there the held-out nonzeros become zeros, and are scored beside a weighted sample of true zeros.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arrayon.arrays import Bools, Cells, Floats, Rng
from arrayon.data import folds, network
from arrayon.data.folds import Split
from arrayon.data.network import Network
from arrayon.data.relational import RelationalArray

_MOST_MASKED_CELLS = 4_000_000
_MOST_SCORED_NONZEROS = 50_000
_ZEROS_SAMPLED = 200_000


def is_large_and_sparse(data: RelationalArray) -> bool:
    return data.unlisted == "zero" and data.volume > max(_MOST_MASKED_CELLS, 20 * len(data.cells))


def hold_out(data: RelationalArray, fraction: float, seed: int) -> Split:
    if is_large_and_sparse(data):
        return zero_out(data, fraction, seed)
    return folds.holdout(data, fraction, seed)


def cross_validation(data: RelationalArray, n_folds: int, seed: int) -> Iterator[Split]:
    if not is_large_and_sparse(data):
        return folds.cross_validation(data, n_folds, seed)
    fold = folds.assign(data.n_nonzero, n_folds, seed)
    return (
        _zeroed(data, fold == held_out, np.random.default_rng([seed, held_out]))
        for held_out in range(n_folds)
    )


def zero_out(data: RelationalArray, fraction: float, seed: int) -> Split:
    """Turn a share of the nonzero cells into zeros."""
    return _zeroed(data, folds.choose(data.n_nonzero, fraction, seed), np.random.default_rng(seed))


def _zeroed(data: RelationalArray, chosen: Bools, rng: Rng) -> Split:
    folds.check_enough(int(chosen.sum()), len(chosen), "nonzero")
    removed = np.flatnonzero(data.values)[chosen]
    train = replace(
        data, cells=np.delete(data.cells, removed, axis=0), values=np.delete(data.values, removed)
    )
    scored = rng.permutation(removed)[:_MOST_SCORED_NONZEROS]
    cells, chances = _sample_cells(train, rng)
    zero = data.values_at(cells) == 0
    weights = np.append(np.full(len(scored), len(removed) / len(scored)), chosen.mean() / chances[zero])
    cells = np.concatenate([data.cells[scored], cells[zero]])
    return Split(train, cells, data.values_at(cells), weights)


def _sample_cells(data: RelationalArray, rng: Rng) -> tuple[Cells, Floats]:
    """Canonical cells, and how often each is expected in the sample.

    Uniform draws alone would miss the few zeros that a model rates highly, which decide its score. So
    equal parts are uniform, in proportion to the degrees, and in a graph one and two steps apart.
    """
    nonzero = data.cells[data.values != 0]
    graph = Network(data) if data.shared else None
    steps = (1, 2) if graph is not None and len(graph.neighbours) else ()
    count = _ZEROS_SAMPLED // (2 + len(steps))
    parts = [rng.integers(data.shape, size=(count, data.ndim))]
    for step in (0, *steps):
        parts.append(np.column_stack([rng.choice(column, count) for column in nonzero.T]))
        if step and graph is not None:
            parts[-1][:, graph.axes] = np.column_stack(graph.walk(count, step, rng))
    cells = data.canonical(np.concatenate(parts))
    chances = _chances(data, nonzero, graph if steps else None, cells)
    if data.undirected:
        mirrored = data.mirrored(cells)
        chances += (mirrored != cells).any(axis=1) * _chances(
            data, nonzero, graph if steps else None, mirrored
        )
    return cells, count * chances


def _chances(data: RelationalArray, nonzero: Cells, graph: Network | None, cells: Cells) -> Floats:
    shares = np.column_stack(
        [
            np.bincount(nonzero[:, axis], minlength=size)[cells[:, axis]]
            for axis, size in enumerate(data.shape)
        ]
    ) / len(nonzero)
    chances = 1 / data.volume + shares.prod(axis=1)
    if graph is not None:
        paths = graph.paths(cells)
        walks = (paths[:, network.LINKED] + paths[:, network.RESOURCES]) / len(graph.neighbours)
        chances += walks * np.delete(shares, graph.axes, axis=1).prod(axis=1)
    return chances
