import copy
import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from examples import relabelled
from geweke import assert_drifts, assert_keeps_prior
from latent_cases import CASES, Case, fitted, joint_test, suited

from arrayon.data.folds import holdout
from arrayon.data.relational import numbered
from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.evaluation.scores import base_rate, score
from arrayon.mcmc import hamiltonian
from arrayon.models.latent.factors import Eigenmodel, Factorization, LatentDistance
from arrayon.models.latent.features import LatentAttribute, LatentFeature
from arrayon.models.latent.gp import GPLVM, MatrixGP, RandomFunction
from arrayon.models.latent.support import Listed
from arrayon.models.latent.target import Target

SMOOTH = [
    RandomFunction(2, inducing=3),
    MatrixGP(2),
    GPLVM(2),
    Eigenmodel(2),
    LatentDistance(2),
    Factorization(2),
]
MODELS = [*SMOOTH, LatentFeature(), LatentAttribute()]
BRIEF = {"chains": 1, "warmup": 8, "draws": 3, "thin": 1}


def name_of(value):
    return value if isinstance(value, str) else type(value).__name__


each_model = pytest.mark.parametrize("model", MODELS, ids=name_of)
each_case = pytest.mark.parametrize(
    ("model", "case"), [(model, case) for model in MODELS for case in suited(model)], ids=name_of
)


def every_cell(data):
    return np.indices(data.shape, np.int32).reshape(data.ndim, -1).T


@each_case
def test_gradient_agrees_with_finite_differences(model, case):
    sampler, rng = model.bind(CASES[case].random()), np.random.default_rng(4)
    state = sampler.from_prior(rng)
    position, likelihood = state.position / 2, sampler.target.likelihood(state.hyper)
    gradient = likelihood(position, False)[1]
    for name, (span, _) in sampler.target.spans.items():
        push = np.zeros_like(position)
        push[span] = 4e-3 * rng.standard_normal(span.stop - span.start)
        above, below = likelihood(position + push, True)[0], likelihood(position - push, True)[0]
        rounding = 5e-7 * abs(above)  # of single precision
        assert gradient @ push == pytest.approx((above - below) / 2, rel=0.01, abs=rounding), name


@each_case
def test_listed_cells_and_the_whole_grid_agree(model, case):
    data, rng = CASES[case].random(), np.random.default_rng(0)
    sampler, cells = model.bind(data), data.observed_cells()
    state = sampler.from_prior(rng)
    listed = Target(
        sampler.function, data.family, Listed(sampler.function.layout, cells), data.values_at(cells)
    )
    ours, theirs = (
        target.likelihood(state.hyper)(state.position, True) for target in (sampler.target, listed)
    )
    assert ours[0] == pytest.approx(theirs[0], rel=1e-4)
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-4 * np.abs(theirs[1]).max())


