"""A chain as a file of arrays, and JSON that says how they nest. It can name only this package's records."""

import io
import json
import sys
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arrayon import outputs
from arrayon.compiled import struct
from arrayon.errors import ArrayonError
from arrayon.sampling.chain import Chain


def write(path: Path, chain: Chain) -> None:
    arrays: dict[str, Any] = {}
    arrays["nesting"] = np.frombuffer(json.dumps(_flatten(chain, arrays)).encode(), np.uint8)
    np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
    outputs.write(path, outputs.CHAIN, content.getbuffer())


def read(path: Path) -> Chain:
    try:
        with np.load(path) as arrays:
            return _rebuild(json.loads(arrays["nesting"].tobytes()), arrays)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ArrayonError(
            f"{path} is damaged, or is not arrayon's. Move it away, and that chain starts again."
        ) from error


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
        array = array.view(_aligned(array.dtype))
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


def _aligned(saved: np.dtype[Any]) -> np.dtype[Any]:
    """NumPy's files keep a record's layout, but not the mark that it is aligned, which Numba goes by."""
    if saved.subdtype:
        return np.dtype((_aligned(saved.base), saved.shape))
    return struct(**{name: _aligned(saved[name]) for name in saved.names}) if saved.names else saved
