"""The continuous ranked probability score, from samples. A spike of density cannot win it.

It is `E|X - y| - E|X - X'| / 2`, for independent predictions `X` and `X'` of the value `y`.
"""

import math

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.families.laws import Law

SAMPLES = 128
"""For each cell. Their noise is then under 1% of the score on 200 cells."""


def samples_of(law: Law, rng: Rng) -> Floats:
    """`(SAMPLES, cells)`, from evenly spaced draws."""
    first = law.sample(rng)
    drawn = np.concatenate([first, *(law.sample(rng) for _ in range(math.ceil(SAMPLES / len(first)) - 1))])
    return drawn[np.linspace(0, len(drawn) - 1, SAMPLES).round().astype(int)]


def crps(samples: Floats, values: Floats) -> Floats:
    """Of each cell, without bias for the number of samples (Ferro 2014)."""
    return np.abs(samples - values).mean(axis=0) - summed_gaps(samples) / (len(samples) * (len(samples) - 1))


def summed_gaps(samples: Floats) -> Floats:
    """The sum of the distances between every two samples."""
    return np.arange(1 - len(samples), len(samples), 2) @ np.sort(samples, axis=0)
