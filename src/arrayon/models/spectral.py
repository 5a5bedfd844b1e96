"""Positions for an axis's entities from the leading singular vectors of the array, for starting chains."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.vq import vq

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.keys import keys_of
from arrayon.data.relational import RelationalArray

_POWER_STEPS = 5
_NEGLIGIBLE = 1e-6
_CLUSTERING_DIM = 32
_SAMPLE_PER_GROUP = 200
_LLOYD_STEPS = 10


def spectral_embedding(data: RelationalArray, axis: int, dim: int, rng: Rng) -> Floats:
    """A row of at most `dim` coordinates for each entity of an axis, close for entities with similar cells.

    The array is unfolded into a sparse matrix with a row an entity, and scaled by regularised degrees
    so that hubs do not take the leading vectors (Qin and Rohe 2013). Those vectors are found by
    subspace iteration from a random start, and returned leading first, each times its singular value.
    A row's length grows with the entity's degree, and is zero if it has no listed cell.

    Shared axes get the same embedding, from the cells on both. Unobserved cells count as typical ones.
    Time and memory are in proportion to `dim` times the listed cells and the entities.
    """
    return leading_vectors(_normalised(_unfolded(data, axis)), dim, rng)


def leading_vectors(matrix: Any, dim: int, rng: Rng) -> Floats:
    basis = rng.standard_normal((matrix.shape[0], min(dim, matrix.shape[0])), np.float32)
    for _ in range(_POWER_STEPS):
        basis = matrix @ (matrix.T @ basis)
        basis = basis @ _whitening(basis)
    squares, directions = _principal_axes(matrix.T @ basis)
    return basis @ (directions * np.sqrt(squares)).astype(np.float32)


def spectral_groups(data: RelationalArray, axis: int, count: int, rng: Rng) -> Ints:
    """At most `count` groups, by k-means on the directions of the entities' embeddings."""
    points = spectral_embedding(data, axis, _CLUSTERING_DIM, rng)
    if points.shape[1] == 0:
        return np.zeros(len(points), np.intp)
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)
    sample = points[rng.permutation(len(points))[: _SAMPLE_PER_GROUP * count]]
    centres = _spread_out(sample, count, rng)
    for _ in range(_LLOYD_STEPS):
        nearest = _compact(vq(sample, centres)[0])
        totals = np.column_stack([np.bincount(nearest, coordinate) for coordinate in sample.T])
        centres = (totals / np.bincount(nearest)[:, None]).astype(points.dtype)
    return _compact(vq(points, centres)[0])


def _spread_out(points: Floats, count: int, rng: Rng) -> Floats:
    """The first centres of k-means++."""
    chosen: list[Floats] = []
    gaps = np.full(len(points), 4.0)
    while len(chosen) < count and gaps.max() > 1e-6:
        chosen.append(points[rng.choice(len(points), p=gaps / gaps.sum())])
        gaps = np.minimum(gaps, np.square(points - chosen[-1]).sum(axis=1))
    return np.array(chosen)


def _unfolded(data: RelationalArray, axis: int) -> sparse.csr_array:
    """A column for each combination of the other entities, category and direction that occurs."""
    values, ends = _features(data), data.ends_of(axis)
    columns = []
    for end in ends:
        others = [other for other in ends if other != end] + [
            other for other in range(data.ndim) if other not in ends
        ]
        keys = keys_of(data.shape, data.cells, others)
        if _is_nominal(data):
            keys = _compact(keys) * len(data.categories) + data.values.astype(np.int64)
        columns.append(keys)
    if not data.undirected:
        for side, keys in enumerate(columns):
            columns[side] = _compact(keys) * len(ends) + side
    packed = _compact(np.concatenate(columns)).astype(np.int32)
    rows, width = data.cells[:, ends].T.ravel(), packed.max(initial=0) + 1
    return sparse.csr_array((np.tile(values, len(ends)), (rows, packed)), shape=(data.shape[axis], width))


def _features(data: RelationalArray) -> Floats:
    if _is_nominal(data) or len(data.values) == 0:
        return np.ones(len(data.values), np.float32)
    values = data.family.stabilised(data.values)
    return (values - (values.mean() if data.unlisted == "missing" else 0)).astype(np.float32)


def _is_nominal(data: RelationalArray) -> bool:
    return data.family.n_chances > 0 and not data.family.ordered


def _compact(keys: Ints) -> Ints:
    return pd.factorize(keys)[0]


def _normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    sizes = abs(matrix)
    rows, columns = (
        1 / np.sqrt(total + (total.mean() or 1)) for total in (sizes.sum(axis=1), sizes.sum(axis=0))
    )
    matrix.data *= np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    return matrix


def _principal_axes(vectors: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of the columns' Gram matrix, largest first, without the null ones."""
    squares, directions = np.linalg.eigh((vectors.T @ vectors).astype(float))
    kept = np.flatnonzero(squares > _NEGLIGIBLE * squares.max(initial=0))[::-1]
    return squares[kept], directions[:, kept]


def _whitening(vectors: Floats) -> Floats:
    squares, directions = _principal_axes(vectors)
    return (directions / np.sqrt(squares)).astype(np.float32)
