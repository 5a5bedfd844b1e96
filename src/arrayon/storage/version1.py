"""The migration from format version 1, which kept the family's constants in the draws."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arrayon.data.relational import RelationalArray
from arrayon.families.family import Family
from arrayon.models.contract import Draw


def family(data: RelationalArray, draws: Sequence[Draw]) -> Family:
    """`draws` has one of each model. A block model's has constants only if the fit was extended."""
    stored = max((draw.get("link", draw.get("units", ())) for draw in draws), key=len)
    constants = dict(zip(("centre", "scale", "rounding", "ceiling"), map(float, stored), strict=False))
    return replace(data.family, **{name: own for name, own in constants.items() if name in vars(data.family)})


def draw(old: Draw) -> Draw:
    """A stack's one draw had its names in texts, joined by newlines."""
    new = {name: value for name, value in old.items() if name not in ("link", "units", "names")}
    return new | {"features": np.array(old["features"].splitlines(), str)} if "shares" in old else new
