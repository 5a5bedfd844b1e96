"""`arrayon demo`: from nothing to pictures and a report, with no download."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import arrayon
from arrayon import outputs
from arrayon.cli.fitting import score_table
from arrayon.cli.output import note, show, write_picture

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

# Three bars and two cubes on a 2x2x2 grid. No plane cuts the whole without cutting a bar.
_PLANTED_BLOCKS = [[[0, 1], [2, 1]], [[0, 3], [4, 4]]]
_PLANTED_RATES = [0.9, 0.05, 0.5, 0.7, 0.25]
_PLANTED_SHAPE = (30, 24, 12)


def demo(
    out: Annotated[Path, Option(help="The folder for the pictures and reports.")] = Path("arrayon-demo"),
) -> None:
    """Fit a planted three-way array and a real network, and draw what was found."""
    import networkx as nx

    outputs.make_folder(out)
    for name in ("planted", "southern-women"):
        outputs.check_output(out / f"{name}.png", outputs.PICTURE)
        outputs.check_output(out / f"{name}.html", outputs.REPORT)
    note("The first run compiles the samplers, which takes about a minute.")
    _show("planted", "Five planted blocks that no hierarchy of cuts can make", _planted(), out)
    women = arrayon.array(nx.davis_southern_women_graph(), axes=("woman", "event"))
    _show("southern-women", "Davis, Gardner and Gardner's Southern Women", women, out)


def _planted() -> RelationalArray:
    import numpy as np

    rng = np.random.default_rng(0)
    halves = [rng.permutation(size) % 2 for size in _PLANTED_SHAPE]
    rates = np.take(_PLANTED_RATES, _PLANTED_BLOCKS)[np.ix_(*halves)]
    return arrayon.array(rng.random(_PLANTED_SHAPE) < rates)


def _show(name: str, title: str, data: RelationalArray, folder: Path) -> None:
    note(f"\n{title}: {data.describe()}.")
    held_out = arrayon.hold_out(data, "cubic", by="cells", chains=4, warmup=10, draws=6, seed=0)
    show(score_table("cubic", held_out))
    posterior = arrayon.fit(data, "cubic", chains=4, warmup=10, draws=6, seed=0)
    write_picture(folder / f"{name}.png", posterior.plot())
    posterior.report(folder / f"{name}.html", held_out, title=title)
    note(f"Wrote {folder / name}.png and {folder / name}.html.")
