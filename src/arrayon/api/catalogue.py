"""The table of models. A model that has a line here can be fitted by name, saved and loaded."""

from dataclasses import asdict
from typing import Any

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, UnsupportedError, check_choice
from arrayon.models.boxes.model import CubicPartition, Mondrian
from arrayon.models.contract import Model

MODELS: dict[str, Model] = {
    "cubic": CubicPartition(),
    "cubic-simplified": CubicPartition(coupling=1, nested=False),
    "cubic-nested": CubicPartition(coupling=1, nested=True),
    "mondrian": Mondrian(),
}
DEFAULT_MODEL = "cubic"


def resolve(model: Model | str) -> Model:
    if isinstance(model, Model):
        return model
    check_choice("model", model.lower() if isinstance(model, str) else model, MODELS)
    return MODELS[model.lower()]


def name_of(model: Model) -> str:
    return next((name for name, listed in MODELS.items() if listed == model), repr(model))


def check_suited(model: Model, data: RelationalArray) -> None:
    """Refuse data that the model cannot take, and name the models that can."""
    reason = _objection(model, data)
    if reason is not None:
        suited = [name for name, other in MODELS.items() if _objection(other, data) is None]
        advice = f"Models that can take it: {', '.join(suited)}." if suited else "No other model can take it."
        raise UnsupportedError(f"Cannot fit {name_of(model)} to this data. {reason} {advice}")


def to_settings(model: Any) -> dict[str, Any]:
    plain = {name: value.item() if hasattr(value, "item") else value for name, value in asdict(model).items()}
    return {"class": type(model).__name__, **plain}


def from_settings(settings: dict[str, Any]) -> Model:
    classes = {type(model).__name__: type(model) for model in MODELS.values()}
    fields = dict(settings)
    try:
        return classes[fields.pop("class")](**fields)
    except (KeyError, TypeError) as error:
        raise ArrayonError(f"This arrayon does not know the model {settings}. Upgrade arrayon.") from error


def _objection(model: Model, data: RelationalArray) -> str | None:
    try:
        model.check(data)
    except UnsupportedError as error:
        return str(error)
    return None
