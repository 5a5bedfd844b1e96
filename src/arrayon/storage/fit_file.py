"""The fit file: netCDF with the training data, the draws and the traces. See docs/fit-file.md."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from arrayon import outputs
from arrayon.data.entities import entity_sets
from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.contract import Draw
from arrayon.models.fit import Fit
from arrayon.storage import side_group, version1
from arrayon.storage.settings import build, spell

FORMAT_VERSION = 2
_RULES = (
    "axes",
    "kind",
    "unlisted",
    "categories",
    "levels",
    "shared",
    "undirected",
    "self_loops",
    "zeros_given",
    "layout",
)


def write(path: Path, fit: Fit, settings: dict[str, Any]) -> None:
    outputs.check_output(path, outputs.FIT)
    groups = _pack(fit, "") | {"/data": _pack_data(fit.data)} | {"/side": side_group.pack(fit.data.side)}
    groups[""].attrs |= {
        "format": outputs.FIT_FORMAT,
        "format_version": FORMAT_VERSION,
        "arrayon_version": version("arrayon"),
        "settings": json.dumps(settings),
    }
    tree = xr.DataTree.from_dict({name or "/": group for name, group in groups.items()})
    outputs.write(path, outputs.FIT, tree.to_netcdf(engine="h5netcdf"))


def read(path: Path) -> tuple[Fit, dict[str, Any]]:
    if not path.is_file():
        raise ArrayonError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", decode_cf=False, phony_dims="access") as tree:
            _check_header(path, tree.attrs)
            return _unpack_fit(tree), json.loads(tree.attrs["settings"])
    except ArrayonError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
        raise ArrayonError(
            f"{path} is not a whole arrayon fit: it is cut short, damaged or foreign."
        ) from error


def _pack(fit: Fit, root: str) -> dict[str, xr.Dataset]:
    groups = {root: xr.Dataset(attrs={"model": json.dumps(spell(fit.model)), "members": len(fit.members)})}
    groups |= {f"{root}/{name}": group for name, group in _pack_draws(fit.draws).items()}
    for number, member in enumerate(fit.members):
        groups |= _pack(member, f"{root}/member{number}")
    return groups


def _unpack_fit(tree: Any) -> Fit:
    groups = [tree, *(tree[f"member{number}"] for number in range(tree.attrs["members"]))]
    data, draws = _unpack_data(tree["data"]), list(map(_unpack_draws, groups))
    if tree.attrs["format_version"] == 1:
        data = data.under(version1.family(data, [own[0] for own in draws]))
        draws = [[version1.draw(draw, data.family) for draw in own] for own in draws]
    else:
        data = data.under(build(json.loads(tree["data"].attrs["family"]))).with_side(
            side_group.unpack(tree["side"])
        )
    model, *models = (build(json.loads(group.attrs["model"])) for group in groups)
    return model.restore(
        data, draws[0], [own.restore(data, its, ()) for own, its in zip(models, draws[1:], strict=True)]
    )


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
    rules = {name: getattr(data, name) for name in _RULES}
    return xr.Dataset(variables, attrs={"rules": json.dumps(rules), "family": json.dumps(spell(data.family))})


def _unpack_data(group: Any) -> RelationalArray:
    rules: dict[str, Any] = {
        name: tuple(rule) if isinstance(rule, list) else rule
        for name, rule in json.loads(group.attrs["rules"]).items()
    }
    labels = tuple(pd.Index(names, dtype=object) for names in json.loads(group["labels"].values.tobytes()))
    arrays = {name: group[name].values for name in ("cells", "values", "unobserved")}
    return RelationalArray(entities=entity_sets(labels, rules.pop("shared")), **arrays, **rules)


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
