"""One Gaussian process on the product of the axes' position spaces.

The kernel is a product over the axes, and the inducing points are a product of one set for each.
So `W` is a Tucker product of a white core with the axes' bases.
"""

import math
from collections.abc import Callable
from typing import Any

from arrayon.arrays import Floats
from arrayon.models.latent.function import symmetric_if
from arrayon.models.latent.gp.inducing import InducingFunction
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.terms import Arrays, Shapes, Vjp

_HOMOPHILY_SPREAD = 4.0


class Theta(InducingFunction):
    def __init__(self, layout: Layout, dim: int, inducing: int) -> None:
        counts = [min(inducing, size) for size in layout.sizes]
        shapes: Shapes = {
            "white": (layout.channels, math.prod(counts[2:]), counts[1], counts[0]),
            "homophily": (layout.slices * layout.tied,),
        }
        super().__init__(
            layout, dim, {k: n for k, n in enumerate(counts) if k != 1 or not layout.tied}, shapes
        )

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        bases, vjps = zip(*(self.basis(parameters, k) for k in self.spaces), strict=True)
        core, core_vjp = self.core(parameters, bases[-1] if len(self.layout.axes) == 3 else None)

        def vjp(gradient: Arrays) -> Arrays:
            found, for_layers = core_vjp(gradient["core"])
            rows, columns = gradient["rows"], gradient["columns"]
            for_bases = [rows + columns, for_layers] if self.layout.tied else [rows, columns, for_layers]
            for basis_vjp, for_basis in zip(vjps, for_bases, strict=False):
                basis_vjp(for_basis, found)
            return found

        return {"rows": bases[0], "columns": bases[0 if self.layout.tied else 1], "core": core}, vjp

    def core(
        self, parameters: Arrays, layers: Floats | None
    ) -> tuple[Floats, Callable[[Floats], tuple[Arrays, Any]]]:
        """Each slice's table of weights, given the basis of the third axis if there is one.

        On shared axes a normal multiple of the identity is added, which adds that multiple of `k(u, v)`
        to the function: nodes may then link to their neighbours wherever they stand.
        """
        amplitude, undirected = self.amplitude.at(parameters["scales"][0]), self.layout.undirected
        shape = parameters["white"].shape
        white = amplitude * symmetric_if(undirected, parameters["white"]).reshape(*shape[:2], -1)
        core = (white.copy() if layers is None else layers @ white).reshape(self.layout.slices, -1)
        diagonal = slice(len(parameters["homophily"])), slice(None, None, self.rank + 1)
        core[diagonal] += _HOMOPHILY_SPREAD * parameters["homophily"][:, None]

        def vjp(gradient: Floats) -> tuple[Arrays, Any]:
            for_homophily = _HOMOPHILY_SPREAD * gradient.reshape(core.shape)[diagonal].sum(axis=1)
            gradient = gradient.reshape(self.layout.channels, self.layout.layers, -1)
            for_white = gradient if layers is None else layers.T @ gradient
            found = {
                "white": amplitude * symmetric_if(undirected, for_white.reshape(shape)),
                "homophily": for_homophily,
                "scales": [self.amplitude.slope(white, for_white)],
            }
            return found, None if layers is None else (gradient @ white.swapaxes(1, 2)).sum(axis=0)

        return core.reshape(-1, *shape[2:]), vjp

    def extra_work(self) -> float:
        mixing = self.layout.layers * math.prod(self.shapes["white"])
        loading = self.layout.slices * self.layout.columns * self.rank**2
        return super().extra_work() + 3.0 * (mixing + loading)
