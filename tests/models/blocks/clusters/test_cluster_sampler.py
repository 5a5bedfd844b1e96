"""The cluster sampler against its prior, and against the exact posterior of tiny arrays."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import geweke
import numpy as np
import pytest
from examples import built, simulate_blocks, tails_of, unstandardised
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from arrayon.data.relational import numbered
from arrayon.families import poisson
from arrayon.models.blocks.clusters import collapsed, priors
from arrayon.models.blocks.clusters.emissions import DegreeBlocks, UniformBlocks
from arrayon.models.blocks.clusters.grid import Clustering, Grid, renumbered, set_axes
from arrayon.models.blocks.clusters.model import InfiniteRelational, LatentClass
from arrayon.models.blocks.clusters.sampler import ClusterSampler
from arrayon.models.blocks.clusters.workload import Workload
from arrayon.models.blocks.likelihood import BlockLikelihood

DIRECTED = {"shared": (0, 1)}
NO_LOOPS = {"shared": (0, 1), "self_loops": False}
UNDIRECTED = {"shared": (0, 1), "undirected": True}
AROUND_A_RELATION = {"shared": (0, 2), "undirected": True, "self_loops": False}
IRM, DEGREES = InfiniteRelational(), InfiniteRelational(degrees=True)
LOOP_WEIGHT = 1.7


def blank(shape, kind="binary", unlisted="zero", tails=False, **rules):
    """An array of zeros in which about a fifth of the cells are unobserved."""
    categories = ("a", "b", "c") if kind == "categorical" else ()
    axes, labels = tuple("wxyz"[: len(shape)]), tuple(map(numbered, shape))
    data = built(axes, labels, np.empty(0), np.empty(0), kind, "zero", categories=categories, **rules)
    data = data.hide(data.observed_cells()[2::5])
    return unstandardised(
        replace(data, cells=data.observed_cells(), values=np.zeros(data.n_observed), unlisted=unlisted), tails
    )


def filled(template, values):
    listed = (values != 0) | (template.unlisted == "missing")
    return replace(template, cells=template.cells[listed], values=values[listed])


def bound(model, data):
    """A sampler whose prior owes nothing to the data."""
    if model == DEGREES:
        sets, emission = set_axes(data, LOOP_WEIGHT), DegreeBlocks(data, 0.5)
    else:
        sets, emission = (
            set_axes(data),
            UniformBlocks(data, BlockLikelihood(data.family)),
        )
    return ClusterSampler(data, sets, model.group_prior(data), emission, from_prior=True)


def simulate_uniform(sampler, grid, state, rng):
    likelihood, template = sampler.emission.likelihood, sampler.data
    prior, blocks = likelihood.prior(state.settings.hyper), grid.place(template.cells)[0]
    values, weights = simulate_blocks(likelihood, prior, math.prod(grid.shape), blocks, rng)
    tails = tails_of(filled(template, values), template.cells, weights)
    return values, replace(state, settings=state.settings._replace(tails=tails))


def simulate_degrees(sampler, grid, state, rng):
    (shape, mean, dispersion), (blocks, weights) = state.settings.hyper, grid.place(sampler.data.cells)
    intensities = rng.gamma(shape, mean / shape, math.prod(grid.shape))[blocks] * weights
    hidden = rng.poisson(intensities * poisson.hidden_share(dispersion))
    values = (hidden > 0).astype(float)
    if sampler.data.kind == "count":
        clumps = rng.logseries(dispersion / (1 + dispersion), hidden.sum())
        values = np.bincount(np.repeat(np.arange(len(hidden)), hidden), clumps, len(hidden))
    return values, replace(state, settings=state.settings._replace(hidden=hidden[hidden > 0].astype(float)))


def joint_test(model, template, visits=None):
    """The three functions of `geweke`, and a running count of accepted splits and merges."""
    blind, accepted = bound(model, template), np.zeros(2, int)

    def draw_prior(rng):
        state = blind.draw_prior(rng)
        sizes = [entities.size if visits is None else visits for entities in blind.sets]
        return replace(state, workload=Workload(np.array(sizes), np.full(len(sizes), 4)))

    def step(state, rng):
        simulate = simulate_degrees if model == DEGREES else simulate_uniform
        values, state = simulate(blind, Grid(blind.sets, state.clusterings), state, rng)
        after = bound(model, filled(template, values)).advance(state, rng, 1.0)
        accepted[:] += after.accepted - state.accepted
        return after

    def summarise(state):
        summary = {}
        for index, (groups, weights) in enumerate(state.clusterings):
            summary[f"groups {index}"] = groups.max()
            summary[f"together {index}"] = np.mean(groups == groups[:, None])
            summary[f"concentration {index}"] = np.log(state.concentrations[index])
            if model == DEGREES:
                summary[f"activity {index}"], summary[f"spread {index}"] = (
                    np.log(weights).mean(),
                    np.log(weights).std(),
                )
        hyper = state.settings.hyper
        if model == DEGREES:
            hyper = np.log(hyper[hyper > 0])
        elif blind.emission.likelihood.family.classes == 1:
            hyper = hyper[1:]
        return summary | {f"hyper {index}": value for index, value in enumerate(hyper)}

    return (draw_prior, step, summarise), accepted


JOINT_CASES = {
    "binary": (IRM, blank((5, 4)), None),
    "categorical": (IRM, blank((4, 3, 2), "categorical", "missing"), None),
    "count": (IRM, blank((5, 5), "count", **DIRECTED), None),
    "real": (IRM, blank((5, 5), "real", "missing", **UNDIRECTED), None),
    "real with zeros": (IRM, blank((4, 2, 4), "real", **AROUND_A_RELATION), None),
    "heavy tails": (IRM, blank((5, 4), "real", "missing", tails=True), None),
    "heavy tails with zeros": (IRM, blank((5, 5), "real", tails=True, **NO_LOOPS), 1),
    "latent classes": (LatentClass(3), blank((5, 5), **NO_LOOPS), None),
    "drawn parameters, directed counts": (IRM, blank((5, 5, 2), "count", **DIRECTED), 1),
    "drawn parameters, undirected reals": (IRM, blank((6, 6), "real", **UNDIRECTED), 1),
    "degrees, binary": (DEGREES, blank((5, 5), **UNDIRECTED), None),
    "degrees, counts": (DEGREES, blank((4, 4, 2), "count", **DIRECTED), None),
    "degrees, mostly missing": (DEGREES, blank((5, 4), unlisted="missing"), 1),
}
EFFORT = {"runs": 200, "steps": 8}


@pytest.mark.parametrize("case", JOINT_CASES)
def test_the_sampler_keeps_the_prior(case):
    functions, accepted = joint_test(*JOINT_CASES[case])
    geweke.assert_keeps_prior(*functions, **EFFORT)
    assert accepted.min() > 0


def test_the_joint_test_notices_splits_and_merges_under_the_wrong_prior(monkeypatch):
    right = collapsed.split_and_merge

    def wrong(table, *others):
        return right(
            table._replace(prior=table.prior._replace(concentration=4 * table.prior.concentration)), *others
        )

    monkeypatch.setattr(collapsed, "split_and_merge", wrong)
    geweke.assert_drifts(*joint_test(*JOINT_CASES["binary"])[0], **EFFORT)


def test_the_joint_test_notices_hidden_counts_that_are_never_above_one(monkeypatch):
    monkeypatch.setattr(poisson.Thresholded, "draw_hidden", lambda self, *_: np.ones(len(self.values)))
    geweke.assert_drifts(*joint_test(*JOINT_CASES["degrees, binary"])[0], **EFFORT)


def in_order_of_appearance(groups):
    seen = {}
    return tuple(seen.setdefault(group, len(seen)) for group in groups)


def partition_chances(size):
    """Every partition's prior chance, with the log-normal concentration integrated out."""

    def weight(count):
        def density(alpha):
            return (
                stats.lognorm.pdf(alpha, 1.0, scale=math.exp(0.5)) * alpha**count / special.poch(alpha, size)
            )

        return integrate.quad(density, 0, np.inf)[0]

    weights = [weight(count) for count in range(1, size + 1)]
    partitions = {in_order_of_appearance(groups) for groups in itertools.product(range(size), repeat=size)}
    return {groups: weights[max(groups)] * special.gamma(np.bincount(groups)).prod() for groups in partitions}


