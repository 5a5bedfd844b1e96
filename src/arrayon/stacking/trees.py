"""Boosted trees, grown by scikit-learn and kept as plain arrays."""

from typing import Any, NamedTuple

import numpy as np

from arrayon.arrays import Floats, Ints
from arrayon.compiled import kernel
from arrayon.threads import one_blas_thread

_DEPTH = 6
_SPLITS = 2**_DEPTH - 1
_SETTINGS = {
    "learning_rate": 0.08,
    "max_leaf_nodes": 16,
    "max_depth": _DEPTH,
    "max_features": 1 / 3,
    "max_bins": 63,
    "l2_regularization": 10.0,
    "validation_fraction": 0.15,
    "n_iter_no_change": 12,
    "random_state": 0,
}
_BLOCK = 64
"""Cells that go down a tree side by side, so that the processor need not wait for any one."""


class Forest(NamedTuple):
    """A row a tree, filled out to its full depth. The children of node `k` are `2k + 1` and `2k + 2`."""

    split_features: Ints = np.empty((0, _SPLITS), np.int16)
    thresholds: Floats = np.empty((0, _SPLITS), np.float32)
    leaves: Floats = np.empty((0, _SPLITS + 1), np.float32)

    def predict(self, design: Floats) -> Floats:
        """`design` has a row a feature, in single precision."""
        totals = np.zeros(design.shape[1])
        if len(self.leaves):
            _descend(self, design, np.empty(_BLOCK, np.uintp), totals)
        return totals


def grow(design: Floats, targets: Floats, weights: Floats, most: int, binary: bool, checked: bool) -> Forest:
    """If `checked`, only as many as help on some cells that they did not see. Binary targets give logits."""
    from sklearn import ensemble  # slow to import

    sort = ensemble.HistGradientBoostingClassifier if binary else ensemble.HistGradientBoostingRegressor
    model = sort(max_iter=most, early_stopping=checked, **_SETTINGS)
    with one_blas_thread():  # which now holds its OpenMP too
        model.fit(design.T, targets, weights / weights.mean())
    return _as_arrays(model, int(np.argmax(model.validation_score_)) if checked else most)


def _as_arrays(model: Any, count: int) -> Forest:
    forest = Forest._make(np.zeros((count, empty.shape[1]), empty.dtype) for empty in Forest())
    for tree, (predictor,) in enumerate(model._predictors[:count]):
        nodes, at = predictor.nodes, np.zeros(1, np.intp)
        for depth in range(_DEPTH):
            level, own = slice(2**depth - 1, 2 ** (depth + 1) - 1), nodes[at]
            forest.split_features[tree, level] = own["feature_idx"]
            # Rounded down, so that a feature in single precision falls on the side that it did.
            nearest = own["num_threshold"].astype(np.float32)
            forest.thresholds[tree, level] = np.where(
                nearest > own["num_threshold"], np.nextafter(nearest, -np.inf), nearest
            )
            at = np.where(own["is_leaf"], at, [own["left"], own["right"]]).T.ravel()
        forest.leaves[tree] = nodes["value"][at] + model._baseline_prediction.item() / count
    return forest


@kernel
def _descend(forest: Forest, design: Floats, at: Ints, totals: Floats) -> None:
    for first in range(0, len(totals), _BLOCK):
        count = min(_BLOCK, len(totals) - first)
        for tree in range(len(forest.leaves)):
            features, thresholds = forest.split_features[tree], forest.thresholds[tree]
            at.fill(0)
            for _ in range(_DEPTH):
                for cell in range(count):
                    node = at[cell]
                    right = design[np.uintp(features[node]), np.uintp(first + cell)] > thresholds[node]
                    at[cell] = node + node + np.uintp(1 + right)
            for cell in range(count):
                totals[first + cell] += forest.leaves[tree, at[cell] - np.uintp(_SPLITS)]
