"""The one entry point for fitting any model."""

import hashlib
import json
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from arrayon.api.posterior import Posterior
from arrayon.data.folds import MAX_SEED
from arrayon.data.relational import RelationalArray
from arrayon.errors import check_positive, check_whole
from arrayon.models import catalogue
from arrayon.models.contract import Effort, Model, Plan, Run
from arrayon.models.fit import Fit
from arrayon.reading.construct import array
from arrayon.sampling import remote
from arrayon.sampling.checkpoint import opened, read_run
from arrayon.sampling.runner import Runner
from arrayon.stacking.model import resolve
from arrayon.storage.settings import spell
from arrayon.threads import one_blas_thread

MAX_CHAINS = 10_000
MAX_JOBS = 4096
_WORK_A_SECOND = 1e9


def fit(
    data: Any,
    model: Model | str = "auto",
    *,
    family: str | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Posterior:
    """Sample a model's posterior. Ctrl-C returns what was sampled so far, with a warning.

    Args:
        data: A `RelationalArray`, or anything that `arrayon.array` takes.
        model: A model or its name.
        family: The distribution of the values, such as "normal". By default their kind decides.
        chains: Independent chains, whose draws are pooled. This and the next two have each model's defaults.
        draws: Draws kept from each chain.
        warmup: Iterations of each chain before the first draw.
        seconds: Take this long instead, compilation aside. The result then depends on the machine.
        seed: The same seed gives the same result for any `jobs` or `executor`. By default one is drawn.
        jobs: Chains to run at once: by default one for each core, or for each of the executor's workers.
        executor: A `concurrent.futures.Executor` or a Dask client to run the chains on.
        checkpoint: A folder in which chains save themselves. The same call again goes on from there.
        progress: Show a progress bar, if standard error is a terminal or a notebook.
    """
    posterior, interruption = attempt_fit(
        data,
        resolve(model, family),
        chains=chains,
        draws=draws,
        warmup=warmup,
        seconds=seconds,
        seed=seed,
        jobs=jobs,
        executor=executor,
        checkpoint=checkpoint,
        progress=progress,
    )
    if interruption is not None:
        message = f"The fit was interrupted. It holds only the draws made so far. {interruption}"
        warnings.warn(message.strip(), stacklevel=2)
    return posterior


def attempt_fit(
    data: Any,
    model: Model | str,
    *,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool = True,
) -> tuple[Posterior, BaseException | None]:
    """`fit`, and what broke it off, for callers that must tell."""
    given = check_effort(
        chains=chains, draws=draws, warmup=warmup, seconds=seconds, jobs=jobs, executor=executor
    )
    seed, model, data = settle_seed(seed, checkpoint), resolve(model), array(data)
    settings: dict[str, Any] = {"seed": seed, "seconds": seconds and float(seconds), **given}
    catalogue.check_suited(model, data)
    catalogue.warn_of_unused(model, data)
    runner = Runner(seed, jobs, executor)
    plan = model.plan(data, effort_of(given, runner, seconds))
    with ExitStack() as held:
        if checkpoint is not None:
            run = {"data": _fingerprint(data), "model": spell(model), "version": version("arrayon")}
            run |= {"schedule": given, **settings}
            runner.checkpoints = held.enter_context(opened(Path(checkpoint), run))
        runner.report = held.enter_context(progress_bar(f"Fitting {catalogue.name_of(model)}", progress))
        (fitted,) = carry_out([plan], runner, seconds)
    if runner.interruption is not None:
        settings["interrupted"] = True
    return Posterior(fitted, settings), runner.interruption


def carry_out(plans: Sequence[Plan], runner: Runner, seconds: float | None) -> list[Fit]:
    """Side by side, stage after stage. An interruption that leaves one without a fit is raised."""
    stages: list[Any] = list(plans)
    report, left = runner.report, 1.0
    while going := {place: stage for place, stage in enumerate(stages) if isinstance(stage, Plan)}:
        share = left * max(plan.share for plan in going.values())
        runner.report = partial(_report_stage, report, 1 - left, share)
        done = iter(
            runner.run([task for plan in going.values() for task in plan.tasks], seconds and seconds * share)
        )
        for place, plan in going.items():
            stages[place] = _advance(plan, list(islice(done, len(plan.tasks))), runner)
        left -= share
    return stages


def _report_stage(report: Callable[[float], None], before: float, share: float, done: float) -> None:
    report(before + share * done)


def _advance(plan: Plan, runs: list[Run], runner: Runner) -> Fit | Plan:
    if runner.interruption is None:
        try:
            with one_blas_thread():
                return plan.finish(runs)
        except KeyboardInterrupt as interruption:
            runner.interruption = interruption
    if (salvaged := plan.salvage(runs)) is None:
        raise runner.interruption
    return salvaged


def effort_of(
    counts: dict[str, int], runner: Runner, seconds: float | None, key: tuple[int, ...] = ()
) -> Effort:
    return Effort(counts, runner.seed, key, seconds and seconds * runner.workers * _WORK_A_SECOND)


def check_effort(
    *, seconds: float | None, jobs: int | None, executor: Any, **counts: int | None
) -> dict[str, int]:
    """Refuse bad settings, and return the counts that were given."""
    check_whole("chains", counts["chains"], 1, MAX_CHAINS, optional=True)
    check_whole("draws", counts["draws"], 1, optional=True)
    check_whole("warmup", counts["warmup"], 0, optional=True)
    check_whole("jobs", jobs, 1, MAX_JOBS, optional=True)
    check_positive("seconds", seconds)
    remote.check_executor(executor)
    return {name: int(count) for name, count in counts.items() if count is not None}


def settle_seed(seed: int | None, checkpoint: str | PathLike[str] | None = None) -> int:
    """The given seed, or that of the run that a checkpoint holds, or a new one."""
    if seed is None and checkpoint is not None:
        seed = (read_run(Path(checkpoint)) or {}).get("seed")
    check_whole("seed", seed, 0, MAX_SEED, optional=True)
    return secrets.randbelow(MAX_SEED) if seed is None else int(seed)


@contextmanager
def progress_bar(title: str, wanted: bool) -> Iterator[Callable[[float], None]]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    shown = wanted and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, TimeRemainingColumn(), console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)


def _fingerprint(data: RelationalArray) -> str:
    digest = hashlib.sha256(json.dumps([data.describe(), data.categories, *map(list, data.labels)]).encode())
    beside = [part for own in data.side.variables for part in (own.cells, own.values)]
    for part in (
        data.cells,
        data.values,
        data.unobserved,
        *beside,
        *(own.matrix for own in data.side.similarities),
    ):
        digest.update(part.tobytes())
    return digest.hexdigest()
