"""Whether blocks and groups are true at every size, and what each answer costs beside the fit."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measured, parser, show, stopwatch, warm_up
from scaling import VALUES, planted

import arrayon
from arrayon.reading.lookup import find_cells

SIGNALS = np.array([[1.0, -1.0], [0.0, 1.7], [-1.7, 0.0]])
# Entities on each axis, observed cells, and seeds for each kind of value.
SIZES = [(10, 100, 20), (100, 10_000, 20), (1000, 20_000, 10), (3000, 1_000_000, 2), (4000, 10_000_000, 1)]
_BRIEF = {"chains": 2, "warmup": 12, "draws": 4}


def blocks(size: int, count: int, seeds: int, strength: int, seed: int) -> dict[str, float]:
    """Over all kinds of value. Six blocks are planted, of which two are alike, unless `strength` is 0."""
    rows, covered = [], []
    for number in range(seeds * len(VALUES)):
        rng, kind = np.random.default_rng([seed, number]), list(VALUES)[number % len(VALUES)]
        cells = np.column_stack(np.divmod(rng.choice(size**2, count, replace=False), size))
        planted_in = cells[:, 0] % 3 * 2 + cells[:, 1] % 2
        table = pd.DataFrame(cells, columns=["user", "item"])
        table["value"] = VALUES[kind](strength * SIGNALS.ravel()[planted_in], rng)
        data = arrayon.array(
            table, value="value", kind=kind.replace("amount", "real"), same_entities=False, unlisted="missing"
        )
        posterior = arrayon.fit(data, "irm", seed=number, **_BRIEF)
        found, groups = posterior.blocks(), posterior.clusters(0)["cluster"].nunique()
        rows.append(
            {
                "blocks": len(found),
                "one_block": len(found) == 1,
                "one_group": groups == 1,
                "five_or_six": len(found) in (5, 6),
            }
        )
        if kind != "categorical":
            means = np.array(
                [
                    VALUES[kind](np.full(20_000_000 if count > 1e5 else 400_000, strength * own), rng).mean()
                    for own in SIGNALS.flat
                ]
            )
            for block in found.itertuples():
                inside = np.isin(cells[:, 0], np.array(block.user, int)) & np.isin(
                    cells[:, 1], np.array(block.item, int)
                )
                covered.append(block.mean_low <= means[planted_in[inside]].mean() <= block.mean_high)
    return pd.DataFrame(rows).mean().to_dict() | {
        "covered": float(np.mean(covered)),
        "intervals": len(covered),
        "arrays": len(rows),
    }


def costs(case: str, seed: int) -> dict[str, float]:
    """Each answer's CPU time over the default fit's."""
    data, spent = planted(case, seed), {}
    warm_up(data, "auto")
    with stopwatch() as fitting:
        fit = arrayon.fit(data, seed=seed, jobs=1)
    known = pd.DataFrame(
        {axis: own[column] for axis, own, column in zip(data.axes, data.labels, data.cells.T, strict=True)}
    )
    cells = known.sample(10_000, replace=True, random_state=seed).assign(
        **{data.axes[0]: np.arange(10_000) // 20 + 10**7}
    )
    cells["value"] = data.values_at(find_cells(data, known.loc[cells.index]))
    cells = cells.drop_duplicates(list(data.axes))
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            name: lambda own, name=name: getattr(own, name)()
            for name in ("blocks", "suggest", "surprises", "check", "replicate", "diagnostics")
        }
        calls |= {
            "clusters": lambda own: own.clusters(0),
            "explain": lambda own: own.explain(known[:10]),
            "extend_50": lambda own: own.extend(cells[:1000]),
            "extend_500": lambda own: own.extend(cells),
            "report": lambda own: own.report(Path(folder, "report.html")),
        }
        for name, call in calls.items():
            with stopwatch() as own:
                call(arrayon.Posterior(fit.fit, fit.settings))  # which has found nothing yet
            spent[name] = own["cpu"] / fitting["cpu"]
    return {"fit": fitting["cpu"], **spent}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=["blocks", "costs"], default=["blocks", "costs"])
    given = options.parse_args()
    if "costs" in given.parts:
        cases = [
            "ordinal:1000x500:25000",
            "ordinal:5000x2000:250000",
            "binary:100x100x10:30000",
            "binary:300x300x10:300000",
        ]
        show(pd.DataFrame({case: measured(given, costs, case) for case in cases}))
    if "blocks" in given.parts:
        rows = {
            (size[1], strength): measured(given, blocks, *size, strength)
            for size in SIZES
            for strength in (0, 1)
        }
        show(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()
