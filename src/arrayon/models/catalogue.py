"""The table of models. A model that has a line here can be fitted by name, saved and loaded."""

import warnings
from dataclasses import replace

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.models.blocks.boxes.model import CubicPartition, Mondrian
from arrayon.models.blocks.clusters.model import InfiniteRelational, LatentClass
from arrayon.models.contract import Model
from arrayon.models.latent.factors import Additive, Eigenmodel, Factorization, LatentDistance
from arrayon.models.latent.features import LatentAttribute, LatentFeature
from arrayon.models.latent.gp import GPLVM, MatrixGP, RandomFunction
from arrayon.models.poisson.model import PoissonFactorization
from arrayon.models.sampled import SampledModel

MODELS: dict[str, SampledModel] = {
    "cubic": CubicPartition(),
    "cubic-simplified": CubicPartition(coupling=1, nested=False),
    "cubic-nested": CubicPartition(coupling=1, nested=True),
    "mondrian": Mondrian(),
    "irm": InfiniteRelational(),
    "irm-degrees": InfiniteRelational(degrees=True),
    "latent-class": LatentClass(),
    "poisson": PoissonFactorization(),
    "rfm": RandomFunction(),
    "smgb": MatrixGP(),
    "gplvm": GPLVM(),
    "eigenmodel": Eigenmodel(),
    "distance": LatentDistance(),
    "pmf": Factorization(),
    "lfrm": LatentFeature(),
    "ila": LatentAttribute(),
    "additive": Additive(),
    "ame": Additive(dim=2),
}


def name_of(model: Model) -> str:
    plain = replace(model, family=None)
    name = next((name for name, listed in MODELS.items() if listed == plain), plain.name)
    return name if model.family is None else f"{name} ({model.family})"


def check_suited(model: Model, data: RelationalArray, fitting: bool = True) -> None:
    """Refuse data that the model cannot take, and name the models that can."""
    if data.n_observed == 0 and fitting:
        raise ArrayonError("No cell of the array is observed, so there is nothing to fit.")
    try:
        data = data.under_own(model.family).for_sampling
    except UnsupportedError as error:
        raise UnsupportedError(f"Cannot fit {name_of(model)} to this data. {error}") from error
    reason = objection(model, data)
    if reason is not None:
        suited = [name for name, other in MODELS.items() if objection(other, data) is None]
        advice = f"Models that can take it: {', '.join(suited)}." if suited else "No other model can take it."
        raise UnsupportedError(f"Cannot fit {name_of(model)} to this data. {reason} {advice}")


def warn_of_unused(model: Model, data: RelationalArray) -> None:
    if unused := [kind for kind in data.side.kinds if kind not in model.uses]:
        what = " or ".join(kind.replace("time", "the order of time") for kind in unused)
        warnings.warn(f"The model {name_of(model)} cannot use {what}. The default model can.", stacklevel=4)


def objection(model: Model, data: RelationalArray) -> str | None:
    try:
        model.check(data)
    except UnsupportedError as error:
        return str(error)
    return None
