"""The one entry point for fitting any model."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from arrayon.answers.predictions import Fit
from arrayon.api import catalogue
from arrayon.api.posterior import Posterior
from arrayon.data.construct import array
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_positive, check_whole
from arrayon.models.contract import Model
from arrayon.sampling.chains import run_chains

MAX_CHAINS = 10_000
MAX_SEED = 2**32 - 1


def fit(
    data: Any,
    model: Model | str = catalogue.DEFAULT_MODEL,
    *,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> Posterior:
    """Sample a model's posterior.

    Args:
        data: A `RelationalArray`, or anything that `arrayon.array` takes.
        model: A model or its name.
        chains: Independent chains, whose draws are pooled. Each model has its own default, as for the next two.
        draws: Draws kept from each chain.
        warmup: Iterations of each chain before the first draw.
        seconds: Sample for this long instead, compilation aside. The result then depends on the machine.
        seed: The same seed gives the same result for any `jobs`. Without one, a seed is drawn and recorded.
        jobs: Threads; one for each core by default.
        progress: Show a progress bar, if standard error is a terminal or a notebook.
    """
    check_whole("chains", chains, 1, MAX_CHAINS)
    check_whole("draws", draws, 1)
    check_whole("warmup", warmup, 0)
    check_whole("jobs", jobs, 1)
    check_positive("seconds", seconds)
    seed = settle_seed(seed)
    model = catalogue.resolve(model)
    data = array(data)
    _check_learnable(data)
    catalogue.check_suited(model, data)
    given = {"chains": chains, "draws": draws, "warmup": warmup}
    schedule = model.schedule(data)._replace(**{name: int(n) for name, n in given.items() if n is not None})
    with _progress_bar(catalogue.name_of(model), progress) as report:
        sampled = run_chains(
            model, data, schedule, seed=seed, jobs=jobs or _cores(), seconds=seconds, report=report
        )
    settings = {"seed": seed, "seconds": seconds and float(seconds), **schedule._asdict()}
    return Posterior(Fit(model, data, sampled), settings)


def settle_seed(seed: int | None) -> int:
    check_whole("seed", seed, 0, MAX_SEED)
    return secrets.randbelow(MAX_SEED) if seed is None else int(seed)


def _check_learnable(data: RelationalArray) -> None:
    if data.n_observed == 0:
        raise ArrayonError("No cell of the array is observed, so there is nothing to fit.")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _progress_bar(name: str, wanted: bool) -> Iterator[Callable[[float], None]]:
    console = Console(stderr=True)
    columns = TextColumn("Fitting {task.description}", markup=False), BarColumn(), TaskProgressColumn()
    shown = wanted and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, TimeRemainingColumn(), console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(name, total=1)
        yield lambda done: bar.update(task, completed=done)
