"""`arrayon fit` and `arrayon compare`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import arrayon
from arrayon import outputs
from arrayon.cli.options import By, Data, EffortOptions, FamilyName, Json, ReadOptions, Seed, with_groups
from arrayon.cli.output import note, show, show_json
from arrayon.cli.reading import read_data
from arrayon.errors import ArrayonError, check_probability

if TYPE_CHECKING:
    import pandas as pd

    from arrayon.api.posterior import Posterior
    from arrayon.data.relational import RelationalArray
    from arrayon.evaluation.scores import HeldOut
    from arrayon.models.contract import Model

_CONNECT_SECONDS = 10


@with_groups
def fit(
    data: Data,
    model: Annotated[
        str, Option(help="auto, cubic, irm, rfm, pmf or another; a wrong name lists all.")
    ] = "auto",
    family: FamilyName = None,
    out: Annotated[Path | None, Option(help="Save the fit here.")] = None,
    report: Annotated[Path | None, Option(help="Write an HTML report here.")] = None,
    holdout: Annotated[float | None, Option(help="Score a separate fit on this share of the cells.")] = None,
    by: By = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint beside --out.")] = False,
    seed: Seed = 0,
    json: Json = False,
    *,
    effort: EffortOptions,
    reading: ReadOptions,
) -> None:
    """Fit a model. With none of --out, --report and --holdout, it prints the main blocks."""
    from arrayon.api import comparison
    from arrayon.api.fitting import check_effort, settle_seed
    from arrayon.data import splits
    from arrayon.models import catalogue
    from arrayon.sampling import checkpoint
    from arrayon.stacking.model import resolve

    name = catalogue.name_of(resolved := resolve(model, family))
    check_probability("holdout", holdout, ends=False, optional=True)
    check_effort(executor=None, **{key: own for key, own in asdict(effort).items() if key != "scheduler"})
    folder = _check_paths(Path(data), out, report, resume)
    with ExitStack() as held:
        if folder is not None:
            held.enter_context(checkpoint.claimed(folder))
        # Everything is checked first, so that a slip in a command costs no fit and no checkpoint.
        catalogue.check_suited(resolved, array := read_data(data, reading))
        options = held.enter_context(_fit_options(effort, settle_seed(seed)))
        if holdout is not None:
            splits.hold_out(array, holdout, seed, splits.settle(array, by))
        if folder is not None and not resume:
            checkpoint.remove(folder)
        held.enter_context(_advising_to_resume(folder))
        fits_all = out is not None or report is not None or holdout is None
        n_fits = fits_all + (holdout is not None)
        options |= {"seconds": effort.seconds and effort.seconds / n_fits, "checkpoint": folder}
        posterior = _fit_and_save(array, resolved, out, options) if fits_all else None
        options["seconds"] = effort.seconds and effort.seconds * (1 - fits_all / n_fits)
        options["checkpoint"] = folder and folder / "holdout"
        held_out = (
            None if holdout is None else comparison.hold_out(array, resolved, holdout, by=by, **options)
        )
        if held_out is not None:
            show_json(_scores_by_fit(name, held_out)) if json else show(score_table(name, held_out))
        if posterior is not None and report is not None:
            posterior.report(report, held_out, title=Path(data).name)
            note(f"Wrote the report to {report}.")
        if folder is not None:
            checkpoint.remove(folder)
    if posterior is not None and out is None and report is None:
        show(posterior.blocks(max_blocks=10).reset_index(), json)
        note("The fit was not kept. Add --out FIT.nc to save it, or --report REPORT.html.")


@with_groups
def compare(
    data: Data,
    model: Annotated[list[str], Option(help="A model to compare; give one --model for each.")],
    family: FamilyName = None,
    folds: Annotated[int, Option(help="How many parts the cells are split in.")] = 5,
    by: By = None,
    seed: Seed = 0,
    json: Json = False,
    *,
    effort: EffortOptions,
    reading: ReadOptions,
) -> None:
    """Cross-validate models on the same folds. --seconds is for each fit."""
    array = read_data(data, reading)
    with _fit_options(effort, seed) as options:
        show(arrayon.compare(array, model, family=family, folds=folds, by=by, **options).reset_index(), json)


def score_table(name: str, held_out: HeldOut) -> pd.DataFrame:
    import pandas as pd

    columns: dict[str, Any] = {
        "score": held_out.scores,
        name: held_out.scores.values(),
        "base rate": held_out.base.values(),
    }
    if held_out.baseline is not None:
        columns[held_out.baseline_name] = [held_out.baseline.get(score) for score in held_out.scores]
    return pd.DataFrame({title: list(column) for title, column in columns.items()})


def _scores_by_fit(name: str, held_out: HeldOut) -> dict[str, Any]:
    return {"model": name, **held_out.scores, "base_rate": held_out.base} | (
        {held_out.baseline_name: held_out.baseline} if held_out.baseline else {}
    )


def _check_paths(data: Path, out: Path | None, report: Path | None, resume: bool) -> Path | None:
    """Refuse bad outputs before any work, and return the checkpoint's folder."""
    if report is not None:
        outputs.check_output(report, outputs.REPORT, [data])
    if out is not None:
        outputs.check_output(out, outputs.FIT, [data] if report is None else [data, report])
        return out.with_name(out.name + ".checkpoint")
    if resume:
        raise ArrayonError("--resume needs the --out of the fit that was broken off.")
    return None


def _fit_and_save(
    array: RelationalArray, model: Model, out: Path | None, options: dict[str, Any]
) -> Posterior:
    from arrayon.api.fitting import attempt_fit

    posterior, interruption = attempt_fit(array, model, **options)
    if interruption is not None:
        if out is not None and not out.exists():  # half a fit never replaces a whole one
            posterior.save(out)
            note(f"Saved the draws made so far to {out}.")
        raise interruption
    if out is not None:
        posterior.save(out)
        note(f"Saved the fit to {out}.")
    return posterior


@contextmanager
def _advising_to_resume(folder: Path | None) -> Iterator[None]:
    from arrayon.sampling.remote import WorkerLostError

    advice = " Repeat the command with --resume to go on." if folder else ""
    try:
        yield
    except KeyboardInterrupt:
        note(f"Interrupted.{advice}")
        raise
    except (WorkerLostError, outputs.WriteError) as error:
        raise ArrayonError(f"{error}{advice}") from error


@contextmanager
def _fit_options(effort: EffortOptions, seed: int) -> Iterator[dict[str, Any]]:
    options = asdict(effort) | {"seed": seed}
    address = options.pop("scheduler")
    if address is None:
        yield options
        return
    try:
        from distributed import Client

        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError as error:
        raise ArrayonError(
            "--scheduler needs Dask: install arrayon with its extra, arrayon[dask]."
        ) from error
    except (OSError, ValueError) as error:
        raise ArrayonError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield options | {"executor": client}
