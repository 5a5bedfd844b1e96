"""The report: one HTML file that holds its own data, styles and scripts."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from arrayon import outputs
from arrayon.answers import nearby
from arrayon.answers.checks import check
from arrayon.answers.diagnostics import diagnostics
from arrayon.answers.effects import effects, source_of_effects
from arrayon.answers.group_traits import group_traits
from arrayon.answers.overview import Overview
from arrayon.answers.suggestions import suggest
from arrayon.answers.surprises import surprises
from arrayon.evaluation.scores import HeldOut
from arrayon.models.catalogue import name_of
from arrayon.models.fit import Fit
from arrayon.report import wording
from arrayon.report.array_chart import slice_views, surface_view
from arrayon.report.calibration_chart import calibration_views
from arrayon.report.charts import pack, within
from arrayon.report.cube_chart import cube_views
from arrayon.report.directory import directory
from arrayon.report.point_charts import embedding_view, trace_views
from arrayon.report.side_charts import course_views, effects_view
from arrayon.report.slices import SortedArray
from arrayon.report.style import shorten
from arrayon.report.tables import block_table, group_table, table_of

_LISTED, _MOST_SURPRISES = 15, 3000
_POSITION_BYTES, _TRACE_BYTES = 700_000, 400_000
"""With Plotly's 4.7 MB, the slices' budget and the tables, these keep the file under 10 MB, labels aside."""


def write_report(
    path: str | PathLike[str],
    overview: Overview,
    settings: Mapping[str, Any],
    holdout: HeldOut | None = None,
    *,
    title: str | None = None,
) -> None:
    """Write the report of a fit.

    Args:
        holdout: The scores of a separate fit on cells that it never saw.
        title: The page's heading, such as the data's file name. By default it names the axes.
    """
    outputs.check_output(Path(path), outputs.REPORT)
    fit, summary = overview.fit, overview.summary()
    data, array = fit.data, SortedArray(fit.data, summary.structure)
    slices, odd = (
        slice_views(array),
        surprises(fit, int(np.clip(len(data.cells) // 50, _LISTED, _MOST_SURPRISES))),
    )
    content = {
        "title": shorten(title or " \N{MULTIPLICATION SIGN} ".join(data.axes), 120),
        "model": (shorten(name_of(fit.model), 120), wording.describe_model(fit.model)),
        "settings": wording.settings_line(settings),
        "data": data,
        "facts": wording.data_facts(data),
        "held": holdout and _held_out(holdout),
        "blocks": {
            "slices": list(slices.values()),
            "menu": shorten(", ".join(data.axes[axis] for axis in array.others), 60),
            "layers": data.volume // (array.shape[0] * array.shape[1]),
            "cube": cube_views(data, summary) if data.ndim == 3 else [],
            "table": block_table(summary.table, data),
        },
        "effects": _effects(fit),
        "courses": list(course_views(fit)),
        "entities": _entities(overview),
        "lists": _lists(fit, odd),
        "check": table_of(check(fit).reset_index()),
        "sampling": _sampling(fit),
        "directory": pack(
            json.dumps(
                directory(overview, array, list(slices), odd),
                default=np.ndarray.tolist,
                separators=(",", ":"),
            )
        ),
        "searched": {"all": data.volume <= nearby.MOST_TRIED, "few": max(data.shape) <= nearby.MOST_ENTITIES},
    }
    outputs.write(Path(path), outputs.REPORT, _render(content).encode())


def _render(content: dict[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader("arrayon.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters.update(shorten=shorten, counted=wording.counted, some_of=wording.some_of)
    templates.filters["packed"] = lambda rows: pack(json.dumps(rows, default=float))
    return templates.get_template("page.html").render(
        content, plotly=get_plotlyjs(), version=version("arrayon")
    )


def _effects(fit: Fit) -> dict[str, Any] | None:
    if not (fit.data.side.covariates or fit.data.side.attributes) or source_of_effects(fit) is None:
        return None
    table = effects(fit, 0.9)
    listed = table.rename(columns={"ess": "ess_bulk"}).reset_index()
    return {**table.attrs, "table": table_of(listed), "views": [effects_view(table)]}


def _held_out(held: HeldOut) -> dict[str, Any]:
    columns = {"this model": held.scores, "base rate": held.base}
    columns |= {held.baseline_name: held.baseline} if held.baseline else {}
    return {
        "headline": wording.headline(held),
        "cells": len(held.values),
        "sampled": held.weights is not None,
        "scores": wording.score_rows(held),
        "baseline": held.baseline_name,
        "exact": [
            ["score", *columns],
            *([name, *(own.get(name, "") for own in columns.values())] for name in held.scores),
        ],
        "views": calibration_views(held),
    }


def _entities(overview: Overview) -> dict[str, Any]:
    """Groups and positions, once for each set of entities."""
    fit = overview.fit
    data, structure = fit.data, fit.structure
    places = {axes[0]: place for place, axes in enumerate(data.axes_by_set) if data.shape[axes[0]] > 2}
    found = {axis: overview.clusters[axis] for axis in places}
    embeddings = structure.embeddings or [None] * data.ndim
    views = [
        embedding_view(data.axes[axis], embedding, table)
        for axis, table in found.items()
        if (embedding := embeddings[axis]) is not None
    ]
    if structure.surface is not None:
        views.append(surface_view(structure.surface))
    groups = [
        (
            data.axes[axis],
            places[axis],
            group_table(table, places[axis]),
            table_of(group_traits(data, axis, table["cluster"].to_numpy())),
        )
        for axis, table in found.items()
    ]
    return {"groups": groups, "views": within(_POSITION_BYTES, views)}


def _lists(fit: Fit, odd: pd.DataFrame) -> dict[str, Any]:
    suggested = suggest(fit, _LISTED)
    return {
        "suggestions": table_of(suggested, fit.data.ndim),
        "approximate": suggested.attrs.get("approximate", False),
        "reason": suggested.attrs.get("reason"),
        "surprises": table_of(odd[:_LISTED], fit.data.ndim),
    }


def _sampling(fit: Fit) -> dict[str, Any]:
    parts, checks = [part for _, part in fit.parts], diagnostics(fit)
    views = (
        view for part in parts for view in trace_views(part, f"{name_of(part.model)}: " * (len(parts) > 1))
    )
    return {
        "draws": sum(len(part.draws) for part in parts),
        "chains": sum(len({draw["chain"] for draw in part.draws}) for part in parts),
        "verdict": checks.attrs["verdict"],
        "stable": checks.attrs["stable"],
        "members": {name_of(own.model): wording.describe_model(own.model) for own in parts if own is not fit},
        "checks": table_of(checks),
        "contributions": None if (added := fit.contributions()) is None else table_of(added),
        "views": within(_TRACE_BYTES, views),
    }
