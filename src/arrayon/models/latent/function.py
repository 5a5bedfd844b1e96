"""What a latent-variable model states: its parameters, and the function of them in `W`."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from arrayon.arrays import Floats, Rng
from arrayon.data.relational import RelationalArray
from arrayon.models.latent import starts
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.loadings import load
from arrayon.models.latent.support import ROOT_HALF, Support
from arrayon.models.latent.terms import Arrays, Shapes, Term, Vjp


class Function(Term):
    """The first term of `W`, which makes a model what it is.

    Parameters whose names end in "scales" stay put while a chain climbs from its start, and
    `positions_k` are those of the entities on the layout's axis `k`. A model with
    other variables, such as a covariance or binary features, keeps them apart as its `hyper`.
    """

    mirrored: ClassVar[bool] = False
    """Whether an undirected pair takes `(W + W') / sqrt(2)`, because `W` itself is not symmetric."""
    listed_only: ClassVar[bool] = False
    uses_pattern: ClassVar[bool] = False
    """Whether entities are taken to be alike if the same cells of theirs are observed."""
    always_reciprocal: ClassVar[bool] = False
    """Whether a directed pair has a term of its own even without covariates or attributes."""
    likeness = True
    """Whether attributes give terms for how alike the two ends are."""

    def __init__(self, layout: Layout, rank: int, shapes: Shapes) -> None:
        super().__init__(layout, shapes)
        self.rank = rank
        self.spaces = [k for k in range(len(layout.axes)) if f"positions_{k}" in shapes]

    @abstractmethod
    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        """Slice `s` of `W` is `columns @ core[s] @ rows.T`.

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

    def extra_work(self) -> float:
        """The cost of `parts` and its vjp, in multiplications."""
        return 0.0

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Any
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        core, columns = parts["core"], parts.get("columns")
        loadings, loadings_vjp = (core, None) if columns is None else load(columns, core)
        symmetrise = self.mirrored and self.layout.undirected
        product = support.symmetric_product if symmetrise else support.product
        latent, product_vjp = product(parts["rows"], loadings)

        def vjp(gradient: Floats) -> Arrays:
            for_rows, for_loadings = product_vjp(gradient)
            if loadings_vjp is None:
                return {"rows": for_rows, "core": for_loadings}
            for_columns, for_core = loadings_vjp(for_loadings)
            return {"rows": for_rows, "columns": for_columns, "core": for_core}

        return latent, vjp


def symmetric_if(undirected: bool, tables: Floats) -> Floats:
    """Each table plus its transpose, over the root of two. The map is its own transpose."""
    return (tables + tables.swapaxes(-1, -2)) * ROOT_HALF if undirected else tables
