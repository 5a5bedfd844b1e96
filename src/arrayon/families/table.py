"""The family of each kind of value, and the families that a model can ask for by name."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from arrayon.arrays import Floats
from arrayon.compiled import vector_kernel
from arrayon.errors import UnsupportedError, check_choice
from arrayon.families import bernoulli, categorical, count, ordinal, real
from arrayon.families.family import Family

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray

Kind = Literal["binary", "categorical", "ordinal", "count", "real"]

KINDS: dict[str, type[Family]] = {
    "binary": bernoulli.Bernoulli,
    "categorical": categorical.Categorical,
    "ordinal": ordinal.Ordinal,
    "count": count.Count,
    "real": real.Real,
}
KERNELS = [family.kernel for family in KINDS.values()]
FAMILIES: dict[str, tuple[Kind, Callable[[RelationalArray], Family]]] = {
    "bernoulli": ("binary", bernoulli.Bernoulli.of),
    "categorical": ("categorical", categorical.Categorical.of),
    "ordinal": ("real", ordinal.Ordinal.of),
    "count": ("count", count.Count.of),
    "negative-binomial": ("count", partial(count.Count.of, robust=False)),
    "normal": ("real", real.Real.normal),
    "student": ("real", partial(real.Real.of, support=(-math.inf, math.inf))),
    "amount": ("real", partial(real.Real.of, support=(0.0, math.inf))),
    "proportion": ("real", partial(real.Real.of, support=(0.0, 1.0))),
}
"""Each with the kind whose values it can take."""


def family_of(data: RelationalArray, name: str | None = None) -> Family:
    if name is None:
        return KINDS[data.kind].of(data)
    check_choice("family", name, FAMILIES)
    kind, build = FAMILIES[name]
    if data.categories and name not in ("categorical", "ordinal"):
        raise UnsupportedError(f"The family {name} needs numbers, and the values are categories.")
    if kind != "categorical" and not KINDS[kind].allows(data.values, data).all():
        raise UnsupportedError(f"The family {name} needs each value to be {KINDS[kind].needs}.")
    return build(data)


@vector_kernel
def likelihood(
    code: int, latent: Floats, targets: Floats, settings: Floats, slopes: Floats, terms: Floats
) -> float:
    """The total of `KERNELS[code]`, for compiled code, which cannot be cached if it takes a function."""
    terms.fill(0)
    if code == 0:
        bernoulli.likelihood(latent, targets, settings, slopes, terms)
    elif code == 1:
        categorical.likelihood(latent, targets, settings, slopes, terms)
    elif code == 2:
        ordinal.likelihood(latent, targets, settings, slopes, terms)
    elif code == 3:
        count.likelihood(latent, targets, settings, slopes, terms)
    else:
        real.likelihood(latent, targets, settings, slopes, terms)
    total = 0.0
    for cell in range(len(terms)):
        total += terms[cell]
    return total
