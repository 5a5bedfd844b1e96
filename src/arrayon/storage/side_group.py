"""Side information as a group of the fit file."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import xarray as xr

from arrayon.data.side import Side, Similarity, Variable


def pack(side: Side) -> xr.Dataset:
    """JSON that has, in the place of each array, the name of its variable."""
    arrays: dict[str, Any] = {}

    def spelled(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = f"array{len(arrays)}"
            arrays[name] = ([f"{name}_{axis}" for axis in range(value.ndim)], value)
            return {"array": name}
        return {field.name: getattr(value, field.name) for field in fields(value)}

    text = json.dumps(side, default=spelled).encode()
    return xr.Dataset(arrays | {"layout": ("byte", np.frombuffer(text, np.uint8))})


def unpack(group: Any) -> Side:
    def built(record: dict[str, Any]) -> Any:
        if "array" in record:
            return group[record["array"]].values
        sort: Any = Side if "covariates" in record else Similarity if "matrix" in record else Variable
        return sort(**{name: tuple(own) if isinstance(own, list) else own for name, own in record.items()})

    return json.loads(group["layout"].values.tobytes(), object_hook=built)
