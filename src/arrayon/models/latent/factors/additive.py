"""The social relations model (Warner et al. 1979), and with latent dimensions Hoff's (2005) AME model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrayon.data.relational import RelationalArray
from arrayon.errors import check_flag, check_whole
from arrayon.mcmc.whitened import Scale
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure, best_draw
from arrayon.models.latent import pictures
from arrayon.models.latent.function import Function
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.model import MAX_DIM, LatentModel
from arrayon.models.latent.terms import Arrays, Vjp


@dataclass(frozen=True)
class Additive(LatentModel):
    """A term for each entity, covariate and attribute, and one that a directed cell shares with its mirror.

    Args:
        dim: Also add the inner product of two vectors of this length, for what nothing known explains.
        likeness: Whether each attribute of shared entities has a term for how alike the two ends are.
    """

    dim: int = 0
    likeness: bool = True

    blends_entities, settles_effects, most_leapfrog = True, True, 10
    budget = Budget(8e9, chains=4, short=150, long=400, least=150)

    def __post_init__(self) -> None:
        check_whole("dim", self.dim, 0, MAX_DIM)
        check_flag("likeness", self.likeness)

    def function(self, layout: Layout) -> Products:
        return Products(layout, self.dim, self.likeness)

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        draw = best_draw(draws)
        ends = [np.hstack([draw[f"{end}_terms"].T, draw[f"{end}s"]]) for end in ("row", "column")]
        positions = {f"positions_{place}": own for place, own in enumerate(ends[: 2 - data.undirected])}
        return pictures.structure(Layout.of(data, draw), {**draw, **positions}, None)


class Products(Function):
    always_reciprocal = True

    def __init__(self, layout: Layout, dim: int, likeness: bool) -> None:
        self.likeness, self.amplitude = likeness, Scale(0.3 * layout.amplitude, 1.0)
        shapes = {"left": (layout.rows, dim), "right": (layout.columns * (not layout.undirected), dim)}
        super().__init__(layout, dim, {**shapes, "weights": (layout.slices, dim), "scales": (1,)})

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        amplitude, rows = self.amplitude.at(parameters["scales"][0]), parameters["left"]
        core, tied = amplitude * parameters["weights"], self.layout.undirected

        def vjp(gradient: Arrays) -> Arrays:
            return {
                "left": gradient["rows"] + (gradient["columns"] if tied else 0),
                "right": gradient["columns"][: 0 if tied else None],
                "weights": amplitude * gradient["core"],
                "scales": [self.amplitude.slope(core, gradient["core"])],
            }

        return {"rows": rows, "columns": rows if tied else parameters["right"], "core": core}, vjp
