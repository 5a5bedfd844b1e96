"""The squared-exponential kernel, with gradients. Points are in units of the length scale."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from arrayon.arrays import Floats
from arrayon.compiled import vector_kernel
from arrayon.families.series import decay
from arrayon.mcmc.whitened import Scale
from arrayon.models.latent.support import PairVjp

_SPAN = 4.0
_LEAST_STRETCH = 0.5


def stretch_prior(patches: float, dim: int) -> Scale:
    """A prior on the inverse length scale that cuts standard normal positions into about so many patches."""
    return Scale(max(patches ** (1 / dim) / _SPAN, _LEAST_STRETCH), 0.5)


def gram(points: Floats, others: Floats) -> tuple[Floats, PairVjp]:
    """The kernel between each of `points` and each of `others`."""
    values = np.zeros((len(points), len(others)), np.float32)
    _fill(points, np.ascontiguousarray(others.T), values)

    def vjp(gradient: Floats) -> tuple[Floats, Floats]:
        weights = gradient * values
        return (
            np.dot(weights, others) - weights.sum(axis=1)[:, None] * points,
            np.dot(weights.T, points) - weights.sum(axis=0)[:, None] * others,
        )

    return values, vjp


def root(points: Floats, nugget: float) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
    """The Cholesky factor `L` of the kernel matrix plus a nugget, its inverse, and a vjp to the points.

    The vjp takes `L.T @ gradient`, for the gradient with respect to `L` (Murray 2016).
    """
    matrix, matrix_vjp = gram(points, points)
    lower = np.linalg.cholesky(matrix + np.diag(np.full(len(points), nugget, np.float32)))
    inverse = lapack.strtri(lower.T)[0].T

    def vjp(projected: Floats) -> Floats:
        _mirror_lower(projected)
        return matrix_vjp(inverse.T @ projected @ inverse)[0]

    return lower, inverse, vjp


@vector_kernel
def _fill(points: Floats, others_by_column: Floats, values: Floats) -> None:
    for i in range(len(points)):
        for d in range(points.shape[1]):
            here = points[i, d]
            for j in range(values.shape[1]):
                gap = here - others_by_column[d, j]
                values[i, j] += gap * gap
        for j in range(values.shape[1]):
            values[i, j] = decay(np.float32(0.5) * values[i, j])


@vector_kernel
def _mirror_lower(matrix: Floats) -> None:
    for i in range(len(matrix)):
        for j in range(i):
            matrix[j, i] = matrix[i, j]
