"""Observed values, and their likelihood given latent ones."""

import numpy as np

from arrayon.arrays import Floats
from arrayon.families.family import Family, Parameters


class Observations:
    def __init__(self, family: Family, values: Floats) -> None:
        """`values` is NaN where unobserved."""
        self.family, self.targets = family, family.targets(values.ravel())
        seen = self.targets[-1][~np.isnan(self.targets[-1])].astype(np.float64)
        self.n_valued, self.repeats = len(seen), family.repeats(seen)

    def score(self, latent: Floats, parameters: Parameters, summed: bool = True) -> tuple[float, Floats]:
        """The log-likelihood, and its gradient for the family. That for `latent` overwrites it."""
        family, settings = self.family, self.family.settings(parameters)
        slopes = np.zeros_like(settings)
        total = family.kernel(latent, self.targets, settings, slopes, summed)
        total += family.remainder(parameters, self.n_valued, self.repeats, slopes)
        return float(total), family.whitened_gradient(parameters, slopes)
