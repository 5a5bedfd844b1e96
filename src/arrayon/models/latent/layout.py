"""Any array as a stack of matrices, which is the one form that latent-variable models see."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from arrayon.arrays import Cells, Floats, Ints
from arrayon.data.relational import RelationalArray


@dataclass(frozen=True)
class Layout:
    """Two axes are each matrix's rows and columns, and the other axes number the layers.

    A slice is one channel of one layer. Dense arrays are `(slices, columns, rows)`.
    """

    axes: tuple[int, ...]
    """The array's axes: that of the rows, that of the columns, then the others."""
    sizes: tuple[int, ...]
    channels: int
    tied: bool
    """Whether rows and columns are the same entities."""
    undirected: bool
    amplitude: float
    data: RelationalArray = field(compare=False, repr=False)

    @classmethod
    def of(cls, data: RelationalArray, draw: Mapping[str, Any] | None = None) -> Self:
        """A draw that has grown keeps the order of axes that it was sampled with."""
        largest = sorted(range(data.ndim), key=lambda axis: -data.shape[axis])
        pair = tuple(data.shared or (largest[:2] if data.ndim > 2 else (0, 1)))
        axes = (*pair, *(axis for axis in range(data.ndim) if axis not in pair))
        if draw is not None and "axes" in draw:
            axes = tuple(draw["axes"].tolist())
        sizes = tuple(data.shape[axis] for axis in axes)
        family = data.family
        return cls(
            axes, sizes, family.channels, data.shared is not None, data.undirected, family.amplitude, data
        )

    @property
    def rows(self) -> int:
        return self.sizes[0]

    @property
    def columns(self) -> int:
        return self.sizes[1]

    @property
    def layers(self) -> int:
        return math.prod(self.sizes[2:])

    @property
    def slices(self) -> int:
        return self.channels * self.layers

    @property
    def volume(self) -> int:
        return math.prod(self.sizes)

    def locate(self, cells: Cells) -> Ints:
        """The cells' layers, columns and rows, as the three rows of one array."""
        ordered = cells.T[list(self.axes)]
        layers = (
            np.ravel_multi_index(tuple(ordered[2:]), self.sizes[2:]) if len(ordered) > 2 else 0 * ordered[0]
        )
        return np.array([layers, ordered[1], ordered[0]], np.int32, order="C")

    def stack(self, dense: Floats) -> Floats:
        """A dense array in the data's own order of axes, as `(layers, columns, rows)`."""
        return dense.transpose(*self.axes[2:], self.axes[1], self.axes[0]).reshape(
            -1, self.columns, self.rows
        )
