"""Starting positions from the training cells. A random start leaves the chain in a tangle it cannot undo."""

import numpy as np
from scipy import special
from scipy.cluster import hierarchy

from arrayon.arrays import Floats, Ints, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.pictures import seriate
from arrayon.models.spectral import spectral_embedding

_DIRECTIONS = 32
_JITTER = 0.05


def spectra(data: RelationalArray, layout: Layout, spaces: list[int]) -> dict[str, Floats]:
    """For some of the layout's axes, coordinates in which entities with similar cells are close."""
    rng = np.random.default_rng(0)
    return {f"spectrum_{k}": spectral_embedding(data, layout.axes[k], _DIRECTIONS, rng) for k in spaces}


def directions(spectrum: Floats, rng: Rng) -> Floats:
    """Unit vectors from a random number of the leading coordinates, so that chains start apart."""
    kept = spectrum[:, : rng.integers(_DIRECTIONS // 4, _DIRECTIONS + 1)].astype(np.float64)
    kept = np.hstack([kept, np.zeros((len(kept), 1))])
    kept += 1e-6 * rng.standard_normal(kept.shape)
    return kept / np.linalg.norm(kept, axis=1, keepdims=True)


def positions(spectrum: Floats, dim: int, rng: Rng) -> Floats:
    """Roughly standard normal positions that keep similar entities together."""
    points = directions(spectrum, rng)
    found: Floats
    if dim == 1:
        found = np.argsort(seriate(points))[:, None].astype(float)
    else:
        found = rng.standard_normal((len(points), dim))
        leading = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0][:, :dim]
        found[:, : leading.shape[1]] = leading
    quantiles = (found.argsort(axis=0).argsort(axis=0) + 1) / (len(found) + 1)
    return special.ndtri(quantiles) + _JITTER * rng.standard_normal(found.shape)


def clusters(spectrum: Floats, count: int, rng: Rng) -> Ints:
    """Each entity's cluster, of at most `count`."""
    if len(spectrum) < 2:
        return np.zeros(len(spectrum), np.intp)
    return hierarchy.fcluster(hierarchy.linkage(directions(spectrum, rng), "ward"), count, "maxclust") - 1