def exact_posterior(data, concentration):
    priors_by_set, chances = [partition_chances(entities.size) for entities in set_axes(data)], {}
    cells = data.observed_cells()
    for partitions in itertools.product(*priors_by_set):
        blocks = [(partitions[0][row], partitions[-1][column]) for row, column in cells]
        blocks = [tuple(sorted(block)) for block in blocks] if data.undirected else blocks
        seen = Counter(zip(blocks, data.values_at(cells), strict=True))
        chance = math.prod(prior[groups] for prior, groups in zip(priors_by_set, partitions, strict=True))
        for block in set(blocks):
            after = special.beta(concentration + seen[block, 0], concentration + seen[block, 1])
            chance *= after / special.beta(concentration, concentration)
        chances[partitions] = chance
    return {partitions: chance / sum(chances.values()) for partitions, chance in chances.items()}


@pytest.mark.parametrize(
    ("shape", "rules", "visits", "tries"),
    [
        ((3, 3), {}, 3, 2),
        ((4, 4), DIRECTED, 4, 0),
        ((4, 4), DIRECTED, 0, 12),
        ((4, 4), UNDIRECTED, 1, 3),
    ],
    ids=["two axes", "Gibbs alone", "splits and merges", "drawn parameters"],
)
def test_the_sampler_matches_the_exact_posterior(shape, rules, visits, tries):
    template, rng = blank(shape, **rules), np.random.default_rng(0)
    data = filled(template, (template.cells.max(axis=1) < 2).astype(float))
    emission = UniformBlocks(data, BlockLikelihood(data.family, concentration=0.4))
    sampler = ClusterSampler(data, set_axes(data), IRM.group_prior(data), emission, from_prior=True)
    workload = Workload(np.full(len(sampler.sets), visits), np.full(len(sampler.sets), tries))
    state, path = replace(sampler.start(rng), workload=workload), []
    for _ in range(6000):
        state = sampler.advance(state, rng, 1.0)
        path.append(tuple(in_order_of_appearance(groups) for groups, _ in state.clusterings))
    for partitions, chance in exact_posterior(data, 0.4).items():
        batches = np.reshape([visited == partitions for visited in path], (30, -1)).mean(axis=1)
        error = max(stats.sem(batches), math.sqrt(chance / len(path)))
        assert abs(batches.mean() - chance) < geweke.THRESHOLD * error


