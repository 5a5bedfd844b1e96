"""Every box sampler keeps the prior when it takes turns with simulating the data."""

from dataclasses import replace

import geweke
import numpy as np
import pytest
from examples import built, simulate_blocks, tails_of, unstandardised

from arrayon.data.relational import numbered
from arrayon.models.blocks.boxes import reversible_jump
from arrayon.models.blocks.boxes.model import CubicPartition
from arrayon.models.blocks.boxes.sampler import BoxSampler
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.tails import Tails
from arrayon.partitions import records
from arrayon.partitions.prior import PartitionPrior, workspace

MOVES = (*reversible_jump.MOVES, "regrow", "mirror")


class World:
    """A small array whose values are simulated again before every step. A few cells stay unobserved."""

    sweeps = 1

    def __init__(
        self, prior, kind="binary", *, shared=None, self_loops=True, unlisted="zero", tails=False, **options
    ):
        shape = [3, 4, 2][: prior.ndim]
        if shared:
            shape = [4 if axis in shared else 2 for axis in range(prior.ndim)]
        full = built(
            axes=("a", "b", "c")[: prior.ndim],
            labels=tuple(map(numbered, shape)),
            cells=np.empty((0, prior.ndim)),
            values=np.empty(0),
            kind=kind,
            unlisted="zero",
            categories=("x", "y", "z") if kind == "categorical" else (),
            shared=shared,
            undirected=bool(shared),
            self_loops=self_loops,
        )
        self.empty = replace(full.hide(full.observed_cells()[1::5]))
        self.cells = self.empty.observed_cells()
        self.empty = unstandardised(replace(self.empty, unlisted=unlisted), tails)
        self.prior, self.options = prior, options
        self.likelihood = BlockLikelihood(self.empty.family)
        self.blank = self.sampler(self.empty)
        self.accepted = np.zeros(len(MOVES), int)

    def sampler(self, data):
        return BoxSampler(data, self.prior, self.likelihood, from_prior=True, **self.options)

    def draw_prior(self, rng):
        return self.simulate(self.blank.draw_prior(rng), rng)

    def simulate(self, state, rng):
        draw = self.blank.record(replace(state, tails=Tails()))
        blocks = CubicPartition().locate(self.empty, draw, self.cells)
        values, weights = simulate_blocks(self.likelihood, state.prior, len(draw["statistics"]), blocks, rng)
        listed = (values != 0) | (self.empty.unlisted == "missing")
        data = replace(self.empty, cells=self.cells[listed], values=values[listed])
        return replace(state, tails=tails_of(data, self.cells, weights)), self.sampler(data)

    def step(self, pair, rng):
        state, sampler = self.simulate(pair[0], rng)
        state.accepted[:], state.sweeps = 0, self.sweeps
        for _ in range(2):
            state = sampler.advance(state, rng, 1.0)
        self.accepted += state.accepted
        return state, sampler

    def summarise(self, pair):
        state, sampler = pair
        draw = sampler.record(state)
        corners, tally = workspace.corners(), workspace.field("tally")
        sides, first = corners[:, 1] - corners[:, 0], state.tape[0]
        jumped = first["kind"] == records.JUMP
        summary = {
            "blocks": np.log(len(corners)),
            "filled": draw["blocks"],
            "evenness": (sides.prod(axis=1) ** 2).sum(),
            "corner": corners[:, 1].sum(axis=1).min(),
            "first time": first["time"] if jumped else 1,
            "first wall": first["corner"].min() if jumped else 0.5,
            "exposure": np.log1p(tally[records.EXPOSURE]),
            "coordinate": state.coordinates[0],
            "spread": state.coordinates[:3].std(),
            "fit": np.arcsinh(draw["log_likelihood"] - state.tails.surplus),
            **({"weights": np.abs(np.log(state.tails.weights)).mean()} if len(state.tails.weights) else {}),
            **{f"hyper {k}": value for k, value in enumerate(draw["hyper"]) if state.prior.hyper_spread[k]},
        }
        for k in np.flatnonzero(state.prior.hyper_spread):
            summary[f"hyper {k} spread"] = abs(draw["hyper"][k] - state.prior.hyper_centre[k])
        terms = {}
        if self.prior.coupling not in (0, 1):
            terms |= {"continued": records.CONTINUED, "released": records.RELEASED}
        if self.prior.nested:
            terms |= {"aligned": records.ALIGNED, "merged": records.MERGED}
        summary |= {name: np.log1p(tally[term]) for name, term in terms.items()}
        learned = ("budget", "coupling", "align", "merge")[: 4 if self.prior.nested else 2]
        return summary | {name: draw[name] for name in learned if getattr(self.prior, name) is None}

    def check(self, moves=(), runs=250, steps=6, test=geweke.assert_keeps_prior):
        test(self.draw_prior, self.step, self.summarise, runs=runs, steps=steps)
        assert [move for move in moves if not self.accepted[MOVES.index(move)]] == []


