"""Held-out scores: of one fit, and of several models on the same folds."""

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayon.api.fitting import attempt_fit, carry_out, check_effort, progress_bar, settle_seed
from arrayon.data import splits
from arrayon.data.folds import Split
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_positive, check_whole
from arrayon.evaluation import scores
from arrayon.evaluation.scores import HeldOut
from arrayon.models import catalogue
from arrayon.models.contract import Effort, Model, Plan
from arrayon.models.fit import Fit
from arrayon.reading.construct import array
from arrayon.sampling.runner import Runner
from arrayon.stacking.model import resolve

BASE_RATE = "base rate"
MAX_FOLDS = 100
_LEAST_LINKS = 10


def compare(
    data: Any,
    models: Sequence[Model | str],
    *,
    family: str | None = None,
    folds: int = 5,
    seed: int = 0,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    seconds: float | None = None,
    jobs: int | None = None,
    executor: Any = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Cross-validate models on the same folds. The other arguments are `fit`'s, and hold for each fit.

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
    held, rows = list(splits.cross_validation(data, folds, seed)), {}
    for model in resolved:
        name = catalogue.name_of(model)
        with progress_bar(f"Cross-validating {name}", progress) as report:
            rows[name] = _cross_validate(model, held, given, runner, seconds, report)
    rows[BASE_RATE] = _summarise(
        [_score(scores.base_rate(split.train.under_own(family)), split) for split in held]
    )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def hold_out(data: Any, model: Model | str = "auto", fraction: float = 0.2, **options: Any) -> HeldOut:
    """Score a separate fit on a share of the cells that it never sees. `options` are `fit`'s.

    The result's `scores` and `base` are dicts, for the model and for the base rate.
    """
    data, options["seed"] = array(data), settle_seed(options.get("seed"), options.get("checkpoint"))
    catalogue.check_suited(model := resolve(model, options.pop("family", None)), data)
    check_positive("seconds", seconds := options.get("seconds"))
    options["seconds"] = seconds and seconds / fits_to_hold_out(data)
    split = splits.hold_out(data, fraction, options["seed"])
    fitted = _fit_whole(split, model, options)
    held_out = scores.evaluate(fitted, split)
    if _has_absent_links(data):
        if split.weights is None:
            split = splits.zero_out(data, fraction, options["seed"])
            options["checkpoint"] = options.get("checkpoint") and Path(options["checkpoint"], "links")
            fitted = _fit_whole(split, model, options)
        k, found, guessed = scores.precision_at_k(fitted, data)
        held_out.scores[f"precision_at_{k}"], held_out.base[f"precision_at_{k}"] = found, guessed
    return held_out


def fits_to_hold_out(data: RelationalArray) -> int:
    """How many fits `hold_out` makes."""
    return 1 + (_has_absent_links(data) and not splits.is_large_and_sparse(data))


def _has_absent_links(data: RelationalArray) -> bool:
    return data.unlisted == "zero" and not data.zeros_given and data.n_nonzero >= _LEAST_LINKS


def _fit_whole(split: Split, model: Model | str, options: dict[str, Any]) -> Fit:
    posterior, interruption = attempt_fit(split.train, model, **options)
    if interruption is not None:
        raise interruption
    return posterior.fit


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
            model.plan(split.train, Effort(given, runner.seed, (fold,)))
            for fold, split in enumerate(group, first)
        ]
        fits = [carry_out(planned[0], runner, seconds)] if seconds else _carry_out_together(planned, runner)
        runner.raise_if_interrupted()
        spent += time.perf_counter() - began
        found += [_score(fitted, split) for fitted, split in zip(fits, group, strict=True)]
    return _summarise(found) | {"seconds": spent / len(held)}


def _carry_out_together(planned: list[Plan], runner: Runner) -> list[Fit]:
    draws = iter(runner.run([task for plan in planned for task in plan.tasks]))
    runner.raise_if_interrupted()
    return [plan.finish(list(islice(draws, len(plan.tasks)))) for plan in planned]


def _score(fitted: Fit, split: Split) -> dict[str, float]:
    return scores.score(fitted, split.cells, split.values, split.weights)


def _summarise(found: list[dict[str, float]]) -> dict[str, float]:
    table = pd.DataFrame(found)
    means, errors = table.mean(), table.std() / np.sqrt(table.count())
    return {
        key: value for name in table for key, value in [(name, means[name]), (f"{name}_se", errors[name])]
    }
