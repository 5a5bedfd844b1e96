"""Predictions on ratings, amounts and wild values, and for every way of storing the same cells."""

import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted, values
from hypothesis import given, settings
from hypothesis import strategies as st

import arrayon
from arrayon.data import folds
from arrayon.evaluation import scores
from arrayon.stacking.shares import shares_by_crps, shares_by_density

SHORT = {"chains": 2, "warmup": 30, "draws": 30, "seed": 0}
SIGNAL = np.outer(np.linspace(-1, 1, 40), np.tile([-1, 1], 15))


@pytest.mark.parametrize("model", ["auto", "cubic", "irm", "pmf"])
@pytest.mark.parametrize("kind", ["real", "count"])
def test_one_wild_cell_does_not_bend_the_rest(model, kind):
    rng = np.random.default_rng(0)
    truth = np.sign(SIGNAL) if kind == "real" else 10 + 5 * np.sign(SIGNAL)
    grid, errors = (rng.normal(truth, 0.3) if kind == "real" else rng.poisson(truth) * 1.0), []
    hidden = rng.random(grid.shape) < 0.2
    hidden[5, 5] = False
    for value in (grid[5, 5], 99_999):
        grid[5, 5] = value
        posterior = arrayon.fit(np.where(hidden, np.nan, grid), model, **SHORT)
        errors.append(np.std(posterior.predict(np.argwhere(hidden)) - grid[hidden]))
    assert errors[1] < 1.15 * errors[0]


@pytest.mark.parametrize("model", ["auto", "cubic", "pmf"])
@pytest.mark.parametrize(
    ("kind", "least", "most"), [("ordinal", -1, 4), ("amounts", 0, np.inf), ("proportions", 0, 1)]
)
def test_means_and_intervals_are_possible_values(model, kind, least, most):
    data = planted(kind)
    table = (
        arrayon.fit(data, model, **QUICK).predict_frame(every_cell(data), 0.999).filter(regex="^(mean|value)")
    )
    assert table.shape[1] == 5
    assert least <= table.min(axis=None) < table.max(axis=None) <= most


def test_the_normal_family_is_the_plain_one():
    data = planted("proportions")
    posterior = arrayon.fit(data, "pmf", family="normal", **QUICK)
    assert posterior.model == arrayon.Factorization(family="normal")
    assert posterior.predict_frame(every_cell(data))["value_low"].min() < 0


@pytest.mark.parametrize(
    ("kind", "family", "cause"),
    [
        ("real", "amount", "from 0 to inf"),
        ("real", "count", "whole number"),
        ("real", "gauss", "Unknown family"),
    ],
)
def test_a_family_that_does_not_suit_is_refused(kind, family, cause):
    with pytest.raises(arrayon.ArrayonError, match=cause):
        arrayon.fit(planted(kind), family=family)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: np.rint(rng.normal(3 + SIGNAL, 0.8)).clip(1, 5),
        lambda rng: rng.lognormal(2 * SIGNAL, 0.7),
        lambda rng: SIGNAL + 0.2 * rng.standard_t(2, SIGNAL.shape),
    ],
    ids=["ratings", "amounts", "heavy tails"],
)
@pytest.mark.parametrize("model", ["auto", "irm"])
def test_intervals_cover_as_they_say(draw, model):
    found = arrayon.hold_out(draw(np.random.default_rng(0)), model, 0.4, **SHORT).scores
    assert 0.4 < found["coverage_50"] < 0.6
    assert 0.85 < found["coverage_90"] < 0.95


@settings(max_examples=10)
@given(
    st.sampled_from(["binary", "categorical", "ordinal", "count", "amounts"]),
    st.sampled_from([(9, 7), (6, 5, 3)]),
    st.sampled_from([0, 0.1, 0.6]),
    st.integers(100, 200),
)
def test_how_cells_are_stored_changes_nothing(kind, shape, missing, seed):
    grid = np.where(
        np.random.default_rng(seed).random(shape) < missing, np.nan, values(kind, shape, seed + 1)
    )
    grid[np.indices(shape).astype(bool).sum(axis=0) <= 1] = 1  # so that every table has every label, in order
    rows = pd.Series(
        grid.ravel(), pd.MultiIndex.from_product(map(range, shape), names=list("abc")[: len(shape)])
    )
    options = {"kind": "real" if kind == "amounts" else kind, "same_entities": False}
    stored = [
        arrayon.array(grid, **options),
        arrayon.array(rows.dropna(), unlisted="missing", **options),
        arrayon.array(rows[rows != 0], unlisted="zero", **options),
    ]
    first, *others = (
        arrayon.fit(data, **QUICK).predict_frame(every_cell(data)).iloc[:, len(shape) + 1 :]
        for data in stored
    )
    for other in others:
        pd.testing.assert_frame_equal(other, first, check_like=True, rtol=1e-6)