@given(st.sampled_from(list(JOINT_CASES)), st.integers(0, 10**6))
def test_moves_keep_the_table_equal_to_one_made_afresh(case, seed):
    (model, template, _), rng = JOINT_CASES[case], np.random.default_rng(seed)
    sampler = bound(model, filled(template, rng.integers(2, size=len(template.cells)).astype(float)))
    state = sampler.start(rng)
    listed = sampler.emission.cell_statistics(state.settings)
    marginal_form = sampler.emission.marginal_form(state.settings)
    view, table = sampler.view_and_table(state, 0, listed, marginal_form)
    collapsed.merge_greedily(table, view)
    table = collapsed.gibbs(table, view, rng.integers(len(view.groups), size=20), rng)
    table = collapsed.split_and_merge(table, view, 20, np.zeros(2, int), rng)
    moved = Clustering(renumbered(view.groups), view.weights), *state.clusterings[1:]
    afresh = sampler.view_and_table(replace(state, clusterings=moved), 0, listed, marginal_form)[1]
    assert table.marginals.sum() == pytest.approx(afresh.marginals.sum(), abs=1e-6)
    assert np.sum(table.blocks**2) == pytest.approx(np.sum(afresh.blocks**2))
    assert np.array_equal(table.sums[:-1, priors.SIZE], np.bincount(view.groups, minlength=len(table.blocks)))
