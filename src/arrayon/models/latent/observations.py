"""Observed values, and their likelihood given latent ones."""

import numpy as np

from arrayon.arrays import Floats
from arrayon.families.family import Family, Parameters

_NUDGE = 0.01


class Observations:
    def __init__(self, family: Family, values: Floats) -> None:
        """`values` is NaN where unobserved."""
        self.family, self.targets = family, family.targets(values.ravel())
        seen = self.targets[-1][~np.isnan(self.targets[-1])].astype(np.float64)
        self.n_valued, self.repeats = len(seen), family.repeats(seen)

    def score(
        self, latent: Floats, parameters: Parameters, summed: bool = True, terms: Floats | None = None
    ) -> tuple[float, Floats]:
        """The log-likelihood, and its gradient for the family. That for `latent` overwrites it.

        Each cell's part of it, but for what `latent` cannot change, is added to `terms`.
        """
        family, settings = self.family, self.family.settings(parameters)
        slopes, terms = (
            np.zeros_like(settings),
            np.zeros(latent.shape[1] * summed, np.float32) if terms is None else terms,
        )
        family.kernel(latent, self.targets, settings, slopes, terms)
        total = terms.sum(dtype=float) + family.remainder(parameters, self.n_valued, self.repeats, slopes)
        return float(total), family.whitened_gradient(parameters, slopes)

    def information(self, latent: Floats, whitened: Floats) -> Floats:
        """The log-likelihood's curvature in each of the family's parameters."""

        def slope(place: int, nudge: float) -> float:
            moved = whitened + nudge * (np.arange(len(whitened)) == place)
            return self.score(latent.copy(), self.family.parameters(moved), False)[1][place]

        return np.abs([slope(k, -_NUDGE) - slope(k, _NUDGE) for k in range(len(whitened))]) / (2 * _NUDGE)

    def curvatures(self, latent: Floats, parameters: Parameters) -> Floats:
        """Of the negative log-likelihood in each latent value."""
        found = np.empty_like(latent)
        for channel, nudge in enumerate(_NUDGE * np.eye(len(latent), dtype=np.float32)[..., None]):
            below, above = latent - nudge, latent + nudge
            for own in (below, above):
                self.score(own, parameters, False)
            # Far out in a heavy tail it is negative, and there the square of the slope is the better guide.
            slope, bend = (
                (below[channel] + above[channel]) / 2,
                (below[channel] - above[channel]) / (2 * _NUDGE),
            )
            found[channel] = np.where(bend > 0, bend, slope**2 / 2)
        return found
