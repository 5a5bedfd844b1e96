"""Whether a fit has sampled enough, judged on quantities that do not depend on labelling."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arrayon.arrays import Cells, Floats
from arrayon.data.relational import RelationalArray
from arrayon.families.laws import Law
from arrayon.mcmc.mixing import mixing
from arrayon.models.catalogue import name_of
from arrayon.models.fit import BOOKKEEPING, Fit, SampledFit, by_chain

if TYPE_CHECKING:
    from xarray import DataTree

STABLE_NOISE = 0.05
"""The most of a prediction's squared error that may be due to sampling."""
_WATCHED_CELLS = 400
_MOST_MIXING = 50
"""Enough quantities for a median. Each takes ArviZ a millisecond or two."""
_TRACES = ("log_likelihood", "blocks")


def diagnostics(fit: Fit) -> pd.DataFrame:
    """A row for each `model` and `quantity`, with its `mean`, `sd`, `ess_bulk` and `r_hat`.

    `attrs` holds the `noise` of the pooled predictions, whether they are `stable`, and a `verdict` in words.
    """
    cells, rows = _watched(fit.data), []
    laws = [part.law(cells) for _, part in fit.parts]
    for (_, part), law in zip(fit.parts, laws, strict=True):
        numbers = _numbers(part, law)
        for quantity in (name for name in (*_TRACES, "prediction") if name in numbers):
            rows.append({"model": name_of(part.model), "quantity": quantity, **_mixing(numbers[quantity])})
    table, noise = pd.DataFrame(rows), _sampling_noise(fit, laws)
    table.attrs = {"noise": noise, "stable": bool(noise <= STABLE_NOISE), "verdict": _verdict(noise, table)}
    return table


def to_datatree(fit: Fit) -> DataTree:
    """The traces and some cells' predictions by chain and draw. A stack's heaviest member is `posterior`."""
    import xarray as xr

    data, cells = fit.data, _watched(fit.data)
    names = [data.name_cell(cell) for cell in cells]
    groups = {"observed_data": xr.Dataset({"prediction": ("cell", data.values_at(cells))}, {"cell": names})}
    for place, (share, part) in enumerate(fit.parts):
        numbers = _numbers(part, part.law(cells))
        chains, draws = numbers["prediction"].shape[:2]
        groups["posterior" if place == 0 else f"posterior_{place + 1}"] = xr.Dataset(
            {name: (("chain", "draw", "cell")[: values.ndim], values) for name, values in numbers.items()},
            {"chain": np.arange(chains), "draw": np.arange(draws), "cell": names},
            {"model": name_of(part.model), "share": share, "inference_library": "arrayon"},
        )
    return xr.DataTree.from_dict(groups)


def _watched(data: RelationalArray) -> Cells:
    """Half listed cells and half any cells, or a sparse array's sample would be all zeros."""
    rng, half = np.random.default_rng(0), _WATCHED_CELLS // 2
    listed = data.cells[rng.choice(len(data.cells), min(half, len(data.cells)), replace=False)]
    cells = np.concatenate([listed, rng.integers(data.shape, size=(half, data.ndim))])
    return data.distinct(cells if data.self_loops else cells[~data.are_loops(cells)])[0]


def _numbers(part: SampledFit, law: Law) -> dict[str, Floats]:
    """Each trace and the cells' predictions, with chain and draw as the first axes."""
    numbers = {str(name): trace.to_numpy() for name, trace in part.traces.drop(columns=BOOKKEEPING).items()}
    means = law.mean()
    if means.ndim == 3:
        means = means[:, np.arange(means.shape[1]), means.mean(axis=0).argmax(axis=1)]
    return {name: values[by_chain(part.draws)] for name, values in (numbers | {"prediction": means}).items()}


def _mixing(values: Floats) -> dict[str, float]:
    """For many quantities at once, the median of each figure."""
    values = values.reshape(*values.shape[:2], -1).transpose(2, 0, 1).astype(float)
    figures = {"mean": values.mean(axis=(1, 2)), "sd": values.std(axis=(1, 2))}
    moving = values[np.ptp(values, axis=(1, 2)) > 0]
    figures["ess_bulk"], figures["r_hat"] = mixing(moving[:: 1 + len(moving) // _MOST_MIXING])
    medians = {name: float(pd.Series(figure).median()) for name, figure in figures.items()}
    return {name: medians.get(name, np.nan) for name in ("mean", "sd", "ess_bulk", "r_hat")}


def _sampling_noise(fit: Fit, laws: list[Law]) -> float:
    """The variance of the pooled means from one seed to the next, over that of the values around them."""
    if all(len(by_chain(part.draws)) == 1 for _, part in fit.parts):
        return np.nan
    sampling_variance: Any = 0.0
    spread: Any = 0.0
    for (share, part), law in zip(fit.parts, laws, strict=True):
        chains = by_chain(part.draws)
        if len(chains) == 1:  # beside members that have several, its two halves will do
            chains = np.array([chains[0, : (chains.size + 1) // 2], chains[0, chains.size // 2 :]])
        means = law.mean()
        sampling_variance += share**2 * means[chains].mean(axis=1).var(axis=0, ddof=1) / len(chains)
        if not fit.family.finite:
            rng = np.random.default_rng(0)
            spread += share * np.concatenate([law.sample(rng) for _ in range(8)]).var(axis=0)
        else:
            spread += share * means.mean(axis=0) * (1 - means.mean(axis=0))
    if not fit.family.finite:  # cell by cell, or the largest values would decide alone
        return float(np.mean(sampling_variance[spread > 0] / spread[spread > 0])) if spread.any() else 0.0
    return float(sampling_variance.sum() / max(spread.sum(), 1e-12))


def _verdict(noise: float, table: pd.DataFrame) -> str:
    if np.isnan(noise):
        return "One chain cannot show whether another seed would predict the same. Fit with chains=4 or more."
    size = f"sampling noise adds about {noise:.1%} to their squared error"
    if noise > STABLE_NOISE:
        times = int(np.ceil(2 * noise / STABLE_NOISE))
        return f"The pooled predictions are not yet stable: {size}. Fit with {times} times as many chains."
    modes = " The chains explore different explanations of the data, which is usual, and are averaged."
    return f"The pooled predictions are stable: {size}.{modes if (table['r_hat'] > 1.1).any() else ''}"