def learned(ndim, **settings):
    return PartitionPrior(ndim, budget_prior=(6.0, 6.0 if ndim == 3 else 3.0), **settings)


def expected_moves(prior):
    moves = {"birth", "death", "slide"}
    if prior.coupling != 0:
        moves |= {"refoot", "fuse", "split"}
    if prior.coupling not in (0, 1):
        moves |= {"release"} if prior.nested else {"release", "flatten", "unflatten"}
    return moves | ({"realign", "merge"} if prior.nested else {"mirror"})


FIXED = [
    PartitionPrior(ndim, budget=4 - ndim, coupling=coupling) for ndim in (2, 3) for coupling in (0, 0.5, 1)
]
LEARNED = [
    learned(2),
    learned(3),
    learned(2, nested=True),
    learned(3, nested=True),
    learned(3, nested=True, coupling=1),
]


def describe(prior):
    return f"{prior.ndim}d-coupling-{prior.coupling}-budget-{prior.budget}{'-nested' * prior.nested}"


@pytest.mark.parametrize("prior", FIXED + LEARNED, ids=describe)
def test_reversible_jump_keeps_the_prior(prior):
    World(prior).check(expected_moves(prior))


@pytest.mark.parametrize("prior", [FIXED[0], FIXED[2], *LEARNED[1:4]], ids=describe)
def test_particle_gibbs_keeps_the_prior(prior, monkeypatch):
    monkeypatch.setattr(World, "sweeps", 15)
    World(prior, particles=True).check(["regrow"], runs=200, steps=4)


def test_an_untuned_iteration_keeps_the_prior(monkeypatch):
    monkeypatch.setattr(World, "sweeps", 0)
    World(learned(3)).check(["birth", "death", "slide"])


@pytest.mark.parametrize(
    ("kind", "unlisted", "dense"),
    [
        ("categorical", "zero", False),
        ("count", "zero", True),
        ("real", "zero", False),
        ("real", "missing", True),
    ],
)
def test_every_likelihood_keeps_the_prior(kind, unlisted, dense):
    World(learned(3), kind, unlisted=unlisted, dense=dense).check()


@pytest.mark.parametrize(("unlisted", "dense"), [("zero", True), ("missing", False)])
def test_heavy_tails_keep_the_prior(unlisted, dense):
    World(learned(2), "real", unlisted=unlisted, tails=True, dense=dense).check()


@pytest.mark.parametrize(
    ("ndim", "shared", "options"),
    [
        (2, (0, 1), {"self_loops": False}),
        (2, (0, 1), {"kind": "real", "unlisted": "missing"}),
        (3, (0, 1), {"self_loops": False, "dense": False}),
        (3, (0, 2), {"kind": "count"}),
        (3, (1, 2), {"dense": False}),
    ],
)
def test_tied_axes_keep_the_prior(ndim, shared, options):
    World(learned(ndim), shared=shared, **options).check()


def test_a_wrong_acceptance_ratio_is_noticed(monkeypatch):
    sweep = reversible_jump.sweep

    def with_a_fifth_too_much_for_each_jump(trees, *arguments):
        trees["process"]["log_terms"][0, records.JUMPS] += np.log(1.2)
        workspace.load(trees["process"][0].copy(), workspace.tape())
        sweep(trees, *arguments)

    monkeypatch.setattr(reversible_jump, "sweep", with_a_fifth_too_much_for_each_jump)
    World(FIXED[4]).check(test=geweke.assert_drifts)
