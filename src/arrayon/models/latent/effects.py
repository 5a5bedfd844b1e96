"""The effects in a latent-variable model's draws, and whether they have settled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arrayon.arrays import Floats
from arrayon.data.relational import RelationalArray
from arrayon.mcmc.mixing import mixing
from arrayon.models.contract import Draw, Plan, Run, Task
from arrayon.models.fit import Fit, by_chain
from arrayon.models.latent.layout import Layout

GOOD_R_HAT, GOOD_DRAWS = 1.02, 200
_MOST_ROUNDS = 3
"""Each is twice as long as the one before."""
_SETTLED_DRAWS, _SETTLED_BYTES = 800, 40_000_000


def effect_draws(data: RelationalArray, names: Sequence[str], draws: Sequence[Draw]) -> dict[str, Floats]:
    """Each effect by chain and draw, on the scale of the family's link."""
    family, axes = data.family, Layout.of(data, draws[0]).axes
    units, found = np.array([family.effect_units(draw) for draw in draws]), dict[str, Floats]()

    def stacked(name: str) -> Floats:
        return np.array([draw[name] for draw in draws], float)

    slopes = stacked("slopes") * units[..., None] if names else np.empty((len(draws), family.channels, 0))
    for channel, suffix in enumerate(family.channel_names):
        found |= {name + suffix: own for name, own in zip(names, slopes[:, channel].T, strict=True)}
    for axis, name in zip(axes, ("row_terms", "column_terms")[: 2 - data.undirected], strict=False):
        found[f"spread of {data.axes[axis]}"] = stacked(name)[:, -1].std(axis=1) * units[:, -1]
    if np.size(draws[0].get("dyad_terms", ())):
        shared = stacked("dyad_spread") ** 2
        found["reciprocity"] = shared / (shared + [family.latent_noise(draw) for draw in draws])
    return {name: own[by_chain(draws)] for name, own in found.items()}


def are_settled(effects: dict[str, Floats]) -> bool:
    sizes, r_hats = mixing(np.array(list(effects.values())))
    return bool((sizes >= GOOD_DRAWS).all() and (r_hats < GOOD_R_HAT).all())


def until_settled(plan: Plan, names: Sequence[str], rounds: int = _MOST_ROUNDS) -> Plan:
    """A plan of one task, which goes on until its effects have settled."""
    (task,) = plan.tasks

    def finish(runs: Sequence[Run]) -> Fit | Plan:
        if rounds == 0 or are_settled(effect_draws(task.data, names, runs[0].draws)):
            return plan.finish(runs)
        chains, warmup, draws, thin, _ = task.schedule
        length = 2 * (warmup + draws * thin)
        most = max(
            draws,
            min(_SETTLED_DRAWS // chains, int(_SETTLED_BYTES / chains / task.model.draw_bytes(task.data))),
        )
        schedule = task.schedule.of(chains, length, most * chains, 0.1)._replace(warmed=0.8)
        longer: Task = replace(task, schedule=schedule, key=(*task.key, rounds), starts=runs[0].states)
        again = Plan([longer], plan.finish, lambda _: plan.finish(runs))  # type: ignore[arg-type,return-value]
        return until_settled(again, names, rounds - 1)

    return plan._replace(
        tasks=[replace(task, keeps_states=rounds > 0)], finish=finish, share=1.0 if rounds == 0 else 0.5
    )
