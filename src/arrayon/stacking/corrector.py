"""A shift for each cell from its features: a regression, and boosted trees on what that leaves."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from arrayon.arrays import Floats
from arrayon.stacking.regression import Problem, regress
from arrayon.stacking.trees import Forest, grow

_LEAST_FOR_TREES = 300
"""Cells of the rarer sort, or a third of all cells with numbers. On fewer, trees find only noise."""
EVIDENCE_ALONE, SCREEN = -1, -2
"""Roles in which the shift is a whole logit."""


class Corrector(NamedTuple):
    features: np.ndarray
    coefficients: Floats
    """One for each feature, and a constant."""
    ranges: Floats
    """A feature is cut off at those that it had then, for a straight line says nothing beyond them."""
    forest: Forest = Forest()
    """Its last feature is the regression's shift."""
    strength: float = 1.0
    constant: float = 0.0
    role: int = 0
    """The row of the family's `shift_basis` that it moves along, or one of the roles above."""

    @classmethod
    def learn(
        cls, features: Mapping[str, Floats], problem: Problem, trees: int = 0, checked: bool = True
    ) -> tuple[Self, Floats]:
        """With the cells' shifts under the regression alone, which are cross-validated if `checked`."""
        design = np.array([*features.values(), problem.offset], np.float32)
        coefficients, shifts = regress(design[:-1], problem, checked)
        ranges = np.column_stack([design[:-1].min(axis=1), design[:-1].max(axis=1)])
        corrector, ones = cls(np.array(list(features), str), coefficients, ranges), int(problem.targets.sum())
        enough = min(ones, len(shifts) - ones) if problem.binary else len(shifts) // 3
        if trees == 0 or enough < _LEAST_FOR_TREES:
            return corrector, shifts
        design[-1], fitted = shifts, problem.offset + shifts
        if not problem.binary:
            return corrector._replace(
                forest=grow(design, problem.targets - fitted, problem.weights, trees, False)
            ), shifts
        # Weighted by surprise, the odds are the true ones over the regression's (Fithian and Hastie 2014).
        weights = problem.weights * np.abs(problem.targets - special.expit(fitted))
        return corrector._replace(forest=grow(design, problem.targets, weights, trees, True)), shifts

    @property
    def is_idle(self) -> bool:
        return not (self.strength and (self.coefficients.any() or len(self.forest.leaves)))

    def shift(self, features: Mapping[str, Floats]) -> Floats:
        design = np.empty((len(self.features) + 1, len(next(iter(features.values())))), np.float32)
        shifts = np.full(design.shape[1], self.coefficients[-1])
        for row, name, weight, ends in zip(
            design, self.features, self.coefficients, self.ranges, strict=False
        ):
            # Not by a matrix product, whose rounding would depend on which other cells are asked for.
            shifts += weight * np.clip(features[name], *ends, out=row)
        design[-1] = shifts
        return self.constant + self.strength * (shifts + self.forest.predict(design))
