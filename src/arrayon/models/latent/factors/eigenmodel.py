"""The eigenmodel (Hoff 2008)."""

from dataclasses import dataclass

from arrayon.mcmc.whitened import Scale
from arrayon.models.budget import Budget
from arrayon.models.latent.function import Function
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel, check_dim
from arrayon.models.latent.terms import Arrays, Vjp


@dataclass(frozen=True)
class Eigenmodel(LatentModel):
    """`W[i, j] = U[i] @ Lambda @ U[j]`, with a `Lambda` for each layer, diagonal if the graph is undirected.

    Args:
        dim: The length of each node's vector.
    """

    dim: int = 8

    needs_shared = True
    blends_entities = True
    budget = Budget(8e9, chains=4, short=150, long=150, least=100)

    def __post_init__(self) -> None:
        check_dim(self.dim)

    def function(self, layout: Layout) -> Bilinear:
        return Bilinear(layout, self.dim)


class Bilinear(Function):
    def __init__(self, layout: Layout, dim: int) -> None:
        table = (dim,) if layout.undirected else (dim, dim)
        self.amplitude = Scale(layout.amplitude / dim ** (len(table) / 2), 0.7)
        shapes = {"positions_0": (layout.rows, dim), "white": (layout.slices, *table), "scales": (1,)}
        super().__init__(layout, dim, shapes)

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        amplitude, positions = self.amplitude.at(parameters["scales"][0]), parameters["positions_0"]
        core = amplitude * parameters["white"]

        def vjp(gradient: Arrays) -> Arrays:
            return {
                "positions_0": gradient["rows"] + gradient["columns"],
                "white": amplitude * gradient["core"],
                "scales": [self.amplitude.slope(core, gradient["core"])],
            }

        return {"rows": positions, "columns": positions, "core": core}, vjp
