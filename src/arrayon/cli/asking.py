"""The commands that put a question to a saved fit."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import arrayon
from arrayon import outputs
from arrayon.cli.options import FitFile, Json, Seed, TableOptions, with_groups
from arrayon.cli.output import note, show, show_json
from arrayon.errors import ArrayonError

if TYPE_CHECKING:
    from arrayon.api.posterior import Posterior

Top = Annotated[int, Option("--k", "-k", help="How many cells to list.")]
Where = Annotated[
    list[str] | None, Option(metavar="AXIS=LABEL", help="Only cells with this label; may be repeated.")
]


@with_groups
def predict(
    fit: FitFile,
    cells: Annotated[
        str, Argument(metavar="CELLS", help="A file with a row for each cell, or - for standard input.")
    ],
    level: Annotated[float, Option(help="How much the intervals hold.")] = 0.9,
    unknown: Annotated[str, Option(help="For a label that the fit never saw: error, or prior.")] = "error",
    json: Json = False,
    *,
    table: TableOptions,
) -> None:
    """Predict cells, with intervals."""
    from arrayon.reading.files import read_cells

    posterior = _open(fit)
    asked = read_cells(cells, posterior.data, **asdict(table))
    show(posterior.predict_frame(asked, level=level, unknown=unknown), json)  # type: ignore[arg-type]


@with_groups
def score(
    fit: FitFile,
    test: Annotated[str, Argument(metavar="TEST", help="A file of true links, or of cells with values.")],
    known: Annotated[list[str] | None, Option(help="A file of other true links; may be repeated.")] = None,
    value: Annotated[str | None, Option(help="The column of values, or none.")] = None,
    json: Json = False,
    *,
    table: TableOptions,
) -> None:
    """Score the fit on your own test cells."""
    import pandas as pd

    from arrayon.reading.files import read_cells

    posterior = _open(fit)
    others = pd.concat([read_cells(path, posterior.data) for path in known]) if known else None
    scores = posterior.score(read_cells(test, posterior.data, value=value, **asdict(table)), others)
    show_json(scores.to_dict()) if json else show(scores.rename_axis("score").reset_index(name="value"))


@with_groups
def explain(
    fit: FitFile,
    cells: Annotated[
        str, Argument(metavar="CELLS", help="A file with a row for each cell, or - for standard input.")
    ],
    json: Json = False,
    *,
    table: TableOptions,
) -> None:
    """Show what raises or lowers each cell's prediction."""
    from arrayon.reading.files import read_cells

    posterior = _open(fit)
    show(posterior.explain(read_cells(cells, posterior.data, **asdict(table))), json)


def check(fit: FitFile, json: Json = False) -> None:
    """Set the data's degrees, triangles and spread beside those of arrays that the fit draws."""
    show(_open(fit).check().reset_index(), json)


def replicate(fit: FitFile, seed: Seed = 0, json: Json = False) -> None:
    """Write a new array that the fit draws, as a long table."""
    from arrayon.answers.tables import cell_table

    data = _open(fit).replicate(seed)
    show(cell_table(data, data.cells, {"value": data.family.shown(data.values)}), json)


def impute(fit: FitFile, json: Json = False) -> None:
    """Write the data with its unobserved cells filled in."""
    from arrayon.answers import imputation

    fitted = _open(fit).fit
    if fitted.data.ndim > 2 or fitted.data.layout == "long":
        show(imputation.impute(fitted, "long"), json)
    else:
        matrix = imputation.impute(fitted, "matrix")
        show(matrix.rename_axis("").reset_index(allow_duplicates=True), json)


