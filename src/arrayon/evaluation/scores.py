"""Scores of predictions for held-out cells."""

from typing import NamedTuple

import numpy as np

from arrayon.answers.forecasts import Outlook, base_rate
from arrayon.answers.suggestions import suggest
from arrayon.arrays import Cells, Floats
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.evaluation.baselines import simple_baseline
from arrayon.families.crps import crps, samples_of
from arrayon.families.laws import mixed
from arrayon.models.fit import Fit, Predictor
from arrayon.reading.lookup import find_cells

_COVERAGE_LEVELS = (50, 90)
_MOST_SUGGESTED = 1000


class HeldOut(NamedTuple):
    """How a fit did on cells that it never saw."""

    scores: dict[str, float]
    base: dict[str, float]
    """The same scores for the base rate."""
    cells: Cells
    values: Floats
    predicted: Floats
    ranks: Floats | None
    """For counts and real values: the predictive distribution's mass below each, uniform if calibrated."""
    weights: Floats | None = None
    """How many held-out cells each stands for, if they are only a sample."""
    baseline: dict[str, float] | None = None
    """For a forecast, the scores of the last period. For new entities, those of their five nearest."""
    baseline_name: str = ""


def evaluate(fit: Fit, split: Split) -> HeldOut:
    scores, predicted, ranks = _assess(Outlook.of(fit), split.cells, split.values, split.weights)
    base = score(
        base_rate(fit.data), split.cells.clip(0, np.subtract(fit.data.shape, 1)), split.values, split.weights
    )
    name, baseline = simple_baseline(split._replace(train=fit.data))
    return HeldOut(scores, base, split.cells, split.values, predicted, ranks, split.weights, baseline, name)


def score(fit: Predictor, cells: Cells, values: Floats, weights: Floats | None = None) -> dict[str, float]:
    """Log-loss in nats, and the other scores that suit the kind of data."""
    return _assess(fit, cells, values, weights)[0]


def precision_at_k(fit: Fit, whole: RelationalArray) -> tuple[int, float, float]:
    """For a fit to `whole` with some nonzeros made zero: k, and their share of its top k suggestions.

    The last number is the share among all candidates, which is what guessing would get.
    """
    removed = whole.n_nonzero - fit.data.n_nonzero
    k = min(removed, _MOST_SUGGESTED)
    suggested = find_cells(whole, suggest(fit, k).iloc[:, : whole.ndim])
    found = np.count_nonzero(np.nan_to_num(whole.values_at(suggested)))
    return k, found / k, removed / (fit.data.n_observed - fit.data.n_nonzero)


def _assess(
    fit: Predictor, cells: Cells, values: Floats, weights: Floats | None
) -> tuple[dict[str, float], Floats, Floats | None]:
    def average(terms: np.ndarray) -> float:
        return float(np.average(terms, weights=weights))

    mean, family, rng = fit.mean(cells), fit.family, np.random.default_rng(0)
    log_density, errors, below = np.empty((3, len(cells)))
    for rows, law in fit.predictive(cells, mean):
        log_density[rows] = mixed(law.log_density(values[rows]))
        if family.ordered:
            errors[rows], below[rows] = (
                crps(samples_of(law, rng), values[rows]),
                law.cdf(values[rows]).mean(axis=0),
            )
    scores, ranks = {"log_loss": -average(log_density)}, None
    if family.finite:
        scores["perplexity"] = float(np.exp(scores["log_loss"]))
    scores |= family.scores(mean, values, weights)
    if family.ordered:
        # A value that has mass of its own is placed at random within it.
        ranks = below - np.exp(np.where(family.has_mass(values), log_density, -np.inf)) * rng.random(
            len(values)
        )
        scores["crps"] = average(errors)
        scores |= {f"coverage_{n}": average(np.abs(ranks - 0.5) <= n / 200) for n in _COVERAGE_LEVELS}
    return scores, family.predicted(mean), ranks
