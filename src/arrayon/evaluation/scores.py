"""Scores of predictions for held-out cells."""

import numpy as np

from arrayon.answers.predictions import Fit, log_probability
from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.models.single_block import SingleBlock
from arrayon.sampling.chains import run_chains

_COVERAGE_LEVELS = (50, 90)


def score(fit: Fit, cells: Cells, values: Floats) -> dict[str, float]:
    """Log-loss in nats, and the other scores that suit the kind of data."""
    mean = fit.mean(cells)
    log_density = fit.log_predictive(cells, values) if fit.numeric else log_probability(mean, values)
    scores = {"log_loss": -float(log_density.mean())}
    if fit.numeric:
        scores["rmse"] = float(np.sqrt(np.mean((mean - values) ** 2)))
        scores["mae"] = float(np.mean(np.abs(mean - values)))
        return scores | _coverage(fit, cells, values, np.exp(log_density))
    scores["perplexity"] = float(np.exp(scores["log_loss"]))
    if fit.data.kind == "categorical":
        return scores | {"accuracy": float(np.mean(mean.argmax(axis=1) == values))}
    return scores | ranking_scores(mean, values)


def base_rate(train: RelationalArray) -> Fit:
    """The fit that gives every cell the same prediction."""
    model = SingleBlock()
    return Fit(model, train, run_chains(model, train, model.schedule(train), seed=0, jobs=1))


def ranking_scores(predicted: Floats, values: Floats) -> dict[str, float]:
    """ROC AUC and average precision, with tied predictions taken together. NaN if all values are alike."""
    _, tie = np.unique(-predicted, return_inverse=True)
    ones, cells = np.bincount(tie, values), np.bincount(tie)
    zeros = cells - ones
    if ones.sum() == 0 or zeros.sum() == 0:
        return {"auc": np.nan, "average_precision": np.nan}
    return {
        "auc": float(zeros @ (ones.cumsum() - ones / 2) / (ones.sum() * zeros.sum())),
        "average_precision": float(ones @ (ones.cumsum() / cells.cumsum()) / ones.sum()),
    }


def _coverage(fit: Fit, cells: Cells, values: Floats, density: Floats) -> dict[str, float]:
    """How often central predictive intervals hold the value. A value with mass of its own is spread over it."""
    has_mass = (fit.data.kind == "count") | ((values == 0) & (fit.data.unlisted == "zero"))
    rank = fit.cdf(cells, values) - np.where(has_mass, density, 0) * np.random.default_rng(0).random(
        len(values)
    )
    return {
        f"coverage_{level}": float(np.mean(np.abs(rank - 0.5) <= level / 200)) for level in _COVERAGE_LEVELS
    }
