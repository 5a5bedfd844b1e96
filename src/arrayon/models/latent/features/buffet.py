"""The Indian buffet prior, with a Chinese restaurant inside each feature.

`classes[i, f]` is node `i`'s class in feature `f`, or `ABSENT`. Features and classes live in a fixed
number of slots, every arrangement in which is equally likely. The prior, concentrations included, is
conditioned on fitting in them.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from arrayon.arrays import Floats, Ints, Rng
from arrayon.mcmc.slice import slice_step

ABSENT = -1


class Buffet(NamedTuple):
    features: int
    """Slots for features."""
    classes: int
    """Slots for each feature's classes. With one, features are plainly binary."""

    def draw(self, nodes: int, rng: Rng) -> tuple[Ints, Floats]:
        """Classes, and the concentrations of the buffet and the restaurants, which are exponential."""
        while True:
            concentrations = rng.exponential(size=2)
            first_takers = np.repeat(
                np.arange(nodes), rng.poisson(concentrations[0] / np.arange(1, nodes + 1))
            )
            if len(first_takers) > self.features:
                continue
            seated = [self._draw_feature(nodes, int(first), concentrations[1], rng) for first in first_takers]
            if all(column.max() < self.classes for column in seated):
                return self._arranged(nodes, seated, rng), concentrations

    def update_concentrations(self, classes: Ints, concentrations: Floats, rng: Rng) -> Floats:
        members = (classes != ABSENT).sum(axis=0)
        members, tables = members[members > 0], self.one_hot(classes).any(axis=0).sum()
        buffet = rng.gamma(1 + len(members), 1 / (1 + np.sum(1 / np.arange(1, len(classes) + 1))))

        def log_density(point: Floats) -> float:
            restaurant = math.exp(point[0])
            return (1 + tables) * point[0] - restaurant + special.betaln(restaurant, members).sum()

        if self.classes == 1:
            return np.array([buffet, concentrations[1]])
        return np.array([buffet, math.exp(slice_step(log_density, np.log(concentrations[1:]), 1.0, rng)[0])])

    def one_hot(self, classes: Ints) -> Floats:
        """A row a node, and a column for each class slot of each feature slot."""
        return (classes[:, :, None] == np.arange(self.classes)).reshape(len(classes), -1).astype(np.float32)

    def _draw_feature(self, nodes: int, first: int, restaurant: float, rng: Rng) -> Ints:
        # Those who come after the first taker follow a Polya urn, which is a coin with a beta bias.
        later = np.flatnonzero(rng.random(nodes - first - 1) < rng.beta(1, first + 1)) + first + 1
        column, tables = np.full(nodes, ABSENT), [0]
        for count in range(1, len(later) + 1):
            new = self.classes > 1 and rng.random() * (count + restaurant) < restaurant
            tables.append(max(tables) + 1 if new else tables[rng.integers(count)])
        column[[first, *later]] = tables
        return column

    def _arranged(self, nodes: int, seated: list[Ints], rng: Rng) -> Ints:
        classes = np.full((nodes, self.features), ABSENT, np.int32)
        for slot, column in zip(rng.permutation(self.features), seated, strict=False):
            classes[:, slot] = np.where(column == ABSENT, ABSENT, rng.permutation(self.classes)[column])
        return classes
