"""What every summand of the latent values `W` provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from arrayon.arrays import Floats, Rng
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.support import Support

type Arrays = dict[str, Any]
type Shapes = dict[str, tuple[int, ...]]
type Vjp = Callable[[Arrays], Arrays]
"""A vector-Jacobian product: from the gradient for a step's results to that for its arguments."""


class Term(ABC):
    """Every parameter in `shapes` is standard normal under the prior."""

    def __init__(self, layout: Layout, shapes: Shapes) -> None:
        self.layout, self.shapes = layout, shapes

    @abstractmethod
    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        """What `add` needs, in the units of `W`. A draw keeps these."""

    @abstractmethod
    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Any
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        """`latent` plus this term, as `(channels, cells)`. For the first term of a sum it is None."""

    def draw_hyper(self, rng: Rng) -> Arrays:
        return {}

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        """A Gibbs step that leaves `W` as it is. It may change the whitened parameters in place."""
        return {}


class Sum(Term):
    def __init__(self, *terms: Term) -> None:
        super().__init__(terms[0].layout, _merged([term.shapes for term in terms]))
        self.terms = terms

    def find[Sort: Term](self, sort: type[Sort]) -> Sort | None:
        return next((term for term in self.terms if isinstance(term, sort)), None)

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        parts, vjps = zip(*(term.parts(parameters) for term in self.terms), strict=True)
        return _merged(parts), lambda gradient: _merged([vjp(gradient) for vjp in vjps])

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Any = None
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        vjps = []
        for term in self.terms:
            latent, term_vjp = term.add(parts, support, latent)
            vjps.append(term_vjp)
        return latent, lambda gradient: _merged([vjp(gradient) for vjp in vjps])

    def draw_hyper(self, rng: Rng) -> Arrays:
        return _merged([term.draw_hyper(rng) for term in self.terms])

    def update_hyper(self, parameters: Arrays, rng: Rng) -> Arrays:
        return _merged([term.update_hyper(parameters, rng) for term in self.terms])


def _merged(dicts: Any) -> Arrays:
    return {name: value for each in dicts for name, value in each.items()}
