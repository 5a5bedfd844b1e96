"""How commands get their data, and `arrayon inspect`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import arrayon
from arrayon.cli.options import Data, Json, ReadOptions, with_groups
from arrayon.cli.output import note, show, show_json

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

_DATASET = "dataset:"


@with_groups
def inspect(data: Data, json: Json = False, *, reading: ReadOptions) -> None:
    """Show how a file is read: its axes, shape, kind and totals."""
    import pandas as pd

    array = read_data(data, reading)
    facts: dict[str, Any] = {
        "shape": array.shape,
        "axes": array.axes,
        "kind": array.kind,
        "categories": array.categories,
        "observed": array.n_observed,
        "nonzero": array.n_nonzero,
        "total": None if array.categories else _exact(float(array.values.sum())),
        "unlisted": array.unlisted,
        "same_entities": array.shared and [array.axes[axis] for axis in array.shared],
        "undirected": array.undirected,
        "side_information": array.side_facts() or None,
        "self_loops": array.self_loops if array.shared else None,
    }
    if json:
        show_json(facts)
        return
    facts["shape"] = " x ".join(map(str, array.shape))
    known = {
        name: fact if isinstance(fact, list | tuple) else str(fact)
        for name, fact in facts.items()
        if fact not in (None, ())
    }
    show(pd.DataFrame({"fact": list(known), "value": list(known.values())}))


def read_data(source: str, reading: ReadOptions) -> RelationalArray:
    given = {name: value for name, value in asdict(reading).items() if value not in (None, [])}
    given |= {
        name: _side_sources(own, name != "covariates") for name, own in given.items() if isinstance(own, list)
    }
    if source.startswith(_DATASET):
        array = arrayon.array(arrayon.datasets.load(source.removeprefix(_DATASET)), **given)
    else:
        array = arrayon.read(source, **given)
    note(f"Read {source}: {array.describe()}.")
    return array


def _side_sources(texts: list[str], by_axis: bool) -> Any:
    """Paths and names, by axis if any is given as AXIS=FILE."""
    found: dict[str | None, list[str]] = {}
    for text in texts:
        is_file = Path(text).is_file()
        axis, _, rest = text.rpartition("=") if by_axis and not is_file else ("", "", text)
        found.setdefault(axis or None, []).extend([rest] if is_file or axis else rest.split(","))
    return found[None] if set(found) == {None} else found


def _exact(number: float) -> float | int:
    return int(number) if number.is_integer() else number
