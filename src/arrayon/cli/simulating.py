"""`arrayon simulate`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import arrayon
from arrayon import outputs
from arrayon.cli.options import Json, Seed
from arrayon.cli.output import note, show, write_picture
from arrayon.errors import ArrayonError


def simulate(
    model: Annotated[str, Argument(metavar="MODEL", help="A model's name, such as cubic or rfm.")],
    shape: Annotated[str, Option(help="The size of each axis: 30,30 or 20,20,5.")] = "30,30",
    kind: Annotated[str, Option(help="binary, categorical, ordinal, count or real.")] = "binary",
    undirected: Annotated[bool, Option("--undirected", help="Make the first two axes a graph.")] = False,
    picture: Annotated[Path | None, Option(help="Also draw the sorted array, as a PNG file.")] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Draw an array from a model's prior, and write it with a row for each cell."""
    from arrayon.answers.tables import cell_table
    from arrayon.stacking.model import resolve

    if not re.fullmatch(r"\d+( *[,x] *\d+)*", shape):
        raise ArrayonError(f"--shape needs a size for each axis, such as 30,30, not {shape!r}.")
    if picture is not None:
        outputs.check_output(picture, outputs.PICTURE)
    sizes, prior = [int(size) for size in re.split("[,x]", shape)], resolve(model)
    drawn = arrayon.simulate(
        prior,
        sizes,
        kind=kind,  # type: ignore[arg-type]
        undirected=undirected,
        seed=seed,
    )
    data = drawn.data
    note(f"Drew {data.describe()}.")
    show(cell_table(data, data.cells, {"value": data.family.shown(data.values)}), json)
    if picture is not None:
        from arrayon.report.sorted_array import plot_sorted

        write_picture(picture, plot_sorted(data, drawn.structure, model))
