"""The family of each kind of value."""

from typing import Literal

from arrayon.arrays import Floats
from arrayon.compiled import vector_kernel
from arrayon.families import bernoulli, categorical, count, real
from arrayon.families.family import Family

Kind = Literal["binary", "categorical", "count", "real"]

KINDS: dict[str, type[Family]] = {
    "binary": bernoulli.Bernoulli,
    "categorical": categorical.Categorical,
    "count": count.Count,
    "real": real.Real,
}
KERNELS = [family.kernel for family in KINDS.values()]


@vector_kernel
def likelihood(code: int, latent: Floats, targets: Floats, settings: Floats, slopes: Floats) -> float:
    """`KERNELS[code]`, for compiled code, which cannot be cached if it takes a function."""
    if code == 0:
        return bernoulli.likelihood(latent, targets, settings, slopes, True)
    if code == 1:
        return categorical.likelihood(latent, targets, settings, slopes, True)
    if code == 2:
        return count.likelihood(latent, targets, settings, slopes, True)
    return real.likelihood(latent, targets, settings, slopes, True)
