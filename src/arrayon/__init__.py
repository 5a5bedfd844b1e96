"""Bayesian nonparametric models of relational arrays."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use: the command's help must not wait for NumPy and Numba.
if TYPE_CHECKING:
    from arrayon import datasets as datasets
    from arrayon import partitions as partitions
    from arrayon.api.fitting import fit as fit
    from arrayon.api.posterior import Posterior as Posterior
    from arrayon.api.posterior import load as load
    from arrayon.api.simulation import simulate as simulate
    from arrayon.data.construct import array as array
    from arrayon.data.relational import RelationalArray as RelationalArray
    from arrayon.errors import ArrayonError as ArrayonError
    from arrayon.models.boxes.model import CubicPartition as CubicPartition
    from arrayon.models.boxes.model import Mondrian as Mondrian
    from arrayon.storage.read import read as read

_SUBMODULES = ("datasets", "partitions")
_HOMES = {
    "ArrayonError": "errors",
    "CubicPartition": "models.boxes.model",
    "Mondrian": "models.boxes.model",
    "Posterior": "api.posterior",
    "RelationalArray": "data.relational",
    "array": "data.construct",
    "fit": "api.fitting",
    "load": "api.posterior",
    "read": "storage.read",
    "simulate": "api.simulation",
}
__all__ = [*_HOMES, *_SUBMODULES]  # noqa: PLE0604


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
