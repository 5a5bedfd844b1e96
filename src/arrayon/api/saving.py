"""Between fits and what their file holds. A file can name only classes from here or the catalogue."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from arrayon.answers.predictions import Fit
from arrayon.api.catalogue import MODELS
from arrayon.errors import ArrayonError
from arrayon.evaluation.stack_fit import StackFit
from arrayon.models.stack import Stack
from arrayon.storage import fit_file
from arrayon.storage.fit_file import Saved

_COMPOSITES: dict[type, type[Fit]] = {Stack: StackFit}
"""Models whose fits are made of other fits."""


def save(path: Path, fit: Fit, settings: dict[str, Any]) -> None:
    fit_file.write(path, _to_saved(fit), settings)


def load(path: Path) -> tuple[Fit, dict[str, Any]]:
    saved, settings = fit_file.read(path)
    return _from_saved(saved), settings


def spell(setting: Any) -> Any:
    """A model, or one of its settings, as JSON can hold it."""
    if is_dataclass(setting):
        settings = {field.name: spell(getattr(setting, field.name)) for field in fields(setting)}
        return {"class": type(setting).__name__, **settings}
    if isinstance(setting, tuple):
        return [spell(item) for item in setting]
    return setting.item() if hasattr(setting, "item") else setting


def _to_saved(fit: Fit) -> Saved:
    return Saved(spell(fit.model), fit.data, fit.draws, [_to_saved(member) for member in fit.members])


def _from_saved(saved: Saved) -> Fit:
    model = _build(saved.model)
    return _COMPOSITES.get(type(model), Fit)(
        model, saved.data, saved.draws, tuple(map(_from_saved, saved.members))
    )


def _build(spelled: Any) -> Any:
    if isinstance(spelled, list):
        return tuple(map(_build, spelled))
    if not isinstance(spelled, dict):
        return spelled
    classes = {kind.__name__: kind for kind in (*map(type, MODELS.values()), *_COMPOSITES)}
    settings = {name: _build(setting) for name, setting in spelled.items()}
    try:
        return classes[settings.pop("class")](**settings)
    except (KeyError, TypeError) as error:
        raise ArrayonError(f"This arrayon does not know the model {spelled}. Upgrade arrayon.") from error
