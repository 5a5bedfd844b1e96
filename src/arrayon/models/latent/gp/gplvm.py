"""The Gaussian-process latent variable model (Lawrence 2005)."""

from dataclasses import dataclass

from arrayon.models.budget import Budget
from arrayon.models.latent.gp.inducing import InducingFunction
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import LatentModel, check_dim
from arrayon.models.latent.terms import Arrays, Vjp

_INDUCING = 48


@dataclass(frozen=True)
class GPLVM(LatentModel):
    """`W[i, j] = f_j(U[i])`: each column is an independent Gaussian process on the rows' positions.

    Args:
        dim: The dimension of the positions.
    """

    dim: int = 3

    most_axes = 2
    budget = Budget(14e9, chains=4, short=200, long=200, least=100)

    def __post_init__(self) -> None:
        check_dim(self.dim)

    def function(self, layout: Layout) -> ColumnFunctions:
        return ColumnFunctions(layout, self.dim)


class ColumnFunctions(InducingFunction):
    mirrored = True
    gain = 1.8

    def __init__(self, layout: Layout, dim: int) -> None:
        count = min(_INDUCING, layout.rows)
        super().__init__(layout, dim, {0: count}, {"white": (layout.channels, layout.columns, count)})

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        amplitude = self.amplitude.at(parameters["scales"][0])
        core = amplitude * parameters["white"]
        basis, basis_vjp = self.basis(parameters, 0)

        def vjp(gradient: Arrays) -> Arrays:
            found = {
                "white": amplitude * gradient["core"],
                "scales": [self.amplitude.slope(core, gradient["core"])],
            }
            basis_vjp(gradient["rows"], found)
            return found

        return {"rows": basis, "core": core}, vjp
