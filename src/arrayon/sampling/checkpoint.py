"""A folder from which a run can go on: what the run is, and a file for each chain that has begun.

A chain's file holds arrays, and JSON that says how they nest. It can name only this package's own records.
"""

import json
import sys
import time
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arrayon.atomic import replacing
from arrayon.errors import ArrayonError
from arrayon.sampling.chain import Chain

_RUN_FILE = "arrayon-run.json"
_CHAIN_FILES = "chain-*.npz"
_LEAST_INTERVAL = 2.0
_MOST_OVERHEAD = 0.03


class Checkpoints:
    def __init__(self, folder: Path, run: dict[str, Any]) -> None:
        """Begin a checkpoint, or take up one whose `run` (data, model and settings) is the same."""
        self.folder = folder
        self._due: dict[Path, float] = {}
        earlier = read_run(folder)
        if earlier is None:
            try:
                folder.mkdir(exist_ok=True)
            except OSError as error:
                raise ArrayonError(
                    f"Cannot make the checkpoint folder {folder}: {error.strerror}."
                ) from error
            _remove_chains(folder)
            with replacing(folder / _RUN_FILE) as partial:
                partial.write_text(json.dumps(run))
        elif differing := [
            name for name, value in json.loads(json.dumps(run)).items() if earlier.get(name) != value
        ]:
            raise ArrayonError(
                f"The checkpoint {folder} is of another fit: it differs in {', '.join(differing)}. "
                "Repeat the original fit to resume it, or remove it to start again."
            )

    def read(self, key: tuple[int, ...], number: int) -> Chain | None:
        path = self._path(key, number)
        if not path.exists():
            return None
        try:
            with np.load(path) as arrays:
                return _rebuild(json.loads(arrays["nesting"].tobytes()), arrays)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise ArrayonError(f"{path} is damaged. Remove it, and that chain starts again.") from error

    def is_due(self, key: tuple[int, ...], chain: Chain) -> bool:
        now = time.monotonic()
        return now > self._due.setdefault(self._path(key, chain.number), now + _LEAST_INTERVAL)

    def write(self, key: tuple[int, ...], chain: Chain) -> None:
        path, began = self._path(key, chain.number), time.monotonic()
        arrays: dict[str, Any] = {}
        arrays["nesting"] = np.frombuffer(json.dumps(_flatten(chain, arrays)).encode(), np.uint8)
        with replacing(path) as partial:
            np.savez(partial, allow_pickle=False, **arrays)
        self._due[path] = began + max(_LEAST_INTERVAL, (time.monotonic() - began) / _MOST_OVERHEAD)

    def _path(self, key: tuple[int, ...], number: int) -> Path:
        return self.folder / _CHAIN_FILES.replace("*", "-".join(map(str, (*key, number))))


def read_run(folder: Path) -> dict[str, Any] | None:
    """What the checkpoint in a folder is of, if there is one."""
    if not (folder / _RUN_FILE).is_file():
        return None
    try:
        return dict(json.loads((folder / _RUN_FILE).read_bytes()))
    except (ValueError, TypeError) as error:
        raise ArrayonError(f"The checkpoint {folder} is damaged. Remove it to start again.") from error


def remove(folder: Path) -> None:
    """Delete a checkpoint's own files, and its folder if nothing else is in it."""
    if read_run(folder) is not None:
        _remove_chains(folder)
        (folder / _RUN_FILE).unlink()
        if not any(folder.iterdir()):
            folder.rmdir()


def _remove_chains(folder: Path) -> None:
    for path in [*folder.glob(_CHAIN_FILES), *folder.glob(f".arrayon-*/{_CHAIN_FILES}")]:
        path.unlink()
    for scratch in folder.glob(".arrayon-*"):
        if not any(scratch.iterdir()):
            scratch.rmdir()


def _flatten(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        name = f"array{len(arrays)}"
        arrays[name] = np.asarray(value)
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if is_dataclass(value) or hasattr(value, "_fields"):
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        parts = {name: _flatten(getattr(value, name), arrays) for name in names}
        return {"record": [type(value).__module__, type(value).__name__, parts]}
    if isinstance(value, dict):
        return {"dict": [[key, _flatten(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return {type(value).__name__: [_flatten(item, arrays) for item in value]}
    return value


def _rebuild(nesting: Any, arrays: Any) -> Any:
    if not isinstance(nesting, dict):
        return nesting
    ((form, content),) = nesting.items()
    if form in ("array", "scalar"):
        array = arrays[content]
        return array if form == "array" else (array.view(np.recarray) if array.dtype.names else array)[()]
    if form == "dict":
        return {key: _rebuild(item, arrays) for key, item in content}
    if form == "record":
        module, name, parts = content
        return _record_class(module, name)(**{part: _rebuild(item, arrays) for part, item in parts.items()})
    return {"list": list, "tuple": tuple}[form](_rebuild(item, arrays) for item in content)


def _record_class(module: str, name: str) -> Any:
    found = getattr(sys.modules[module], name, None) if module.startswith("arrayon.") else None
    if getattr(found, "__module__", None) != module or not (is_dataclass(found) or hasattr(found, "_fields")):
        raise KeyError(name)
    return found
