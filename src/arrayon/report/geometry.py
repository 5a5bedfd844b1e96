"""The shapes behind the pictures of partitions and embeddings, whichever library draws them."""

from itertools import product
from typing import NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints

FACES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]])
"""The corners round each face of a box: the near and the far face of each axis in turn."""

_SHRINK = 0.62
_MOST_NAMED = 30
_NAME_ROOM = np.array([0.13, 0.04])


class Map(NamedTuple):
    points: Floats
    titles: tuple[str, str]


def box_corners(boxes: Floats) -> Floats:
    """`(blocks, 8, 3)` from `(blocks, 2, 3)`."""
    return boxes[:, np.array(list(product((0, 1), repeat=3))), np.arange(3)]


def pulled_apart(boxes: Floats) -> Floats:
    """The boxes shrunk about their centres, so that one can see between them."""
    centres = boxes.mean(axis=1, keepdims=True)
    return centres + _SHRINK * (boxes - centres)


def flatten(embedding: Floats) -> Map:
    """An embedding on a plane: as it is in two dimensions, else along the two directions of most spread."""
    if embedding.shape[1] == 2:
        return Map(embedding, ("first coordinate", "second coordinate"))
    if embedding.shape[1] < 2:
        line = embedding.sum(axis=1)
        return Map(np.column_stack([line, 1 + line.argsort().argsort()]), ("coordinate", "rank"))
    centred = embedding - embedding.mean(axis=0)
    spread, directions = np.linalg.eigh(centred.T @ centred)
    first, second = np.abs(spread[:-3:-1]) / (spread.sum() or 1)
    titles = f"main direction ({first:.0%} of the spread)", f"second direction ({second:.0%})"
    return Map(centred @ directions[:, :-3:-1], titles)


def nameable(points: Floats) -> Ints:
    """Points whose names will not overlap, the outermost first."""
    scaled = (points - points.mean(axis=0)) / np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    left = np.argsort(-np.linalg.norm(scaled, axis=1), kind="stable")
    named: list[int] = []
    while len(left) and len(named) < _MOST_NAMED:
        named.append(left[0])
        left = left[(np.abs(scaled[left] - scaled[left[0]]) > _NAME_ROOM).any(axis=1)]
    return np.array(named, int)
