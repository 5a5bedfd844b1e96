"""The columns' vectors as each slice sees them."""

import numpy as np

from arrayon.arrays import Floats
from arrayon.compiled import vector_kernel
from arrayon.models.latent.support import PairVjp


def load(columns: Floats, core: Floats) -> tuple[Floats, PairVjp]:
    """`columns @ core[s]` for every slice. A core with two axes holds diagonals."""
    if core.ndim == 2:
        return _by_diagonals(columns, core)

    def vjp(gradient: Floats) -> tuple[Floats, Floats]:
        return (gradient @ core.swapaxes(1, 2)).sum(axis=0), columns.T @ gradient

    return columns @ core, vjp


def _by_diagonals(columns: Floats, core: Floats) -> tuple[Floats, PairVjp]:
    def vjp(gradient: Floats) -> tuple[Floats, Floats]:
        sums = np.zeros(columns.shape, np.float32), np.zeros(core.shape, np.float32)
        _contract(columns, core, gradient, *sums)
        return sums

    loadings = np.empty((len(core), *columns.shape), np.float32)
    _expand(columns, core, loadings)
    return loadings, vjp


@vector_kernel
def _expand(columns: Floats, core: Floats, loadings: Floats) -> None:
    for s in range(len(core)):
        for j in range(len(columns)):
            for k in range(columns.shape[1]):
                loadings[s, j, k] = columns[j, k] * core[s, k]


@vector_kernel
def _contract(columns: Floats, core: Floats, gradient: Floats, for_columns: Floats, for_core: Floats) -> None:
    for s in range(len(core)):
        for j in range(len(columns)):
            for k in range(columns.shape[1]):
                for_columns[j, k] += gradient[s, j, k] * core[s, k]
                for_core[s, k] += gradient[s, j, k] * columns[j, k]