def suggest(
    fit: FitFile,
    k: Top = 20,
    where: Where = None,
    exclude: Annotated[list[str] | None, Option(help="A file of cells that are known already.")] = None,
    per: Annotated[str | None, Option(help="An axis, for each of whose entities there are k.")] = None,
    missing: Annotated[float | None, Option(help="The share of true links that the data lacks.")] = None,
    json: Json = False,
) -> None:
    """List the likeliest links that the data does not have."""
    import pandas as pd

    from arrayon.reading.files import read_cells

    posterior = _open(fit)
    known = pd.concat([read_cells(path, posterior.data) for path in exclude]) if exclude else None
    suggestions = posterior.suggest(
        k, _conditions(where, posterior), known, per=per and _axis(per, posterior), missing=missing
    )
    if suggestions.attrs["approximate"]:
        note("The array is too large to try every cell, so a few likely links may be missed.")
    if "reason" in suggestions.attrs:
        note(suggestions.attrs["reason"])
    show(suggestions, json)


def surprises(fit: FitFile, k: Top = 20, where: Where = None, json: Json = False) -> None:
    """List the observed cells that are most likely errors."""
    posterior = _open(fit)
    show(posterior.surprises(k, _conditions(where, posterior)), json)


def effects(
    fit: FitFile,
    level: Annotated[float, Option(help="How much the intervals hold.")] = 0.9,
    json: Json = False,
) -> None:
    """Show how much each covariate and attribute matters, and how surely."""
    table = _open(fit).effects(level)
    show(table.reset_index(), json)
    note(f"From the model {table.attrs['model']}, in {table.attrs['scale']}. {table.attrs['verdict']}")


def blocks(
    fit: FitFile,
    max_blocks: Annotated[int, Option(help="At most this many.")] = 30,
    members: Annotated[
        bool, Option("--members", help="A row for each member of each block instead.")
    ] = False,
    json: Json = False,
) -> None:
    """Sum up the fit in a few blocks, the most telling first."""
    posterior = _open(fit)
    table = posterior.blocks(max_blocks)
    if members:
        listed = table[list(posterior.data.axes)].rename_axis(columns="axis").stack()
        table = listed.explode().to_frame("label")
    show(table.reset_index(), json)


def clusters(
    fit: FitFile,
    axis: Annotated[str | None, Option(help="By default, every axis.")] = None,
    json: Json = False,
) -> None:
    """Give each entity a group, and how sure that is."""
    import pandas as pd

    posterior = _open(fit)
    data = posterior.data
    repeated = data.shared[1] if data.shared else None
    names = [name for place, name in enumerate(data.axes) if place != repeated]
    wanted = names if axis is None else [data.axes[data.axis(_axis(axis, posterior))]]
    show(
        pd.concat({name: posterior.clusters(name) for name in wanted}, names=["axis", "label"]).reset_index(),
        json,
    )


def diagnostics(fit: FitFile, json: Json = False) -> None:
    """Show how well the chains agree, and whether the predictions are stable."""
    table = _open(fit).diagnostics()
    show(table, json)
    note(table.attrs["verdict"])


def report(
    fit: FitFile, out: Annotated[Path | None, Option(help="By default FIT with .html.")] = None
) -> None:
    """Write a self-contained HTML page about a fit."""
    page = out or fit.with_name(fit.stem + ".html")
    outputs.check_output(page, outputs.REPORT, [fit])
    if out is None and page.exists():
        raise ArrayonError(f"{page} exists already. Give it as --out to replace it.")
    _open(fit).report(page)
    note(f"Wrote the report to {page}.")


def _open(path: Path) -> Posterior:
    posterior = arrayon.load(path)
    note(f"Opened {path}: {posterior.data.describe()}.")
    if posterior.settings.get("interrupted"):
        note("This fit was interrupted, and holds only the draws made until then.")
    return posterior


def _axis(text: str, posterior: Posterior) -> str | int:
    return int(text) if text.isdecimal() and text not in posterior.data.axes else text


def _conditions(where: list[str] | None, posterior: Posterior) -> dict[str | int, list[str]]:
    conditions: dict[str | int, list[str]] = {}
    for condition in where or []:
        axis, equals, label = condition.partition("=")
        if not equals:
            raise ArrayonError(f"--where needs AXIS=LABEL, not {condition!r}.")
        conditions.setdefault(_axis(axis, posterior), []).append(label)
    return conditions
