"""Bayesian nonparametric models of relational arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use: the command's help must not wait for NumPy and Numba.
if TYPE_CHECKING:
    from arrayon import datasets as datasets
    from arrayon import partitions as partitions
    from arrayon.api.comparison import compare as compare
    from arrayon.api.comparison import hold_out as hold_out
    from arrayon.api.fitting import fit as fit
    from arrayon.api.posterior import Posterior as Posterior
    from arrayon.api.posterior import load as load
    from arrayon.api.simulation import simulate as simulate
    from arrayon.data.relational import RelationalArray as RelationalArray
    from arrayon.errors import ArrayonError as ArrayonError
    from arrayon.models.blocks.boxes.model import CubicPartition as CubicPartition
    from arrayon.models.blocks.boxes.model import Mondrian as Mondrian
    from arrayon.models.blocks.clusters.model import InfiniteRelational as InfiniteRelational
    from arrayon.models.blocks.clusters.model import LatentClass as LatentClass
    from arrayon.models.latent.factors import Additive as Additive
    from arrayon.models.latent.factors import Eigenmodel as Eigenmodel
    from arrayon.models.latent.factors import Factorization as Factorization
    from arrayon.models.latent.factors import LatentDistance as LatentDistance
    from arrayon.models.latent.features import LatentAttribute as LatentAttribute
    from arrayon.models.latent.features import LatentFeature as LatentFeature
    from arrayon.models.latent.gp import GPLVM as GPLVM
    from arrayon.models.latent.gp import MatrixGP as MatrixGP
    from arrayon.models.latent.gp import RandomFunction as RandomFunction
    from arrayon.models.poisson.model import PoissonFactorization as PoissonFactorization
    from arrayon.reading.construct import array as array
    from arrayon.reading.files import read as read
    from arrayon.stacking.model import Stack as Stack

_SUBMODULES = ("datasets", "partitions")
_HOMES = {
    "Additive": "models.latent.factors",
    "ArrayonError": "errors",
    "CubicPartition": "models.blocks.boxes.model",
    "Eigenmodel": "models.latent.factors",
    "Factorization": "models.latent.factors",
    "GPLVM": "models.latent.gp",
    "InfiniteRelational": "models.blocks.clusters.model",
    "LatentAttribute": "models.latent.features",
    "LatentClass": "models.blocks.clusters.model",
    "LatentDistance": "models.latent.factors",
    "LatentFeature": "models.latent.features",
    "MatrixGP": "models.latent.gp",
    "Mondrian": "models.blocks.boxes.model",
    "PoissonFactorization": "models.poisson.model",
    "Posterior": "api.posterior",
    "RandomFunction": "models.latent.gp",
    "RelationalArray": "data.relational",
    "Stack": "stacking.model",
    "array": "reading.construct",
    "compare": "api.comparison",
    "fit": "api.fitting",
    "hold_out": "api.comparison",
    "load": "api.posterior",
    "read": "reading.files",
    "simulate": "api.simulation",
}
__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"arrayon.{name}")
    if name in _HOMES:
        return getattr(import_module(f"arrayon.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("arrayon")
    raise AttributeError(f"module 'arrayon' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
