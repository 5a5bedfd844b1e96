from dataclasses import replace

import numpy as np
import pytest
from examples import built, every_cell, planted
from hypothesis import given
from hypothesis import strategies as st

import arrayon
from arrayon.data import folds
from arrayon.data.relational import numbered
from arrayon.evaluation import scores

arrays = st.builds(
    planted,
    st.sampled_from(["binary", "categorical", "count", "real"]),
    st.sampled_from([(3, 3), (4, 4, 2), (3, 3, 2, 2)]),
    st.sampled_from(["two-mode", "directed", "undirected"]),
    st.integers(0, 100),
)


@given(arrays, st.integers(0, 100))
def test_hiding_cells_changes_just_those_and_their_mirrors(data, seed):
    hidden = every_cell(data)[np.random.default_rng(seed).random(data.volume) < 0.3]
    expected = data.to_numpy()
    expected[tuple(hidden.T)] = np.nan
    if data.undirected:
        expected[tuple(data.mirrored(hidden).T)] = np.nan
    after = data.hide(hidden)
    np.testing.assert_array_equal(after.to_numpy(), expected)
    np.testing.assert_array_equal(after.values_at(every_cell(data)), expected.ravel())
    assert after.n_observed == len(after.observed_cells())


def huge(**changes):
    labels = numbered(100_000)
    plain = {
        "cells": [[5, 7, 1]],
        "values": [1],
        "kind": "binary",
        "unlisted": "zero",
        "unobserved": [[1, 2, 3]],
    }
    return built(("a", "b", "c"), (labels,) * 3, **plain | changes)


def test_a_huge_array_is_never_made_dense():
    assert huge().n_observed == 10**15 - 1
    assert list(huge().status([[5, 7, 1], [7, 5, 1], [1, 2, 3]])) == ["observed", "absent", "unobserved"]
    with pytest.raises(arrayon.ArrayonError, match="limit"):
        huge().to_numpy()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"cells": [[5, 7, 1], [7, 5, 1]], "values": [1, 1], "shared": (0, 1), "undirected": True},
            "listed twice",
        ),
        ({"unobserved": [[5, 7, 1]]}, "both listed and unobserved"),
        ({"values": [2]}, r"\('5', '7', '1'\) holds 2"),
        ({"undirected": True}, "same entities"),
    ],
)
def test_contradictions_are_refused(changes, cause):
    with pytest.raises(arrayon.ArrayonError, match=cause):
        huge(**changes)


@given(arrays)
def test_folds_share_out_the_observed_cells(data):
    splits = list(folds.cross_validation(data, 3))
    assert sorted(map(tuple, np.concatenate([s.cells for s in splits]))) == sorted(
        map(tuple, data.observed_cells())
    )
    assert all(np.isnan(split.train.values_at(split.cells)).all() for split in splits)


def test_holding_out_a_fifth_is_the_first_of_five_folds():
    data = planted()
    assert (folds.holdout(data, 0.2, 3).cells == next(folds.cross_validation(data, 5, 3)).cells).all()
    with pytest.raises(arrayon.ArrayonError, match="too few"):
        folds.holdout(replace(data, unlisted="missing", cells=data.cells[:1], values=data.values[:1]), 0.2)


@pytest.mark.parametrize(("name", "loss"), [("kinship", 0.164), ("nations", 0.514), ("protein", 0.127)])
def test_the_base_rate_on_the_first_fold_is_the_known_one(data_folder, name, loss):
    split = next(folds.cross_validation(arrayon.datasets.load(name)))
    found = scores.score(scores.base_rate(split.train), split.cells, split.values)
    assert found["log_loss"] == pytest.approx(loss, abs=0.0005)


def test_labels_that_differ_only_in_case_stay_apart_and_are_pointed_out():
    data = arrayon.array([("Oslo", "x"), ("OSLO", "y")], layout="long", same_entities=False)
    assert data.shape == (2, 2)
    assert "'Oslo' and 'OSLO' look alike" in data.describe()
    with pytest.raises(arrayon.ArrayonError, match="Did you mean 'x'"):
        arrayon.fit(data, "irm", chains=1, warmup=0, draws=1).predict([("Oslo", "X")])