def test_a_fits_own_data_brings_no_constants_to_the_next_fit():
    data = planted("real")
    again = arrayon.fit(data, "irm", **QUICK).data
    first, second = (arrayon.hold_out(own, "irm", **QUICK).predicted for own in (data, again))
    assert (first == second).all()


@pytest.mark.parametrize("seed", range(3))
def test_skewed_counts_add_up_to_about_their_total(seed):
    grid = np.zeros((7, 6))
    grid[[0, 0, 0, 1, 1, 1, 2, 3, 3, 4, 5, 5, 6], [0, 1, 3, 0, 1, 4, 1, 0, 3, 2, 0, 5, 4]] = (
        900,
        40,
        1,
        170,
        3,
        2,
        1,
        12,
        1,
        1,
        2,
        1,
        1,
    )
    data = arrayon.array(grid)
    assert arrayon.fit(data, "irm", chains=4, seed=seed).predict(every_cell(data)).sum() == pytest.approx(
        1135, rel=0.15
    )


@pytest.mark.parametrize("model", ["auto", "irm", "pmf"])
@pytest.mark.parametrize("kind", ["binary", "count", "amounts", "ordinal"])
def test_a_self_pair_has_no_chance_without_self_loops(model, kind):
    posterior = arrayon.fit(planted(kind, layout="undirected"), model, **QUICK)
    table = posterior.predict_frame([(3, 3), (3, 5)]).filter(regex="^(mean|value)")
    assert not table.iloc[0].any()
    assert table["mean"][1] > 0
    assert posterior.log_predictive([(3, 3)], [0]) == pytest.approx(0)


@pytest.mark.parametrize("kind", ["binary", "ordinal", "count", "amounts"])
def test_a_stack_has_one_distribution_behind_every_answer(kind):
    if kind == "binary":  # whose mirror is evidence that no member has
        grid = np.random.default_rng(0).random((30, 30)) < 0.3
        data = arrayon.array(
            np.triu(grid) | np.triu(grid).T & (grid | grid[::-1]), same_entities=True, undirected=False
        )
    else:
        data = planted(kind, (20, 20))
    split = folds.holdout(data, 0.2)
    fit, rng = arrayon.fit(split.train, arrayon.Stack(["irm", "pmf"]), **SHORT).fit, np.random.default_rng(0)
    mean, law = fit.family.predicted(fit.mean(split.cells)), fit.law(split.cells)
    samples = np.concatenate([law.sample(rng) for _ in range(10)])
    assert (np.abs(samples.mean(axis=0) - mean) <= 0.2 * samples.std(axis=0) + 0.01).all()
    mixed = np.log(np.exp(law.log_density(split.values)).mean(axis=0))
    assert -mixed.mean() == pytest.approx(scores.score(fit, split.cells, split.values)["log_loss"])
    if kind == "binary":
        assert np.abs(mean - sum(share * part.mean(split.cells) for share, part in fit.parts)).max() > 0.2


def test_a_spike_of_density_wins_the_log_score_but_not_the_share():
    rng = np.random.default_rng(0)
    truth = np.where(np.arange(2000) % 2, 0, rng.normal(0, 5, 2000))
    seen = np.where(truth == 0, 0, rng.normal(truth, 0.5))
    centres, widths = (
        np.array([truth, truth / 2]),
        np.array([np.full(2000, 0.4), np.where(truth == 0, 1e-6, 2.5)]),
    )
    log_densities = -0.5 * ((seen - centres) / widths) ** 2 - np.log(widths)
    assert shares_by_density(log_densities.T, np.ones(2000))[1] > 0.5
    samples = rng.normal(centres[:, None], widths[:, None], (2, 128, 2000))
    assert shares_by_crps(list(samples), seen, np.ones(2000))[1] < 0.15
