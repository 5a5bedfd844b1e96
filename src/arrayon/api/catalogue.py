"""The table of models. A model that has a line here can be fitted by name, saved and loaded."""

from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError, check_choice
from arrayon.models.boxes.model import CubicPartition, Mondrian
from arrayon.models.clusters.model import InfiniteRelational, LatentClass
from arrayon.models.contract import Model
from arrayon.models.factors import Eigenmodel, Factorization, LatentDistance
from arrayon.models.features import LatentAttribute, LatentFeature
from arrayon.models.gp import GPLVM, MatrixGP, RandomFunction
from arrayon.models.poisson.model import PoissonFactorization
from arrayon.models.stack import Stack

MODELS: dict[str, Model] = {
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
}
NAMED: dict[str, Model | Stack] = {"auto": Stack(), **MODELS}


def resolve(model: Model | Stack | str) -> Model | Stack:
    if isinstance(model, Model | Stack):
        return model
    check_choice("model", model.lower() if isinstance(model, str) else model, NAMED)
    return NAMED[model.lower()]


def name_of(model: object) -> str:
    return next((name for name, listed in NAMED.items() if listed == model), repr(model))


def check_suited(model: Model, data: RelationalArray) -> None:
    """Refuse data that the model cannot take, and name the models that can."""
    reason = objection(model, data)
    if reason is not None:
        suited = [name for name, other in MODELS.items() if objection(other, data) is None]
        advice = f"Models that can take it: {', '.join(suited)}." if suited else "No other model can take it."
        raise UnsupportedError(f"Cannot fit {name_of(model)} to this data. {reason} {advice}")


def objection(model: Model, data: RelationalArray) -> str | None:
    try:
        model.check(data)
    except UnsupportedError as error:
        return str(error)
    return None
