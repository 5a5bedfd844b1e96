"""The stochastic matrix-variate Gaussian blockmodel (Yan, Xu and Qi 2011)."""

from collections.abc import Callable
from dataclasses import dataclass

from arrayon.arrays import Floats
from arrayon.mcmc.whitened import Scale
from arrayon.models.budget import Budget
from arrayon.models.latent.function import Function
from arrayon.models.latent.gp import kernel
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel, check_dim
from arrayon.models.latent.terms import Arrays, Shapes, Vjp

_NUGGET = 0.1
_ENTITIES_A_PATCH = 6
_CHOLESKY_WORK = 6
"""Of a factor and its vjp, in multiples of the cube of its size."""


@dataclass(frozen=True)
class MatrixGP(LatentModel):
    """`W` is an exact Gaussian process, whose kernel is one on the rows times one on the columns.

    Args:
        dim: The dimension of the positions. Rows and columns each have their own, and their own kernel.
    """

    dim: int = 3

    most_axes = 2
    budget = Budget(16e9, chains=4, short=250, long=250, least=70)

    def __post_init__(self) -> None:
        check_dim(self.dim)

    def function(self, layout: Layout) -> Kronecker:
        return Kronecker(layout, self.dim)


class Kronecker(Function):
    """`W = L1 C L2'`, for the Cholesky factors of the two kernel matrices and a white `C`."""

    mirrored = True

    def __init__(self, layout: Layout, dim: int) -> None:
        self.amplitude = Scale(layout.amplitude, 0.5)
        self.stretches = [kernel.stretch_prior(size / _ENTITIES_A_PATCH, dim) for size in layout.sizes]
        shapes: Shapes = {f"positions_{k}": (size, dim) for k, size in enumerate(layout.sizes)}
        shapes |= {"white": (layout.channels, layout.columns, layout.rows), "scales": (3,)}
        super().__init__(layout, layout.rows, shapes)

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        amplitude = self.amplitude.at(parameters["scales"][0])
        white = amplitude * parameters["white"]
        (rows, rows_vjp), (columns, columns_vjp) = self._root(parameters, 0), self._root(parameters, 1)

        def vjp(gradient: Arrays) -> Arrays:
            for_white = columns.T @ gradient["core"]
            found = {"white": amplitude * for_white, "scales": [self.amplitude.slope(white, for_white)]}
            rows_vjp(rows.T @ gradient["rows"], found)
            columns_vjp((for_white @ white.swapaxes(1, 2)).sum(axis=0), found)
            return found

        return {"rows": rows, "core": columns @ white}, vjp

    def describe(self, parameters: Arrays) -> Arrays:
        lengths = {f"length_scale_{k}": 1 / self._stretch(parameters, k) for k in self.spaces}
        return (
            super().describe(parameters) | lengths | {"amplitude": self.amplitude.at(parameters["scales"][0])}
        )

    def extra_work(self) -> float:
        mixing = 3.0 * self.layout.channels * self.layout.rows * self.layout.columns**2
        return mixing + sum(_CHOLESKY_WORK * size**3 for size in self.layout.sizes)

    def _stretch(self, parameters: Arrays, side: int) -> float:
        return self.stretches[side].at(parameters["scales"][1 + side])

    def _root(self, parameters: Arrays, side: int) -> tuple[Floats, Callable[[Floats, Arrays], None]]:
        stretch = self._stretch(parameters, side)
        points = stretch * parameters[f"positions_{side}"]
        lower, _, root_vjp = kernel.root(points, _NUGGET)

        def vjp(projected: Floats, found: Arrays) -> None:
            for_points = root_vjp(projected)
            found[f"positions_{side}"] = stretch * for_points
            found["scales"].append(self.stretches[side].slope(points, for_points))

        return lower, vjp
