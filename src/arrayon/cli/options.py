"""Options that several commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[str, Argument(metavar="DATA", help="A file, - for standard input, or dataset:NAME.")]
FitFile = Annotated[Path, Argument(metavar="FIT", help="A fit that `arrayon fit --out` saved.")]
Json = Annotated[bool, Option("--json", help="Write exact JSON, not a table or CSV.")]
FamilyName = Annotated[
    str | None, Option(help="The values' distribution, such as normal; a wrong name lists all.")
]
By = Annotated[
    str | None, Option(help="What is held out: cells, links, an axis's entities, or the last periods.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]


@dataclass
class TableOptions:
    axes: Annotated[str | None, Option(help="The label columns, by name or position from 0: a,b,c.")] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether row 1 names the columns.")
    ] = None
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None
    encoding: Annotated[str | None, Option(help="That of a text file, if not UTF-8.")] = None


@dataclass
class ReadOptions(TableOptions):
    value: Annotated[str | None, Option(help="The column of values, or none.")] = None
    drop: Annotated[str | None, Option(help="Columns to leave out, by name or position: a,b.")] = None
    kind: Annotated[str | None, Option(help="binary, categorical, ordinal, count or real.")] = None
    levels: Annotated[str | None, Option(help="An ordinal scale, lowest first: low,medium,high.")] = None
    unlisted: Annotated[str | None, Option(help="Cells that are not listed are zero, or missing.")] = None
    undirected: Annotated[
        bool | None, Option("--undirected/--directed", help="Whether a pair has no order.")
    ] = None
    same_entities: Annotated[
        str | None, Option(help="The two axes that name the same things: a,b; or true, or false.")
    ] = None
    self_loops: Annotated[
        bool | None, Option("--self-loops/--no-self-loops", help="Whether the diagonal is observed.")
    ] = None
    duplicates: Annotated[
        str | None, Option(help="For repeated cells: sum, mean, max, min, first or last.")
    ] = None
    layout: Annotated[str | None, Option(help="long or matrix.")] = None
    row_labels: Annotated[
        bool | None, Option("--row-labels/--no-row-labels", help="Whether column 1 of a matrix is labels.")
    ] = None
    decimal: Annotated[str | None, Option(help="The decimal mark: point or comma.")] = None
    variable: Annotated[str | None, Option(help="The array in a file that holds several.")] = None
    covariates: Annotated[
        list[str] | None, Option(help="Columns of this table, a,b; or a file of cells.")
    ] = None
    attributes: Annotated[list[str] | None, Option(help="FILE or AXIS=FILE, or a graph's own: a,b.")] = None
    similarities: Annotated[list[str] | None, Option(help="FILE or AXIS=FILE: square, or long.")] = None
    distances: Annotated[list[str] | None, Option(help="The same, where smaller is more alike.")] = None
    exposure: Annotated[str | None, Option(help="For counts: what the mean is in proportion to.")] = None
    categorical: Annotated[str | None, Option(help="Covariates and attributes that are codes: a,b.")] = None
    time: Annotated[str | None, Option(help="The axis or column of time.")] = None
    every: Annotated[
        str | None, Option(help="Gather timestamps by hour, day, week, month, year or a number.")
    ] = None


@dataclass
class EffortOptions:
    seconds: Annotated[float | None, Option(help="Sample for this long, compilation aside.")] = None
    chains: Annotated[int | None, Option(help="Independent chains.")] = None
    draws: Annotated[int | None, Option(help="Draws kept from each chain.")] = None
    warmup: Annotated[int | None, Option(help="Iterations before a chain's first draw.")] = None
    jobs: Annotated[int | None, Option(help="Chains to run at once; by default one for each core.")] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the chains on this Dask scheduler's workers.")
    ] = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each keyword parameter whose type is a dataclass of options into those options."""
    parameters = list(inspect.signature(command).parameters.values())
    groups: dict[str, Any] = {
        each.name: each.annotation for each in parameters if is_dataclass(each.annotation)
    }

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    spread = [each for each in parameters if each.name not in groups] + [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
        )
        for group in groups.values()
        for field in fields(group)
    ]
    gathered.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in spread}
    return gathered
