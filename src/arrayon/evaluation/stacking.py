"""Fitting a stack: which inner fits it needs, and what it learns from them."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy import special

from arrayon.answers.predictions import Fit, log_probability
from arrayon.arrays import Floats
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.evaluation import combiner, splits
from arrayon.evaluation.stack_fit import StackFit, logit
from arrayon.models.stack import Stack

_INNER_FOLDS = 10
_MOST_INNER_FITS = 6
_ENOUGH_TELLING_CELLS = 600
_LEAST_TELLING_CELLS = 20
_MOST_SCORED_CELLS = 200_000


def inner_splits(data: RelationalArray, seed: int) -> list[Split]:
    """Tenths of the training cells: as many as it takes to have enough to learn from, or none if hopeless."""
    telling = (
        min(data.n_nonzero, data.n_observed - data.n_nonzero) if data.kind == "binary" else data.n_nonzero
    )
    if telling < _LEAST_TELLING_CELLS:
        return []
    count = min(_MOST_INNER_FITS, math.ceil(_ENOUGH_TELLING_CELLS * _INNER_FOLDS / telling))
    # Not the seed itself, or these would be the folds of a cross-validation that was given the same one.
    inner = splits.cross_validation(
        data, _INNER_FOLDS, int(np.random.SeedSequence(seed).generate_state(1)[0])
    )
    return [_for_learning(split) for split in islice(inner, count)]


def stack(
    model: Stack, names: Sequence[str], members: Sequence[Fit], trials: Sequence[tuple[Split, list[Fit]]]
) -> Fit:
    """Combine members as their inner fits advise. Without any trial, they are pooled equally."""
    learned: dict[str, Any] = {
        "shares": np.full(len(members), 1 / len(members)),
        "losses": np.full(len(members) + 1, np.nan),
        "features": "",
        "coefficients": np.empty(0),
        "ranges": np.empty((0, 2)),
    }
    order = list(range(len(members)))
    if trials:
        order, learned = _learn(model, trials, learned)
    learned["names"] = "\n".join(names[place] for place in order)
    return StackFit(model, members[0].data, [learned], tuple(members[place] for place in order))


def _learn(
    model: Stack, trials: Sequence[tuple[Split, list[Fit]]], learned: dict[str, Any]
) -> tuple[list[int], dict[str, Any]]:
    """The members' order, heaviest first, and the stack's parameters."""
    numeric, kind = trials[0][1][0].numeric, trials[0][0].train.kind
    values = np.concatenate([split.values for split, _ in trials])
    weights = np.concatenate([split.weights for split, _ in trials])
    predictions = [
        [fit.log_predictive(split.cells, split.values) if numeric else fit.mean(split.cells) for fit in fits]
        for split, fits in trials
    ]
    columns = [np.concatenate(column) for column in zip(*predictions, strict=True)]
    densities = np.column_stack(columns if numeric else [log_probability(mean, values) for mean in columns])
    shares = combiner.learn_shares(densities, weights)
    order = np.argsort(-shares, kind="stable").tolist()
    scored = [*densities.T[order], special.logsumexp(densities, b=shares, axis=1)]
    learned = learned | {"shares": shares[order]}
    if kind == "binary":
        features = [
            StackFit(model, split.train, [learned], tuple(fits[place] for place in order)).features(
                split.cells, [means[place] for place in order]
            )
            for (split, fits), means in zip(trials, predictions, strict=True)
        ]
        corrected = _correct(learned, features, logit(shares @ columns), values, weights)
        scored.append(log_probability(special.expit(corrected), values))
    return order, learned | {"losses": -np.average(scored, axis=1, weights=weights)}


def _correct(
    learned: dict[str, Any],
    features: list[dict[str, Floats]],
    offset: Floats,
    values: Floats,
    weights: Floats,
) -> Floats:
    """Add the evidence's coefficients to `learned`, and return the cross-validated logits."""
    names = [name for name in features[0] if all(name in trial for trial in features)]
    design = np.column_stack([np.concatenate([trial[name] for trial in features]) for name in names])
    learned["features"] = "\n".join(names)
    learned["ranges"] = np.column_stack([design.min(axis=0), design.max(axis=0)])
    learned["coefficients"], logits = combiner.learn_coefficients(design, offset, values, weights)
    return logits


def _for_learning(split: Split) -> Split:
    if split.weights is not None:
        # The inner fits saw nine tenths of the nonzeros, and so expect too few: weigh the zeros to match.
        return split._replace(
            weights=np.where(split.values == 0, split.weights / (1 - 1 / _INNER_FOLDS), split.weights)
        )
    kept = slice(None, None, math.ceil(len(split.cells) / _MOST_SCORED_CELLS))
    return Split(split.train, split.cells[kept], split.values[kept], np.ones(len(split.cells[kept])))