@each_case
def test_predictions_are_consistent(model, case):
    data = CASES[case].random()
    draws, cells = fitted(model, data, **BRIEF).draws, every_cell(data)
    means = model.law(data, draws, cells).mean()
    np.testing.assert_array_equal(model.law(data, draws, cells[5:8]).mean(), means[:, 5:8])
    np.testing.assert_allclose(model.expect(data, draws, cells), means.mean(axis=0), rtol=1e-3, atol=1e-4)
    assert len(model.expect(data, draws, cells[:0])) == 0
    structure = model.structure(data, draws)
    assert [sorted(order) for order in structure.orders] == [list(range(size)) for size in data.shape]
    assert all(
        part is None or len(part) == size for part, size in zip(structure.embeddings, data.shape, strict=True)
    )
    if data.undirected:
        dense = means.reshape(len(draws), *data.shape)
        np.testing.assert_allclose(dense, dense.swapaxes(*np.add(data.shared, 1)), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("model", SMOOTH, ids=name_of)
def test_sampler_keeps_the_prior(model):
    accepted = []
    arguments = joint_test(model, CASES["undirected"], step=0.35, accepted=accepted)
    assert_keeps_prior(*arguments, runs=80, steps=4)
    assert 0.3 < np.mean(accepted) < 0.999


@pytest.mark.parametrize(
    "case",
    [
        "directed categories",
        "undirected layers with a hurdle",
        "undirected counts with loops",
        "ratings",
        "heavy tails",
        "proportions",
    ],
)
def test_sampler_keeps_the_prior_under_every_link(case):
    model = Eigenmodel(2) if CASES[case].shared else Factorization(2)
    assert_keeps_prior(*joint_test(model, CASES[case], step=0.2), runs=100, steps=4)


def test_acceptance_ratio_with_the_prior_twice_is_noticed(monkeypatch):
    right, calls = hamiltonian._half_square, itertools.count()
    monkeypatch.setattr(hamiltonian, "_half_square", lambda vector: right(vector) * (2 - next(calls) % 2))
    assert_drifts(*joint_test(Eigenmodel(2), CASES["undirected"], step=0.05), runs=150, steps=4)


@each_model
def test_chain_resumes_from_a_copy_in_another_sampler(model):
    sampler, rng = model.bind(CASES["undirected"].random()), np.random.default_rng(0)
    state = sampler.start(rng)
    for warmed in (0, 0.3, 0.4):
        state = sampler.advance(state, rng, warmed)
    draws = []
    for runner in (sampler, pickle.loads(pickle.dumps(sampler))):
        resumed, generator = copy.deepcopy((state, rng))
        for warmed in (0.9, 1, 1):
            resumed = runner.advance(resumed, generator, warmed)
        draws.append(runner.record(resumed))
    np.testing.assert_equal(*draws)


@each_model
@pytest.mark.parametrize("warmup", [0, 8])
@pytest.mark.parametrize("kind", ["binary", "count", "real", "categorical"])
@pytest.mark.parametrize("nodes", [1, 2, 5])
def test_arrays_of_zeros_and_single_entities(model, warmup, kind, nodes):
    data = Case((nodes, nodes), kind, (0, 1), unlisted="zero").empty()
    fit = fitted(model, data, **BRIEF | {"warmup": warmup})
    assert np.isfinite(fit.log_predictive(every_cell(data), np.zeros(nodes**2))).all()
    assert len(model.structure(data, fit.draws).orders[0]) == nodes


@each_model
@pytest.mark.parametrize("kind", ["binary", "count", "real", "categorical"])
def test_planted_groups_are_predicted(model, kind):
    case, rng = Case((30, 30), kind, (0, 1), seen=0.9), np.random.default_rng(0)
    same = np.equal(*(case.cells().T % 2))
    numeric = {"count": rng.poisson(0.5 + 12 * same), "real": 1e6 + 1e3 * rng.normal(same, 0.2)}
    values = numeric.get(kind, same ^ (rng.random(len(same)) < 0.03))
    train, cells, held_out = holdout(case.holding(values), 0.2)[:3]
    loss = score(fitted(model, train, chains=1, warmup=30, draws=40, thin=1), cells, held_out)["log_loss"]
    assert loss < score(base_rate(train), cells, held_out)["log_loss"] - 0.3


@each_model
def test_large_array_is_refused_with_the_limit(model):
    data = relabelled(CASES["undirected"].empty(), labels=(numbered(50_000),) * 2, unlisted="zero")
    with pytest.raises(UnsupportedError, match=r"50,000 x 50,000 is too large.*limit is 2 GB"):
        model.check(data)


@pytest.mark.parametrize("model", [model for model in MODELS if len(suited(model)) < len(CASES)], ids=name_of)
def test_data_without_meaning_is_refused(model):
    with pytest.raises(UnsupportedError, match=r"same entities|at most"):
        model.check(CASES["four modes"].random())


@pytest.mark.parametrize("model", SMOOTH, ids=name_of)
@pytest.mark.parametrize("dim", [0, 2.5, "3", 10_000])
def test_bad_dim_is_refused(model, dim):
    with pytest.raises(ArrayonError, match="dim must be a whole number"):
        replace(model, dim=dim)
