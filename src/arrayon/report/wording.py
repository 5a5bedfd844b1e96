"""The page's sentences about the data, the fit and its scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from arrayon.data.relational import RelationalArray
from arrayon.evaluation.scores import HeldOut
from arrayon.models.contract import Model
from arrayon.report.style import number, shorten

_KINDS = {
    "binary": "Yes or no: each cell is 1 or 0.",
    "ordinal": "Steps on a scale, such as ratings.",
    "count": "Counts: whole numbers from 0 up.",
    "real": "Real numbers.",
}
_SCORES = {
    "log_loss": (
        "Log-loss",
        "How surprised the model was by the true values, on average. Giving the truth a chance of one half "
        "scores 0.69. Lower is better.",
    ),
    "perplexity": ("Perplexity", "The same, as a number of equally likely choices. Lower is better."),
    "auc": ("AUC", "How often a 1 was ranked above a 0. Guessing gives 0.5, and 1 is perfect."),
    "average_precision": ("Average precision", "How free of zeros the top of the ranking is. 1 is perfect."),
    "accuracy": ("Accuracy", "How often the likeliest category was the true one."),
    "rmse": (
        "Root mean squared error",
        "The size of a miss, with large ones weighing more. Lower is better.",
    ),
    "mae": ("Mean absolute error", "The average size of a miss, in the data's unit. Lower is better."),
    "crps": ("CRPS", "The average size of a miss, judged on the whole range predicted. Lower is better."),
    "coverage_50": (
        "In the 50% range",
        "How often the value fell in the range predicted for it. 0.5 is right.",
    ),
    "coverage_90": ("In the 90% range", "The same for the wider range. 0.9 is right."),
    "precision_at": (
        "Precision at",
        "The share of that many top suggestions that were links hidden as zeros.",
    ),
}
_CLEAR_GAIN = 0.02
SHOWN_LETTERS = 40
_MODELS = {
    "Stack": "a combination of the models that predicted best",
    "CubicPartition": "the cubic partitioning process, which cuts the sorted array into blocks",
    "Mondrian": "the Mondrian process, which cuts the sorted array into blocks",
    "InfiniteRelational": "the infinite relational model, which puts labels in groups",
    "LatentClass": "a model that puts labels in a fixed number of groups",
    "PoissonFactorization": "a model of overlapping communities",
    "RandomFunction": "the random function model, a smooth surface over the labels' positions",
    "Factorization": "probabilistic matrix factorisation, which gives each label a few hidden traits",
    "Additive": "a sum of terms for each label and for what is known of it",
    "LatentDistance": "a model in which labels that lie close together have larger cells",
}
_ANY_MODEL = "a model that gives each label hidden traits"


class Score(NamedTuple):
    name: str
    model: str
    base: str
    baseline: str
    meaning: str


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_of(labels: Sequence[str], most: int) -> str:
    """The first few labels, and how many more there are."""
    shown = ", ".join(shorten(label, SHOWN_LETTERS) for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def data_facts(data: RelationalArray) -> dict[str, str]:
    """How the data was read, by topic."""
    categories = f"{len(data.categories)} categories: {some_of(data.categories, 12)}."
    facts = {"Values": categories if data.categories else _KINDS[data.kind], "Given": _observed(data)}
    if data.shared is not None:
        first, second = (shorten(data.axes[axis], 40) for axis in data.shared)
        direction = (
            "Undirected: a pair is one observation" if data.undirected else "Directed: the order matters"
        )
        loops = "" if data.self_loops else " Nothing is paired with itself."
        facts["Pairs"] = f"“{first}” and “{second}” name the same things. {direction}.{loops}"
    if data.unlisted == "zero" and not data.zeros_given:
        zero = f"“{shorten(data.categories[0], 40)}”" if data.categories else "zero"
        facts["Not listed"] = f"A cell that the data does not list counts as {zero}."
    elif data.unlisted == "missing" and data.n_observed < data.n_possible:
        facts["Not listed"] = "A cell without a value counts as unknown, not as zero."
    if data.side:
        facts["Also known"] = shorten("; ".join(data.side_facts()), 2000) + "."
    return facts


def score_rows(held: HeldOut) -> list[Score]:
    simple = {key: number(own, 4) for key, own in (held.baseline or {}).items()}
    return [
        Score(name, number(value, 4), number(held.base.get(key, math.nan), 4), simple.get(key, ""), meaning)
        for key, value in held.scores.items()
        for name, meaning in [_explain(key)]
    ]


def describe_model(model: Model) -> str:
    return _MODELS.get(type(model).__name__, _ANY_MODEL)


def headline(held: HeldOut) -> str:
    """What the scores come to, in one sentence."""
    key, what = ("rmse", "typical error") if "rmse" in held.scores else ("log_loss", "surprise at the truth")
    model, base = held.scores[key], held.base[key]
    verdict = "beats" if model < base - _CLEAR_GAIN * abs(base) else "is not clearly better than"
    return (
        f"On cells that it had not seen, it {verdict} the base rate, which is one guess for every cell: "
        f"its {what} is {number(model)} against {number(base)}."
    )


def settings_line(settings: Mapping[str, Any]) -> str:
    plain = {name: value for name, value in settings.items() if isinstance(value, int | float | str)}
    return ", ".join(f"{name} = {shorten(str(value), 60)}" for name, value in plain.items())


def _explain(key: str) -> tuple[str, str]:
    stem, _, count = key.rpartition("_")
    if stem in _SCORES:
        return f"{_SCORES[stem][0]} {count}", _SCORES[stem][1]
    return _SCORES.get(key, (key.replace("_", " ").capitalize(), ""))


def _observed(data: RelationalArray) -> str:
    cells = counted(data.n_observed, "cell")
    if data.categories:
        return f"{cells}."
    if data.kind == "binary":
        share = np.format_float_positional(
            100 * data.n_nonzero / data.n_observed, 3, fractional=False, trim="-"
        )
        return f"{cells}, of which {data.n_nonzero:,} ({share}%) hold a 1."
    values = [*data.values[[data.values.argmin(), data.values.argmax()]]] if len(data.values) else []
    values += [0.0] * (len(data.values) < data.n_observed)
    zeros = f"; {data.n_nonzero:,} are not zero" * (data.n_nonzero < data.n_observed)
    return f"{cells}, from {number(min(values), 4)} to {number(max(values), 4)}{zeros}."
