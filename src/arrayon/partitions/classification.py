"""The three classes of partition in figure 2 of Nakano et al. (2021)."""

import itertools
import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from arrayon.arrays import Floats, Ints
from arrayon.errors import ArrayonError
from arrayon.partitions.enumeration import ranked

_FEWEST_INTERLOCKED = 5
"""Fewer blocks than this are always hierarchical, in a square or a cube."""


def classify(corners: ArrayLike) -> Literal["grid", "hierarchical", "neither"]:
    """Name the narrowest class that holds a partition of a rectangle or a cuboid.

    In a grid every wall runs right across. A hierarchical partition can be made by cutting one block in
    two, again and again. A pinwheel is neither.

    Args:
        corners: The blocks' near and far corners, `(blocks, 2, ndim)`. They must fill the box that bounds
            them, with no gap or overlap. Coordinates are compared exactly, as blocks can be very thin.
    """
    blocks = ranked(_checked(corners))
    if not _tiles(blocks):
        raise ArrayonError(
            "The blocks are not a partition: they overlap or leave a gap. "
            "Blocks that meet must have exactly the same coordinate there."
        )
    if len(blocks) == math.prod(blocks.max(axis=(0, 1)).tolist()):
        return "grid"
    return "hierarchical" if _is_hierarchical(blocks) else "neither"


def _checked(given: ArrayLike) -> Floats:
    try:
        corners = np.asarray(given).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise ArrayonError("corners must be an array of numbers of shape (blocks, 2, ndim).") from error
    if corners.shape[1:] not in ((2, 2), (2, 3)) or len(corners) == 0:
        raise ArrayonError(
            f"corners must have shape (blocks, 2, 2) or (blocks, 2, 3), with at least one block, "
            f"not {corners.shape}."
        )
    proper = np.isfinite(corners).all(axis=(1, 2)) & (corners[:, 0] < corners[:, 1]).all(axis=1)
    if not proper.all():
        near, far = corners[np.argmin(proper)].tolist()
        raise ArrayonError(
            f"Block {np.argmin(proper)} runs from {near} to {far}, but its corners must be finite, "
            "and the first below the second on every axis."
        )
    return corners


def _tiles(blocks: Ints) -> bool:
    """Whether every point of the bounding box is in one block.

    The mixed difference of a box's indicator function is +1 and -1 at alternate vertices, and 0 elsewhere.
    So the blocks add up to the box just when their signed vertices cancel against its own.
    """
    ndim = blocks.shape[2]
    whole = [np.zeros(ndim, blocks.dtype), blocks.max(axis=(0, 1))]
    sides = np.array(list(itertools.product(range(2), repeat=ndim)))
    vertices = np.concatenate([blocks, [whole]])[:, sides, np.arange(ndim)].reshape(-1, ndim)
    signs = np.outer(np.append(np.ones(len(blocks)), -1), (-1) ** sides.sum(axis=1)).ravel()
    order = np.lexsort(vertices.T)
    last_at_its_point = np.append(np.diff(vertices[order], axis=0).any(axis=1), True)
    return not signs[order].cumsum()[last_at_its_point].any()


def _is_hierarchical(blocks: Ints) -> bool:
    """Any wall that runs right across may be cut first: each side of it is hierarchical if the whole is."""
    near, far = np.ascontiguousarray(blocks.transpose(1, 2, 0))
    pending: list[Ints] = [np.arange(len(blocks))]
    while pending:
        members = pending.pop()
        slabs = next(filter(None, (_slabs(members, *ends) for ends in zip(near, far, strict=True))), None)
        if slabs is None:
            return False
        pending += [slab for slab in slabs if len(slab) >= _FEWEST_INTERLOCKED]
    return True


def _slabs(members: Ints, near: Ints, far: Ints) -> list[Ints]:
    """These blocks, split at every wall that none of them crosses on one axis. Empty if there is none."""
    members = members[np.argsort(near[members], kind="stable")]
    cuts = np.flatnonzero(np.maximum.accumulate(far[members])[:-1] == near[members[1:]]) + 1
    return np.split(members, cuts) if len(cuts) else []
