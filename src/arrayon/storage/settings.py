"""Models and families as JSON can hold them. A file can name only the classes of their tables."""

from dataclasses import fields, is_dataclass
from typing import Any

from arrayon.errors import ArrayonError
from arrayon.families.bounds import SoftClip
from arrayon.families.table import KINDS
from arrayon.families.wild import Fences
from arrayon.stacking.model import NAMED
from arrayon.stacking.softmax import SoftmaxFactorization
from arrayon.stacking.specialists.forecaster import Forecaster
from arrayon.stacking.specialists.newcomer import Newcomer

_CLASSES: dict[str, type] = {
    own.__name__: own
    for own in (
        *map(type, NAMED.values()),
        *KINDS.values(),
        Fences,
        SoftClip,
        SoftmaxFactorization,
        Newcomer,
        Forecaster,
    )
}


def spell(setting: Any) -> Any:
    if is_dataclass(setting):
        settings = {field.name: spell(getattr(setting, field.name)) for field in fields(setting)}
        return {"class": type(setting).__name__, **settings}
    if isinstance(setting, tuple):
        return [spell(item) for item in setting]
    return setting.item() if hasattr(setting, "item") else setting


def build(spelled: Any) -> Any:
    if isinstance(spelled, list):
        return tuple(map(build, spelled))
    if not isinstance(spelled, dict):
        return spelled
    settings = {name: build(setting) for name, setting in spelled.items()}
    try:
        return _CLASSES[settings.pop("class")](**settings)
    except (KeyError, TypeError) as error:
        raise ArrayonError(f"This arrayon does not know the model {spelled}. Upgrade arrayon.") from error
