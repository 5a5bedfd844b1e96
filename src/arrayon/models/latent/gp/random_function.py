"""The random function model of Lloyd, Orbanz, Ghahramani and Roy (2012)."""

from dataclasses import dataclass

import numpy as np

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_choice, check_whole
from arrayon.models.budget import Budget, Schedule
from arrayon.models.contract import Draw, Surface
from arrayon.models.latent.gp import kernel
from arrayon.models.latent.gp.inducing import NUGGET
from arrayon.models.latent.gp.slice_sampler import SliceSampler
from arrayon.models.latent.gp.theta import Theta
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel, check_dim
from arrayon.models.latent.pictures import seriate
from arrayon.models.latent.sampler import HamiltonianSampler
from arrayon.models.latent.target import Target
from arrayon.models.latent.terms import Arrays

MAX_INDUCING = 256
MAX_SLICE_ENTITIES = 1500
MAX_SLICE_VALUES = 1_000_000
_SURFACE_POINTS = 200


@dataclass(frozen=True)
class RandomFunction(LatentModel):
    """`W[i, j] = Theta(U[i], U[j])`, where `Theta` is a Gaussian process. A third axis is a third argument.

    Args:
        dim: The dimension of the positions `U`.
        sampler: "hamiltonian", or "slice" for the poster's slower sampler of the same posterior.
        inducing: Inducing points for each axis, at most. By default it follows from `dim`.
    """

    dim: int = 3
    sampler: str = "hamiltonian"
    inducing: int | None = None

    most_axes = 3
    budget = Budget(18e9, chains=6, short=180, long=180, least=100)

    def __post_init__(self) -> None:
        check_dim(self.dim)
        check_choice("sampler", self.sampler, ("hamiltonian", "slice"))
        check_whole("inducing", self.inducing, 1, MAX_INDUCING, optional=True)

    def function(self, layout: Layout) -> Theta:
        return Theta(layout, self.dim, self.inducing or min(16 + 8 * self.dim, 64))

    def check(self, data: RelationalArray) -> None:
        super().check(data)
        layout = Layout.of(data)
        large = sum(layout.sizes) > MAX_SLICE_ENTITIES or layout.channels * layout.volume > MAX_SLICE_VALUES
        if self.sampler == "slice" and set(data.side.kinds) - {"time"}:
            raise UnsupportedError("The slice sampler takes no side information. The Hamiltonian one does.")
        if self.sampler == "slice" and large:
            raise UnsupportedError(
                f"The array is too large for the slice sampler, whose limit is {MAX_SLICE_ENTITIES:,} "
                f"entities over all axes and {MAX_SLICE_VALUES:,} latent values."
            )

    def schedule(self, data: RelationalArray) -> Schedule:
        return Schedule(2, 200, 100, 2) if self.sampler == "slice" else super().schedule(data)

    def lists_cells(self, data: RelationalArray) -> bool:
        return self.sampler != "slice" and super().lists_cells(data)

    def chain_sampler(self, data: RelationalArray, target: Target, guide: Arrays) -> HamiltonianSampler:
        return (SliceSampler if self.sampler == "slice" else HamiltonianSampler)(
            target, guide, self.n_leapfrog(data)
        )

    def surface(self, data: RelationalArray, draw: Draw) -> Surface:
        """`Theta` along the path through the sorted entities, in the first layer."""
        layout = Layout.of(data, draw)
        rows, columns = (_basis_along_path(draw, 0 if layout.tied else space) for space in (0, 1))
        heights = rows @ draw["core"][0].T @ columns.T + draw["levels"][0, 0]
        title = f"Theta ({data.family.latent_unit})" + ", first layer" * (layout.layers > 1)
        return Surface(heights.T if layout.axes[0] > layout.axes[1] else heights, title)


def _basis_along_path(draw: Draw, space: int) -> Floats:
    positions = draw[f"positions_{space}"]
    path = positions[seriate(positions)]
    stops = np.linspace(0, len(path) - 1, _SURFACE_POINTS)
    points = np.column_stack([np.interp(stops, np.arange(len(path)), column) for column in path.T])
    length = draw[f"length_scale_{space}"]
    anchors = (draw[f"inducing_{space}"] / length).astype(np.float32)
    return kernel.gram((points / length).astype(np.float32), anchors)[0] @ kernel.root(anchors, NUGGET)[1].T
