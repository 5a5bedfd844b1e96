"""Two-way slices of a sorted array, as pixels and block outlines. Time and memory follow the listed cells."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from arrayon.answers.tables import natural_ranks
from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.contract import Structure
from arrayon.reading.labels import text_index

type Layer = tuple[int, ...]
"""A position on each axis that is not drawn. A matrix has the one layer `()`."""

MOST_PIXELS = 320
_MOST_SPARSE_PIXELS = 160
_SPARSE_SHARE = 0.05
_CELLS_A_PIXEL, _LEAST_PIXELS = 6, 40
"""Observed ones, or a table of ratings would be mostly blank."""
_MOST_INK, _SPARING_INK = 50, 22
"""The summed perimeters of the outlined blocks, in sides of the picture."""


class Outlines(NamedTuple):
    segments: Ints
    """`(lines, 2 ends, x and y)`, in sorted positions."""
    drawn: int
    blocks: int


class SortedArray:
    """An array in a structure's orders, cut into slices along all but two axes."""

    def __init__(self, data: RelationalArray, structure: Structure) -> None:
        self.data, self.orders, self.boxes = data, structure.orders, structure.boxes
        longest = np.argsort(np.negative(data.shape), kind="stable")[:2].tolist()
        self.plane = sorted(data.shared or longest)
        self.others = [axis for axis in range(data.ndim) if axis not in self.plane]
        self.shape = tuple(data.shape[axis] for axis in self.plane)
        self.ranks = [np.argsort(order) for order in self.orders]
        sparse = data.n_nonzero < _SPARSE_SHARE * data.volume and max(self.shape) > MOST_PIXELS
        most = _MOST_SPARSE_PIXELS if sparse else MOST_PIXELS
        if data.unlisted == "missing" and data.ndim == 2 and min(self.shape) > _MOST_SPARSE_PIXELS:
            most = int(np.clip((data.n_observed / _CELLS_A_PIXEL) ** 0.5, _LEAST_PIXELS, most))
        # Whole runs of one length: uneven bins would show as stripes.
        self.steps = tuple(-(-size // most) for size in self.shape)
        self.edges = [
            np.append(np.arange(0, size, step), size)
            for size, step in zip(self.shape, self.steps, strict=True)
        ]

    @property
    def binned(self) -> bool:
        """Whether a pixel stands for several cells."""
        return max(self.steps) > 1

    def labels(self, axis: int) -> list[str]:
        return self.data.labels[axis][self.orders[axis]].tolist()

    def name(self, layer: Layer, with_axes: bool = True) -> str:
        named = zip(self.others, layer, strict=True)
        return ", ".join(
            f"{self.data.axes[axis]}: " * with_axes + self.data.labels[axis][at] for axis, at in named
        )

    def in_order(self, layers: list[Layer]) -> list[Layer]:
        """Numbered labels and periods in their own order, and otherwise as given."""
        ranks = [natural_ranks(self.data.labels[axis]) for axis in self.others]
        return sorted(
            layers,
            key=lambda layer: [own[at] for own, at in zip(ranks, layer, strict=True) if own is not None],
        )

    def find(self, layers: Any) -> list[Layer]:
        """The layers that a user names: a label each, or with more than three axes a tuple of labels."""
        if not self.others:
            raise ArrayonError("layers picks slices of a third axis, but this array has two axes.")
        named = list(layers) if np.iterable(layers) and not isinstance(layers, str) else [layers]
        if not named:
            raise ArrayonError("layers is empty: name at least one slice.")
        return [self._find(layer if isinstance(layer, tuple | list) else [layer]) for layer in named]

    def telling(self, count: int) -> list[Layer]:
        """Layers with much in them, spread over the sorted order so that they differ."""
        layers, weights = self._weighed_layers
        rich = np.flatnonzero(weights >= np.sort(weights)[-min(2 * count, len(weights))])
        runs = np.array_split(rich, min(count, len(rich)))
        return self.in_order([tuple(layers[run[weights[run].argmax()]].tolist()) for run in runs])

    def fullest(self, count: int) -> list[Layer]:
        layers, weights = self._weighed_layers
        return [tuple(layer) for layer in layers[np.argsort(-weights, kind="stable")[:count]].tolist()]

    def pixels(self, layer: Layer) -> Floats:
        """Each pixel's mean, or its commonest listed category; NaN if none of its cells is observed."""
        at, rows = self._place(self.data.cells, layer)
        values = self.data.values[rows]
        observed = self._count(at) if self.data.unlisted == "missing" else self._observed(layer)
        if self.data.categories:
            return np.where(observed > 0, self._commonest(at, values), np.nan)
        return np.where(observed > 0, self._count(at, values) / np.maximum(observed, 1), np.nan)

    def crowded(self, layer: Layer) -> bool:
        """Whether the outlines of all the layer's blocks would hide its cells."""
        return bool(self._ink(self.rectangles(layer)[1]).sum() > _MOST_INK)

    def outlines(self, layer: Layer, pixels: Floats, *, sparing: bool = False) -> Outlines:
        """The sides of the blocks that the layer cuts; if `sparing` or crowded, of those that stand out."""
        boxes = every = self.rectangles(layer)[1]
        if sparing or self.crowded(layer):
            contrast = self._contrast(boxes, pixels)
            first = np.argsort(-contrast, kind="stable")[: np.count_nonzero(contrast)]
            boxes = boxes[first[self._ink(boxes[first]).cumsum() <= _SPARING_INK]]
        (top, left), (bottom, right) = boxes.transpose(1, 2, 0)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        segments = corners[[[0, 1], [1, 2], [3, 2], [0, 3]]].transpose(3, 0, 1, 2).reshape(-1, 2, 2)
        return Outlines(_mirrored(segments) if self.data.undirected else segments, len(boxes), len(every))

    def rectangles(self, layer: Layer) -> tuple[Ints, Ints]:
        """Which blocks have cells in the layer, and where: `(blocks, start and stop, row and column)`."""
        if self.boxes is None:
            return np.empty(0, int), np.empty((0, 2, 2), int)
        depth = [self.ranks[axis][at] for axis, at in zip(self.others, layer, strict=True)]
        start, stop = self.boxes[:, 0], self.boxes[:, 1]
        cut = ((start[:, self.others] <= depth) & (depth < stop[:, self.others])).all(axis=1)
        if self.data.undirected:
            cut &= start[:, self.plane[0]] < stop[:, self.plane[1]]
        blocks = np.flatnonzero(cut & (start < stop).all(axis=1))
        return blocks, self.boxes[blocks][:, :, self.plane]

    @cached_property
    def _weighed_layers(self) -> tuple[Ints, np.ndarray]:
        """The layers with listed cells, in sorted order, and how many of each are not the usual value."""
        data = self.data
        if not self.others or not len(data.cells):
            return np.array([[self.orders[axis][0] for axis in self.others]], int), np.ones(1)
        values, counts = np.unique(data.values, return_counts=True)
        usual = 0 if data.unlisted == "zero" else values[counts.argmax()]
        depths = tuple(self.ranks[axis][data.cells[:, axis]] for axis in self.others)
        keys = np.ravel_multi_index(depths, [data.shape[axis] for axis in self.others])
        _, first, layer = np.unique(keys, return_index=True, return_inverse=True)
        return data.cells[first][:, self.others], np.bincount(layer, data.values != usual)

    def _ink(self, boxes: Ints) -> Floats:
        return 2 * (1 + self.data.undirected) * ((boxes[:, 1] - boxes[:, 0]) / self.shape).sum(axis=1)

    def _contrast(self, boxes: Ints, pixels: Floats) -> Floats:
        """How much of the picture's variation each rectangle accounts for, by the pixels' ranks."""
        ranks = stats.rankdata(pixels, nan_policy="omit").reshape(pixels.shape)
        centred = np.nan_to_num(ranks - (np.isfinite(ranks).sum() + 1) / 2)
        summed = np.pad(centred, (1, 0)).cumsum(axis=0).cumsum(axis=1)
        (top, left), (bottom, right) = -(-boxes // self.steps).transpose(1, 2, 0)
        total = summed[bottom, right] - summed[top, right] - summed[bottom, left] + summed[top, left]
        if np.mean(pixels == 0) > 0.5:  # Among zeros, an empty block does not stand out.
            total = np.maximum(total, 0)
        return total**2 / np.maximum((bottom - top) * (right - left), 1)

    def _find(self, labels: Sequence[Any]) -> Layer:
        if len(labels) != len(self.others):
            axes = ", ".join(repr(self.data.axes[axis]) for axis in self.others)
            raise ArrayonError(f"Each layer needs one label for each of {axes}, not {labels!r}.")
        named = zip(self.others, labels, strict=True)
        return tuple(int(self.data.positions(axis, text_index([label]))[0]) for axis, label in named)

    def _place(self, cells: Cells, layer: Layer) -> tuple[Ints, Ints]:
        """The pixels of those cells that lie in the layer, mirror images included, and the cells' rows."""
        rows = np.flatnonzero((cells[:, self.others] == layer).all(axis=1))
        first, second = (cells[rows, axis] for axis in self.plane)
        if self.data.undirected:
            off = first != second
            rows = np.append(rows, rows[off])
            first, second = np.append(first, second[off]), np.append(second, first[off])
        return self._pixel(first, second), rows

    def _pixel(self, first: Ints, second: Ints) -> Ints:
        down = self.ranks[self.plane[0]][first] // self.steps[0]
        across = self.ranks[self.plane[1]][second] // self.steps[1]
        return down * (len(self.edges[1]) - 1) + across

    def _count(self, pixels: Ints, weights: Floats | None = None) -> np.ndarray:
        height, width = (len(edges) - 1 for edges in self.edges)
        return np.bincount(pixels, weights, height * width).reshape(height, width)

    def _observed(self, layer: Layer) -> Ints:
        """How many cells of each pixel are observed, where unlisted cells are zeros."""
        observed = np.outer(*map(np.diff, self.edges)) - self._count(
            self._place(self.data.unobserved, layer)[0]
        )
        if not self.data.self_loops:
            entities = np.arange(self.shape[0])
            observed -= self._count(self._pixel(entities, entities))
        return observed

    def _commonest(self, pixels: Ints, categories: Floats) -> Floats:
        commonest, most = self._count(pixels[:0]).astype(float), self._count(pixels[:0])
        for category in np.unique(categories):
            count = self._count(pixels[categories == category])
            commonest[count > most], most = category, np.maximum(most, count)
        return commonest


def _mirrored(segments: Ints) -> Ints:
    """The parts of the segments above the diagonal, and their mirror images. Each runs right or down."""
    (x0, y0), (x1, y1) = segments.transpose(1, 2, 0)
    upper = np.array([[np.maximum(x0, y0), y0], [x1, np.minimum(y1, x1)]]).transpose(2, 0, 1)[x1 > y0]
    return np.concatenate([upper, upper[:, :, ::-1]])
