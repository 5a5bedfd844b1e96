"""Small arrays of every form, and the checks that all latent-variable models share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from examples import built, unstandardised

from arrayon.data.relational import numbered
from arrayon.families.bounds import SoftClip
from arrayon.families.family import Family
from arrayon.families.real import Real
from arrayon.models.fit import SampledFit
from arrayon.models.latent.support import Listed
from arrayon.sampling.runner import run_chains


class Case(NamedTuple):
    shape: tuple
    kind: str = "binary"
    shared: tuple | None = None
    undirected: bool = False
    self_loops: bool = True
    unlisted: str = "missing"
    seen: float = 0.85
    family: Family | None = None

    def empty(self):
        return built(
            axes=tuple("abcd"[: len(self.shape)]),
            labels=tuple(map(numbered, self.shape)),
            cells=np.empty((0, len(self.shape)), np.int32),
            values=np.empty(0),
            kind=self.kind,
            unlisted=self.unlisted,
            categories=("x", "y", "z") if self.kind == "categorical" else (),
            shared=self.shared,
            undirected=self.undirected,
            self_loops=self.self_loops,
            levels=(0.0, 1.0, 2.0, 3.0) if self.kind == "ordinal" else (),
        )

    def cells(self):
        every = replace(self.empty(), unlisted="zero").observed_cells()
        return every[np.random.default_rng(0).permutation(len(every))[: round(self.seen * len(every))]]

    def holding(self, values):
        return replace(self.empty(), cells=self.cells(), values=values)

    def random(self):
        rng, count = np.random.default_rng(1), len(self.cells())
        values = (
            rng.normal(3, 2, count)
            if self.kind == "real"
            else rng.integers(2 + (self.kind != "binary"), size=count)
        )
        return self.holding(values)


CASES = {
    "undirected": Case((6, 6), shared=(0, 1), undirected=True, self_loops=False),
    "undirected counts with loops": Case((5, 5), "count", (0, 1), undirected=True),
    "directed categories": Case((5, 5), "categorical", (0, 1)),
    "triples": Case((4, 3, 4), shared=(0, 2)),
    "undirected layers with a hurdle": Case((2, 4, 4), "real", (1, 2), True, False, "zero"),
    "ratings": Case((5, 6), "ordinal"),
    "heavy tails": Case((5, 5), "real", (0, 1), family=Real(heavy_tails=True)),
    "proportions": Case((5, 6), "real", family=Real((0.0, 1.0), 1, 0.5, 0.1, 0, True, SoftClip(1.0, 1.0))),
    "real matrix": Case((4, 6), "real"),
    "three modes": Case((3, 5, 4), "count"),
    "four modes": Case((2, 4, 3, 3), "categorical"),
    "few observed": Case((12, 9), "categorical", seen=0.1),
    "few observed pairs": Case((14, 14), "real", (0, 1), undirected=True, seen=0.15),
}


def suited(model):
    return [
        name
        for name, case in CASES.items()
        if len(case.shape) <= model.most_axes and (case.shared or not model.needs_shared)
    ]


def fitted(model, data, **schedule):
    return SampledFit(
        model, data, run_chains(model, data, model.schedule(data)._replace(**schedule), seed=0, jobs=1)
    )


def joint_test(model, case, summarise=lambda parameters: {}, step=0.1, accepted=None):
    """The arguments of a joint-distribution test, with unstandardised data and frozen tuning."""
    data = case.random().under(case.family) if case.family else unstandardised(case.random())
    prior = model.chain_sampler(data, model.target(data), {})
    support = Listed(prior.function.layout, data.observed_cells())

    def latent(state):
        return prior.target.predictor.add(prior.target.parts(prior.parameters(state)), support)[0]

    def advance(state, rng):
        parameters = prior.target.family_parameters(prior.parameters(state))
        law = data.family.latent_law(latent(state)[:, None].astype(float), [parameters])
        values = np.minimum(law.sample(rng)[0], 2.0**52)
        simulated = replace(data, cells=data.observed_cells(), values=values)
        state.tuning.step = step * np.exp(-2 * rng.random())
        state = model.chain_sampler(data, model.target(simulated), {}).advance(state, rng, 1.0)
        if accepted is not None:
            accepted.append(state.acceptance)
        return state

    def summary(state):
        found = {
            "latent": np.tanh(latent(state) / 3).mean(),
            "latent^2": (np.tanh(latent(state) / 3) ** 2).mean(),
        }
        for name, values in prior.target.unpack(state.position).items():
            if values.size:
                found |= {name: values.mean(), f"{name}^2": (values**2).mean()}
        return found | summarise(prior.parameters(state))

    return prior.from_prior, advance, summary
