"""The fit file: netCDF with the training data, the draws and the traces. See docs/fit-file.md."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from arrayon import outputs
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.contract import Draw

FORMAT_VERSION = 1
_RULES = (
    "axes",
    "kind",
    "unlisted",
    "categories",
    "shared",
    "undirected",
    "self_loops",
    "zeros_given",
    "layout",
)


class Saved(NamedTuple):
    model: dict[str, Any]
    """The model's class and settings."""
    data: RelationalArray
    draws: Sequence[Draw]
    members: Sequence[Saved] = ()


def write(path: Path, saved: Saved, settings: dict[str, Any]) -> None:
    outputs.check_output(path, outputs.FIT)
    groups = _pack(saved, "", None)
    groups[""].attrs |= {
        "format": outputs.FIT_FORMAT,
        "format_version": FORMAT_VERSION,
        "arrayon_version": version("arrayon"),
        "settings": json.dumps(settings),
    }
    tree = xr.DataTree.from_dict({name or "/": group for name, group in groups.items()})
    outputs.write(path, outputs.FIT, tree.to_netcdf(engine="h5netcdf"))


def read(path: Path) -> tuple[Saved, dict[str, Any]]:
    if not path.is_file():
        raise ArrayonError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", decode_cf=False, phony_dims="access") as tree:
            _check_header(path, tree.attrs)
            return _unpack(tree, _unpack_data(tree["data"])), json.loads(tree.attrs["settings"])
    except ArrayonError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
        raise ArrayonError(
            f"{path} is not a whole arrayon fit: it is cut short, damaged or foreign."
        ) from error


def _pack(saved: Saved, root: str, inherited: RelationalArray | None) -> dict[str, xr.Dataset]:
    groups = {root: xr.Dataset(attrs={"model": json.dumps(saved.model), "members": len(saved.members)})}
    if saved.data is not inherited:
        groups[f"{root}/data"] = _pack_data(saved.data)
    groups |= {f"{root}/{name}": group for name, group in _pack_draws(saved.draws).items()}
    for number, member in enumerate(saved.members):
        groups |= _pack(member, f"{root}/member{number}", saved.data)
    return groups


def _unpack(group: Any, data: RelationalArray) -> Saved:
    nested = [group[f"member{number}"] for number in range(group.attrs["members"])]
    members = [
        _unpack(member, _unpack_data(member["data"]) if "data" in member else data) for member in nested
    ]
    return Saved(json.loads(group.attrs["model"]), data, _unpack_draws(group), members)


def _check_header(path: Path, header: dict[Any, Any]) -> None:
    if header.get("format") != outputs.FIT_FORMAT:
        raise ArrayonError(f"{path} is a netCDF file, but not an arrayon fit.")
    if header["format_version"] > FORMAT_VERSION:
        raise ArrayonError(
            f"{path} has format version {header['format_version']}, from arrayon "
            f"{header['arrayon_version']}; this one reads up to {FORMAT_VERSION}. Upgrade arrayon."
        )


def _pack_data(data: RelationalArray) -> xr.Dataset:
    # JSON keeps any text, which netCDF strings do not (a NUL, a lone surrogate).
    labels = json.dumps([list(labels) for labels in data.labels]).encode()
    variables = {
        "cells": (("listed", "axis"), data.cells),
        "values": ("listed", data.values),
        "unobserved": (("hidden", "axis"), data.unobserved),
        "labels": ("byte", np.frombuffer(labels, np.uint8)),
    }
    return xr.Dataset(variables, attrs={"rules": json.dumps({name: getattr(data, name) for name in _RULES})})


def _unpack_data(group: Any) -> RelationalArray:
    rules: dict[str, Any] = {
        name: tuple(rule) if isinstance(rule, list) else rule
        for name, rule in json.loads(group.attrs["rules"]).items()
    }
    labels = tuple(pd.Index(names, dtype=object) for names in json.loads(group["labels"].values.tobytes()))
    arrays = {name: group[name].values for name in ("cells", "values", "unobserved")}
    return RelationalArray(labels=labels, **arrays, **rules)


def _pack_draws(draws: Sequence[Draw]) -> dict[str, xr.Dataset]:
    """Numbers become traces. Arrays, whose shapes may vary, are laid end to end beside their shapes."""
    traces, arrays = {}, {}
    for name, first in draws[0].items():
        column = [draw[name] for draw in draws]
        if np.ndim(first) == 0:
            traces[name] = ("draw", np.array(column))
        else:
            flat, shapes = np.concatenate([part.ravel() for part in column]), [part.shape for part in column]
            variables = {"values": ("item", flat), "shapes": (("draw", "dimension"), np.array(shapes))}
            arrays[f"draws/{name}"] = xr.Dataset(variables)
    return {"traces": xr.Dataset(traces), "draws": xr.Dataset(), **arrays}


def _unpack_draws(tree: Any) -> list[Draw]:
    columns = {name: trace.values.tolist() for name, trace in tree["traces"].data_vars.items()}
    for name, group in tree["draws"].children.items():
        shapes = group["shapes"].values
        parts = np.split(group["values"].values, shapes.prod(axis=1).cumsum()[:-1])
        columns[name] = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
