import numpy as np
import pytest
from geweke import assert_drifts, assert_keeps_prior
from latent_cases import CASES, Case, fitted, joint_test

from arrayon.data.folds import holdout
from arrayon.evaluation.scores import score
from arrayon.models.latent.factors import Factorization, population, sweeps


def population_summary(parameters):
    roots = parameters["roots"]
    return {
        "log width": np.log(parameters["widths"]).mean(),
        "first deviation": np.log(roots[:, 0, 0]).mean(),
        "last deviation": np.log(roots[:, -1, -1]).mean(),
        "dependence": np.tanh(roots[:, 0, -1] ** 2).mean(),
        "mean": np.tanh(parameters["means"] ** 2).mean(),
    }


def three_way_test():
    return joint_test(Factorization(3), CASES["triples"], population_summary, step=0.25)


def test_gibbs_step_keeps_the_prior():
    assert_keeps_prior(*three_way_test(), runs=150, steps=4)


def test_wrong_degrees_of_freedom_are_noticed(monkeypatch):
    right = population._inverse_wishart_root

    def wrong(scatter, freedom, rng):
        return right(scatter, freedom + 2, rng)

    draw_prior, step, summarise = three_way_test()

    def broken(state, rng):
        with monkeypatch.context() as patch:
            patch.setattr(population, "_inverse_wishart_root", wrong)
            return step(state, rng)

    assert_drifts(draw_prior, broken, summarise, runs=100, steps=4)


@pytest.mark.parametrize("case", ["ratings", "proportions", "three modes"])
def test_sweeps_keep_the_prior(case):
    case = CASES[case]._replace(seen=0.1 if case == "three modes" else 0.85)
    assert Factorization(2).sweeps(case.random())
    assert_keeps_prior(*joint_test(Factorization(2), case, population_summary), runs=100, steps=4)


def test_sweeps_that_shrink_each_entity_are_noticed(monkeypatch):
    assign = sweeps._assign
    monkeypatch.setattr(sweeps, "_assign", lambda views, whitened: assign(views, 0.8 * whitened))
    assert_drifts(*joint_test(Factorization(2), CASES["ratings"], population_summary), runs=100, steps=4)


def low_rank(case, rank, noise):
    rng, cells = np.random.default_rng(0), case.cells()
    factors = [rng.standard_normal((size, rank))[cells[:, k]] for k, size in enumerate(case.shape)]
    return case.holding(np.prod(factors, axis=0).sum(axis=1) + rng.normal(0, noise, len(cells)))


def test_surplus_dimensions_shrink_away():
    model, data = Factorization(12), low_rank(Case((40, 30), "real"), 2, 0.3)
    train, cells, values = holdout(data, 0.2)[:3]
    fit = fitted(model, train, chains=1)
    assert score(fit, cells, values)["rmse"] < 0.35
    assert np.median([draw["dimensions"] for draw in fit.draws]) == 2
    sizes = np.median([np.sqrt((draw["positions_0"] ** 2).mean(axis=0)) for draw in fit.draws], axis=0)
    assert sizes[2:].max() < sizes[:2].min() / 3


def test_ratings_are_fitted_from_their_listed_cells():
    model, data = Factorization(4), low_rank(Case((300, 200), "real", seen=0.1), 2, 0.3)
    train, cells, values = holdout(data, 0.2)[:3]
    assert model.lists_cells(train)
    scores = score(fitted(model, train, chains=1, warmup=50, draws=50, thin=1), cells, values)
    assert scores["rmse"] < 0.4
    assert scores["coverage_90"] == pytest.approx(0.9, abs=0.04)
