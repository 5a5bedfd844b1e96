"""Held-out scores: of one fit, and of several models on the same folds."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from arrayon.answers.forecasts import Outlook, base_rate
from arrayon.api.fitting import attempt_fit, carry_out, check_effort, effort_of, progress_bar, settle_seed
from arrayon.data import splits
from arrayon.data.folds import Split
from arrayon.errors import ArrayonError, check_whole
from arrayon.evaluation import scores
from arrayon.evaluation.baselines import simple_baseline
from arrayon.evaluation.scores import HeldOut
from arrayon.models import catalogue
from arrayon.models.contract import Model
from arrayon.models.fit import Fit
from arrayon.reading.construct import array
from arrayon.sampling.runner import Runner
from arrayon.stacking.model import resolve

BASE_RATE = "base rate"
MAX_FOLDS = 100


def compare(
    data: Any,
    models: Sequence[Model | str],
    *,
    family: str | None = None,
    folds: int = 5,
    by: str | None = None,
    seed: int = 0,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    seconds: float | None = None,
    jobs: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Cross-validate models on the same folds. `by` is `hold_out`'s, and the rest are `fit`'s.

    Returns a row for each model and one for the base rate: each score's mean over the folds, its standard
    error (`_se`), and the wall `seconds` of a fit.
    """
    given = check_effort(
        chains=chains, draws=draws, warmup=warmup, seconds=seconds, jobs=jobs, executor=executor
    )
    check_whole("folds", folds, 2, MAX_FOLDS)
    if len(models := list(models) if np.iterable(models) and not isinstance(models, str) else [models]) == 0:
        raise ArrayonError("Name at least one model to compare.")
    data, runner = array(data), Runner(settle_seed(seed), jobs, executor)
    resolved = [resolve(model, family) for model in models]
    for model in resolved:
        catalogue.check_suited(model, data)
        catalogue.warn_of_unused(model, data)
    held, rows = list(splits.cross_validation(data, folds, seed, splits.settle(data, by))), {}
    for model in resolved:
        name = catalogue.name_of(model)
        with progress_bar(f"Cross-validating {name}", progress) as report:
            rows[name] = _cross_validate(model, held, given, runner, seconds, report)
    rows[BASE_RATE] = _summarise([_score(base_rate(split.train.under_own(family)), split) for split in held])
    simple = [simple_baseline(split._replace(train=split.train.under_own(family))) for split in held]
    if all(name for name, _ in simple):
        rows[simple[0][0]] = _summarise([own or {} for _, own in simple])
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def hold_out(
    data: Any, model: Model | str = "auto", fraction: float = 0.2, *, by: str | None = None, **options: Any
) -> HeldOut:
    """Score a separate fit on a share of the data that it never sees. `options` are `fit`'s.

    `by` is "cells", "links", an axis whose entities are held out whole, or that of time. By default it
    is "links" for a list of links, and otherwise "cells". The result's `scores`, `base` and `baseline` are
    dicts: for the model, the base rate, and the last period or the nearest entities.
    """
    data, options["seed"] = array(data), settle_seed(options.get("seed"), options.get("checkpoint"))
    catalogue.check_suited(model := resolve(model, options.pop("family", None)), data)
    split = splits.hold_out(data, fraction, options["seed"], by := splits.settle(data, by))
    posterior, interruption = attempt_fit(split.train, model, **options)
    if interruption is not None:
        raise interruption
    held_out = scores.evaluate(posterior.fit, split)
    if by == "links":
        k, found, guessed = scores.precision_at_k(posterior.fit, data)
        held_out.scores[f"precision_at_{k}"], held_out.base[f"precision_at_{k}"] = found, guessed
    return held_out


def _cross_validate(
    model: Model,
    held: list[Split],
    given: dict[str, int],
    runner: Runner,
    seconds: float | None,
    report: Any,
) -> dict[str, float]:
    # Folds run side by side only where there are workers to spare, since each holds its draws in memory.
    at_once = 1 if seconds else min(len(held), -(-runner.workers // 4))
    found, spent = [], 0.0
    for first in range(0, len(held), at_once):
        group, began = held[first : first + at_once], time.perf_counter()
        runner.report = lambda done, first=first: report((first + done * at_once) / len(held))  # type: ignore[misc]
        planned = [
            model.plan(split.train, effort_of(given, runner, seconds, (fold,)))
            for fold, split in enumerate(group, first)
        ]
        fits = carry_out(planned, runner, seconds)
        runner.raise_if_interrupted()
        spent += time.perf_counter() - began
        found += [_score(fitted, split) for fitted, split in zip(fits, group, strict=True)]
    return _summarise(found) | {"seconds": spent / len(held)}


def _score(fitted: Fit, split: Split) -> dict[str, float]:
    return scores.score(Outlook.of(fitted), split.cells, split.values, split.weights)


def _summarise(found: list[dict[str, float]]) -> dict[str, float]:
    table = pd.DataFrame(found)
    means, errors = table.mean(), table.std() / np.sqrt(table.count())
    return {
        key: value for name in table for key, value in [(name, means[name]), (f"{name}_se", errors[name])]
    }
