"""Embeddings and orders. They come from one draw, because draws differ by rotations and relabellings."""

import numpy as np
from scipy.cluster import hierarchy

from arrayon.arrays import Floats, Ints
from arrayon.models.contract import Draw, Structure, Surface
from arrayon.models.latent.layout import Layout

_MOST_CLUSTERED = 5000
_MOST_POLISHED = 500


def structure(layout: Layout, draw: Draw, surface: Surface | None) -> Structure:
    """Shared axes get one embedding and one order, so that the sorted array keeps its diagonal."""
    positions = [draw.get(f"positions_{place}") for place in range(len(layout.axes))]
    if layout.tied:
        positions[:2] = [np.hstack([part for part in positions[:2] if part is not None])] * 2
    orders = [
        seriate(_profiles(layout, draw, place) if part is None else part)
        for place, part in enumerate(positions)
    ]
    places = np.argsort(layout.axes)
    embeddings = tuple(
        None if positions[place] is None else positions[place].astype(float) for place in places
    )
    return Structure(tuple(orders[place] for place in places), embeddings=embeddings, surface=surface)


def seriate(points: Floats) -> Ints:
    """An order of the rows in which near ones are neighbours."""
    if len(points) < 3 or points.shape[1] == 0:
        return np.argsort(points[:, :1].sum(axis=1), kind="stable")
    if points.shape[1] == 1:
        return np.argsort(points[:, 0], kind="stable")
    if len(points) > _MOST_CLUSTERED:
        centred = points - points.mean(axis=0)
        halves = np.array_split(np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]), 2)
        return np.concatenate([half[seriate(points[half])] for half in halves])
    return hierarchy.leaves_list(
        hierarchy.linkage(points, "ward", optimal_ordering=len(points) <= _MOST_POLISHED)
    )


def _profiles(layout: Layout, draw: Draw, place: int) -> Floats:
    """For an axis without positions: each entity's share of the core, which is by column or by slice."""
    sizes = (layout.channels, *layout.sizes[2:], layout.columns if place == 1 else 1)
    core = draw["core"].reshape(*sizes, draw["core"].size // np.prod(sizes))
    profiles = np.moveaxis(core, -2 if place == 1 else place - 1, 0)
    return profiles.reshape(len(profiles), profiles.size // len(profiles))
