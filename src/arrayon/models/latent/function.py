"""What a latent-variable model states: its parameters, and how they make the latent values `W`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.latent import starts
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.loadings import load
from arrayon.models.latent.support import ROOT_HALF, Support

type Arrays = dict[str, Any]
type Shapes = dict[str, tuple[int, ...]]
type Pull = Callable[[Arrays], Arrays]
"""Takes the gradient with respect to a step's results, and gives that with respect to its arguments."""

_WIDEST = 10.0


class Scale(NamedTuple):
    """A log-normal prior, as a function of one standard normal parameter."""

    median: float
    spread: float

    def at(self, whitened: float) -> float:
        return self.median * math.exp(self.spread * min(max(float(whitened), -_WIDEST), _WIDEST))

    def slope(self, value: Floats, gradient: Floats) -> float:
        """The parameter's gradient, from that of a `value` which is proportional to the scale."""
        return self.spread * float(np.vdot(value, gradient))


class Function(ABC):
    """`W`, for one layout. Every parameter in `shapes` is standard normal under the prior.

    Parameters whose names end in "scales" stay put while a chain climbs from its start, and
    `positions_k` are those of the entities on the layout's axis `k`. A model with
    other variables, such as a covariance or binary features, keeps them apart as its `hyper`.
    """

    mirrored: ClassVar[bool] = False
    """Whether an undirected pair takes `(W + W') / sqrt(2)`, because `W` itself is not symmetric."""
    listed_only: ClassVar[bool] = False

    def __init__(self, layout: Layout, rank: int, shapes: Shapes) -> None:
        self.layout, self.rank, self.shapes = layout, rank, shapes
        self.spaces = [k for k in range(len(layout.axes)) if f"positions_{k}" in shapes]

    @abstractmethod
    def parts(self, parameters: Arrays) -> tuple[Arrays, Pull]:
        """What `combine` needs. Slice `s` of `W` is `columns @ core[s] @ rows.T`.

        A `core` with two axes holds diagonals. Without `columns`, it has a row for each column.
        """

    def guide(self, data: RelationalArray) -> Arrays:
        """What the starts of all chains need to know of the training cells."""
        return starts.spectra(data, self.layout, self.spaces)

    def start(self, parameters: Arrays, guide: Arrays, rng: Rng) -> Arrays:
        """Improve in place on parameters that are small and random, and give the first `hyper`."""
        for k in self.spaces:
            positions = parameters[f"positions_{k}"]
            positions[:] = starts.positions(guide[f"spectrum_{k}"], positions.shape[1], rng)
        return {}

    def describe(self, parameters: Arrays) -> Arrays:
        """Traces and positions to keep in a draw."""
        return {f"positions_{k}": parameters[f"positions_{k}"] for k in self.spaces}

    def draw_hyper(self, rng: Rng) -> Arrays:
        return {}

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        """A Gibbs step that leaves `W` as it is. It may change the whitened parameters in place."""
        return {}

    def extra_work(self) -> float:
        """The cost of `parts` and its pull, in multiplications."""
        return 0.0

    def combine(
        self, parts: Mapping[str, Any], support: Support
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        core, columns = parts["core"], parts.get("columns")
        loadings, pull_loadings = (core, None) if columns is None else load(columns, core)
        symmetrise = self.mirrored and self.layout.undirected
        product = support.symmetric_product if symmetrise else support.product
        latent, pull_product = product(parts["rows"], loadings)

        def pull(gradient: Floats) -> Arrays:
            for_rows, for_loadings = pull_product(gradient)
            if pull_loadings is None:
                return {"rows": for_rows, "core": for_loadings}
            for_columns, for_core = pull_loadings(for_loadings)
            return {"rows": for_rows, "columns": for_columns, "core": for_core}

        return latent, pull


def symmetric_if(undirected: bool, tables: Floats) -> Floats:
    """Each table plus its transpose, over the root of two. The map is its own pull."""
    return (tables + tables.swapaxes(-1, -2)) * ROOT_HALF if undirected else tables
