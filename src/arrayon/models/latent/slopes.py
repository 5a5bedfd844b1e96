"""The terms of `W` for covariates, attributes and an exposure."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from arrayon.arrays import Floats
from arrayon.data.regressors import log_exposure, regressors
from arrayon.models.latent.layout import Layout
from arrayon.models.latent.support import Support
from arrayon.models.latent.terms import Arrays, Term, Vjp

_MEASURED_CELLS = 100_000


class Slopes(Term):
    """Its parts are `slopes` by channel, for one unit as the user gave it, and the regressors' `centres`.

    Under the prior, one deviation of a regressor moves `W` by about the family's amplitude. A regressor that
    is unknown counts as its centre.
    """

    def __init__(self, layout: Layout, likeness: bool) -> None:
        self.likeness = likeness
        self.names = list(regressors(layout.data, layout.data.cells[:0], likeness))
        super().__init__(layout, {"slopes": (layout.channels, len(self.names))})

    def parts(self, parameters: Arrays) -> tuple[Arrays, Vjp]:
        centres, units = self.standard
        parts = {"slopes": parameters["slopes"] * units, "centres": centres, "units": units}
        return parts, lambda gradient: {"slopes": gradient["slopes"]}

    def add(
        self, parts: Mapping[str, Any], support: Support, latent: Floats
    ) -> tuple[Floats, Callable[[Floats], Arrays]]:
        design, offset = self.design(parts, support)
        latent += (parts["slopes"] / parts["units"]).astype(np.float32) @ design
        latent += offset
        return latent, lambda gradient: {"slopes": gradient @ design.T}

    def design(self, parts: Mapping[str, Any], support: Support) -> tuple[Floats, Floats]:
        """A row a regressor, in the units of the whitened slopes; and the log exposure."""
        if "design" not in support.kept:
            data, design = self.layout.data, np.zeros((len(self.names), len(support.cells)), np.float32)
            found = regressors(data, support.cells, self.likeness).values()
            for row, own, centre, unit in zip(design, found, parts["centres"], parts["units"], strict=True):
                row[:] = np.nan_to_num((own - centre) * unit)
            support.kept["design"] = design, log_exposure(data, support.cells).astype(np.float32)
        return support.kept["design"]

    @cached_property
    def standard(self) -> tuple[Floats, Floats]:
        """Each regressor's centre, and the slope of one prior deviation."""
        data, rng = self.layout.data, np.random.default_rng(0)
        cells = (
            data.cells
            if data.unlisted == "missing"
            else rng.integers(data.shape, size=(_MEASURED_CELLS, data.ndim))
        )
        cells = cells[:: 1 + len(cells) // (_MEASURED_CELLS + 1)]
        known = [own[~np.isnan(own)] for own in regressors(data, cells, self.likeness).values()]
        centres = np.array([own.mean() if len(own) else 0.0 for own in known])
        return centres, self.layout.amplitude / np.array(
            [own.std() if len(own) and np.ptp(own) else 1.0 for own in known]
        )
