"""A shift for each cell from its features: a regression, and boosted trees on what that leaves."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from arrayon.arrays import Floats
from arrayon.compiled import kernel
from arrayon.stacking.regression import Problem, regress
from arrayon.stacking.trees import Forest, grow

_LEAST_FOR_TREES, _LEAST_FOR_WHOLE_TREES = 1000, 100
"""Cells of the rarer sort, or a third of all cells with numbers. On fewer, trees find only noise."""
_TREES_SHARE = 0.55
EVIDENCE_ALONE, SCREEN = -1, -2
"""Roles in which the shift is a whole logit."""
EXPLAINER = -3
"""The role of a regression on one source alone, which no prediction uses."""


class Corrector(NamedTuple):
    features: np.ndarray
    coefficients: Floats
    """One for each feature, and a constant."""
    ranges: Floats
    """A feature is cut off at those that it had then, for a straight line says nothing beyond them."""
    forest: Forest = Forest()
    """Its last feature is the regression's shift."""
    direct: float = 1.0
    """How much of the regression's shift stands beside the forest's."""
    strength: float = 1.0
    constant: float = 0.0
    role: int = 0
    """The row of the family's `shift_basis` that it moves along, or one of the roles above."""

    @classmethod
    def learn(
        cls, features: Mapping[str, Floats], problem: Problem, trees: int = 0, checked: bool = True
    ) -> tuple[Self, Floats]:
        """With the cells' shifts under the regression alone, which are cross-validated if `checked`."""
        corrector, design = cls._regressed(features, problem, checked)
        shifts, fitted = design[-1].astype(float), problem.offset + design[-1]
        if trees == 0 or _rarer(problem) < _LEAST_FOR_TREES:
            return corrector, shifts
        targets, weights = problem.targets - fitted, problem.weights
        if problem.binary:
            # By surprise, so that the odds are the true ones over the regression's (Fithian and Hastie 2014).
            targets, weights = problem.targets, weights * np.abs(problem.targets - special.expit(fitted))
        return corrector._replace(forest=grow(design, targets, weights, trees, problem.binary, True)), shifts

    @classmethod
    def learn_whole(
        cls, features: Mapping[str, Floats], values: Floats, weights: Floats, trees: int, zeros_a_link: float
    ) -> Self:
        """Each cell's whole logit: an average of the regression's and the trees'.

        Both learn as if there were only so many zeros, which makes them attend to unlikely links too.
        """
        scale, base = zeros_a_link * (weights @ values) / (weights @ (1 - values)), -np.log(zeros_a_link)
        problem = Problem(np.full(len(values), base), values, np.where(values == 0, scale, 1) * weights)
        corrector, design = cls._regressed(features, problem, False)
        if trees == 0 or _rarer(problem) < _LEAST_FOR_WHOLE_TREES:
            return corrector._replace(constant=base + np.log(scale))
        forest, direct = grow(design, values, problem.weights, trees, True, False), 1 - _TREES_SHARE
        forest = forest._replace(leaves=_TREES_SHARE * forest.leaves)
        return corrector._replace(forest=forest, direct=direct, constant=direct * base + np.log(scale))

    @classmethod
    def _regressed(
        cls, features: Mapping[str, Floats], problem: Problem, checked: bool
    ) -> tuple[Self, Floats]:
        """And a design for trees."""
        design = np.array([*features.values(), problem.offset], np.float32)
        coefficients, design[-1] = regress(design[:-1], problem, checked)
        ranges = np.column_stack([design[:-1].min(axis=1), design[:-1].max(axis=1)])
        return cls(np.array(list(features), str), coefficients, ranges), design

    @property
    def is_idle(self) -> bool:
        return not (self.strength and (self.coefficients.any() or len(self.forest.leaves)))

    def shift(self, features: Mapping[str, Floats]) -> Floats:
        design = np.empty((len(self.features) + 1, len(next(iter(features.values())))), np.float32)
        for row, name in zip(design, self.features, strict=False):
            row[:] = features[name]
        shifts = np.full(design.shape[1], self.coefficients[-1])
        _add_terms(design, self.coefficients, self.ranges.astype(np.float32), shifts)
        design[-1] = shifts
        return self.constant + self.strength * (self.direct * shifts + self.forest.predict(design))


def _rarer(problem: Problem) -> int:
    ones = int(problem.targets.sum())
    return min(ones, len(problem.targets) - ones) if problem.binary else len(problem.targets) // 3


@kernel
def _add_terms(design: Floats, coefficients: Floats, ranges: Floats, shifts: Floats) -> None:
    """Not by a matrix product, whose rounding would depend on which other cells are asked for."""
    for feature in range(len(ranges)):
        row, low, high = design[feature], ranges[feature, 0], ranges[feature, 1]
        for cell in range(len(shifts)):
            shifts[cell] += coefficients[feature] * min(max(row[cell], low), high)
