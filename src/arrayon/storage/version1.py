"""The migration from format version 1, which kept the family's constants in the draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arrayon.data.relational import RelationalArray
from arrayon.families.categorical import Categorical
from arrayon.families.count import Count
from arrayon.families.family import Family
from arrayon.families.real import Real
from arrayon.models.contract import Draw


def family(data: RelationalArray, draws: Sequence[Draw]) -> Family:
    """`draws` has one of each model. A block model's has constants only if the fit was extended."""
    stored = max((draw.get("link", draw.get("units", ())) for draw in draws), key=len)
    constants: dict[str, Any] = dict(
        zip(("centre", "scale", "rounding", "ceiling"), map(float, stored), strict=False)
    )
    plain = _plain_family(data)
    return replace(
        plain, pins_loops=False, **{name: own for name, own in constants.items() if name in vars(plain)}
    )


def draw(old: Draw, family: Family) -> Draw:
    new = {name: value for name, value in old.items() if name not in ("link", "units", "names")}
    if "statistics" in old and family.continuous:  # the cells of a block had no weights
        new["statistics"] = np.column_stack([old["statistics"], old["statistics"][:, family.classes - 1]])
    if "shares" in old:  # a stack's one draw had its names in one text
        new["features"] = np.array(old["features"].splitlines(), str)
        new["coefficients"] = old["coefficients"] if len(old["coefficients"]) else np.zeros(1)
    return new


def _plain_family(data: RelationalArray) -> Family:
    """No cell was wild, zero was an atom only if unlisted, and each category was its own class's number."""
    if data.kind == "real":
        atoms = (0.0,) * (data.unlisted == "zero")
        return replace(Real.standardising(data.values[~np.isin(data.values, atoms)]), atoms=atoms)
    if data.kind == "categorical":
        return Categorical(tuple(range(len(data.categories))), data.categories)
    return Count.of(data, robust=False) if data.kind == "count" else data.family
