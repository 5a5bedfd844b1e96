"""Starting orders that put entities with similar training cells side by side."""

from functools import cache

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.spectral import spectral_embedding

_MOST_UNFOLDED = 4_000_000
_SPECTRAL_DIM = 32
_MOST_LINKED = 1000
_MOST_LEAF_ORDERED = 400
_NEAREST_BATCH = 10_000


def profiles(data: RelationalArray) -> list[Floats]:
    """For each axis, a row of features for each entity: its cells, or in a large array a summary of them."""
    if data.volume * max(1, data.family.n_chances) > _MOST_UNFOLDED:
        embedded = cache(lambda axis: spectral_embedding(data, axis, _SPECTRAL_DIM, np.random.default_rng(0)))
        return [_summary(data, axis, embedded(min(data.ends_of(axis)))) for axis in range(data.ndim)]
    values = data.family.profile(data.to_numpy())
    return [_centred(np.moveaxis(values, axis, 0).reshape(size, -1)) for axis, size in enumerate(data.shape)]


def seriate(features: Floats, rng: Rng) -> Ints:
    """Ward's linkage on a random half of the features, so that chains start from different orders."""
    features = features[:, rng.random(features.shape[1]) < 0.5] if features.shape[1] > 8 else features
    shuffled = rng.permutation(len(features))
    sample = features[shuffled[:_MOST_LINKED]]
    if len(sample) < 3:
        return shuffled
    linked = _linkage_order(sample)
    if len(features) <= _MOST_LINKED:
        return shuffled[linked]
    parts = np.array_split(features[shuffled], 1 + len(features) // _NEAREST_BATCH)
    nearest = np.concatenate([_squared_distances(part, sample[linked]).argmin(axis=1) for part in parts])
    return shuffled[nearest.argsort(kind="stable")]


def _linkage_order(features: Floats) -> Ints:
    distances = np.sqrt(squareform(_squared_distances(features, features), checks=False).clip(0), dtype=float)
    linkage = hierarchy.linkage(distances, "ward", optimal_ordering=len(features) <= _MOST_LEAF_ORDERED)
    return hierarchy.leaves_list(linkage)


def _squared_distances(first: Floats, second: Floats) -> Floats:
    return (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * (first @ second.T)


def _centred(rows: Floats) -> Floats:
    """An unobserved cell counts as its column's mean. Columns that tell no entities apart are dropped."""
    observed = ~np.isnan(rows)
    rows = np.where(observed, rows, 0.0)
    centred = observed * (rows - rows.sum(axis=0) / np.maximum(observed.sum(axis=0), 1))
    return np.asfortranarray(centred[:, centred.any(axis=0)], np.float32)


def _summary(data: RelationalArray, axis: int, embedding: Floats) -> Floats:
    """The direction of an entity's spectral embedding, and how many cells it has."""
    directions = embedding / np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1e-12)
    ends = data.tied if axis in data.tied else (axis,)
    degrees = np.log1p(np.bincount(data.cells[:, ends].ravel(), minlength=data.shape[axis]))
    # Repeated, so that a random half of the features still has it.
    return np.column_stack([directions, *[degrees / 4] * 8]).astype(np.float32)
