"""What every model in the table must do. A new model is tested here without any edit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted, relabelled

import arrayon
from arrayon.data import folds
from arrayon.evaluation import scores
from arrayon.models import catalogue
from arrayon.stacking.model import NAMED

KINDS = ("binary", "categorical", "ordinal", "count", "real", "amounts", "proportions")
IN_FULL = ("cubic", "irm", "pmf", "rfm")
every_model = pytest.mark.parametrize("name", NAMED)


def takes(name, data):
    return name == "auto" or catalogue.objection(catalogue.MODELS[name], data) is None


def suited(*arrays):
    """A model of each sampler meets every array. The others share that code, and take the arrays in turn."""
    return [
        pytest.param(name, data, id=f"{name}-{data.kind}-{'x'.join(map(str, data.shape))}-{number}")
        for place, name in enumerate(NAMED)
        for turn, (number, data) in enumerate(own for own in enumerate(arrays) if takes(name, own[1]))
        if name in IN_FULL or turn == 0 or (place + turn) % 3 == 0
    ]


def graph(dense):
    return arrayon.array(dense, same_entities=(0, 1), undirected=False, kind="binary")


@pytest.mark.parametrize(
    ("name", "data"),
    suited(*(planted(kind, (22, 22) if kind == "categorical" else (16, 16)) for kind in KINDS)),
)
def test_it_beats_the_base_rate_on_planted_groups(name, data):
    split = folds.holdout(data, 0.2)
    posterior = arrayon.fit(split.train, name, chains=1, warmup=40, draws=40, seed=0)
    held_out = scores.evaluate(posterior.fit, split)
    assert held_out.scores["log_loss"] < held_out.base["log_loss"] - 0.1


@pytest.mark.parametrize(
    ("name", "data"),
    suited(
        planted("binary", (6, 6, 3)),
        planted("count", (6, 6, 2), "undirected"),
        planted("real", (7, 5), "two-mode"),
        planted("categorical", (6, 6), "undirected"),
        planted("ordinal", (7, 7)),
        planted("proportions", (6, 6, 2), "undirected"),
        planted("binary", (4, 3, 2, 2), "two-mode"),
    ),
)
def test_its_answers_are_the_same_after_saving(name, data, tmp_path):
    posterior, cells = arrayon.fit(data, name, **QUICK), every_cell(data)
    posterior.save(tmp_path / "fit.nc")
    loaded = arrayon.load(tmp_path / "fit.nc")
    table = posterior.predict_frame(cells)
    assert loaded.model == posterior.model
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    pd.testing.assert_frame_equal(loaded.predict_frame(cells), table, check_exact=True)
    pd.testing.assert_frame_equal(
        posterior.predict_frame(cells[5:6]), table[5:6].reset_index(drop=True), rtol=1e-4
    )
    assert sorted(loaded.order(0)) == sorted(data.labels[0])


@every_model
def test_a_seed_gives_one_result_for_any_jobs_and_chains_differ(name):
    data = planted()
    one, two, other = (arrayon.fit(data, name, **QUICK | change) for change in ({}, {"jobs": 2}, {"seed": 1}))
    assert (one.predict(every_cell(data)) == two.predict(every_cell(data))).all()
    assert (one.predict(every_cell(data)) != other.predict(every_cell(data))).any()
    draws = one.fit.parts[0][1].draws
    assert draws[0]["chain"] != draws[-1]["chain"]
    assert draws[2]["log_likelihood"] != draws[-1]["log_likelihood"]


def flipped(data, cells):
    dense = data.to_numpy()
    dense[tuple(cells.T)] = 1 - dense[tuple(cells.T)]
    return graph(dense)


def predictions_of_hold_out(data, name, monkeypatch):
    held_out = arrayon.hold_out(data, name, **QUICK)
    return held_out.cells, held_out.predicted


def predictions_of_compare(data, name, monkeypatch):
    """In its first fold."""
    seen = []
    with monkeypatch.context() as patch:
        patch.setattr(scores, "score", lambda fit, cells, *_: seen.append((cells, fit.mean(cells))) or {})
        arrayon.compare(data, [name], folds=2, **QUICK)
    return seen[0]


def leaks(predictions, name, monkeypatch):
    """Whether the predictions of the held-out cells change with those cells' own values."""
    data = planted()
    cells, first = predictions(data, name, monkeypatch)
    same_cells, second = predictions(flipped(data, cells), name, monkeypatch)
    assert (cells == same_cells).all()
    return (first != second).any()


both_ways = pytest.mark.parametrize("predictions", [predictions_of_hold_out, predictions_of_compare])


@every_model
@both_ways
def test_held_out_values_never_reach_the_fit(name, predictions, monkeypatch):
    assert not leaks(predictions, name, monkeypatch)


@both_ways
def test_a_leak_of_one_held_out_cell_is_noticed(predictions, monkeypatch):
    hide = arrayon.RelationalArray.hide
    monkeypatch.setattr(arrayon.RelationalArray, "hide", lambda data, cells: hide(data, cells[1:]))
    assert leaks(predictions, "irm", monkeypatch)


@every_model
def test_cells_are_named_by_label(name):
    data = planted()
    names = pd.Index([f"n{11 - place}" for place in range(12)], dtype=object)
    numbered, named = (
        arrayon.fit(each, name, **QUICK) for each in (data, relabelled(data, labels=(names, names)))
    )
    assert named.predict([("n11", "n8")]) == numbered.predict([(0, 3)])
    with pytest.raises(arrayon.ArrayonError, match="'n12'"):
        named.predict([("n12", "n8")])


@pytest.mark.parametrize(
    ("name", "data"), suited(planted(layout="undirected"), planted("count", (6, 6, 2), "undirected"))
)
def test_an_undirected_pair_has_one_prediction(name, data):
    predicted = arrayon.fit(data, name, **QUICK).predict(every_cell(data)).reshape(data.shape)
    assert (predicted == predicted.swapaxes(0, 1)).all()


@every_model
def test_an_array_of_zeros_predicts_zeros(name):
    data = graph(np.zeros((10, 10)))
    assert arrayon.fit(data, name, **QUICK | {"warmup": 30}).predict(data.observed_cells()).max() < 0.15


@every_model
def test_an_entity_without_cells_gets_a_middling_prediction(name):
    dense = planted().to_numpy()
    dense[0], dense[:, 0] = np.nan, np.nan
    posterior = arrayon.fit(graph(dense), name, chains=2, warmup=20, draws=20, seed=0)
    assert 0.2 < posterior.predict([(0, other) for other in range(1, 12)]).mean() < 0.8


@pytest.mark.parametrize(
    ("name", "data"),
    suited(
        planted(shape=(1, 9), layout="two-mode"),
        planted(shape=(5, 5, 1)),
        planted("real", (1, 1), "two-mode"),
    ),
)
def test_an_axis_of_length_one_is_ordinary(name, data):
    predicted = arrayon.fit(data, name, **QUICK | {"warmup": 20, "draws": 30}).predict(every_cell(data))
    assert abs(predicted.mean() - data.to_numpy().mean()) < 0.3 * max(1, data.to_numpy().mean())


@pytest.mark.parametrize(("name", "data"), suited(planted("real"), planted("amounts")))
def test_real_values_fit_alike_in_any_unit(name, data):
    # A power of two changes no rounding, so the two chains take the very same path.
    metres, other = (
        arrayon.fit(replace(data, values=data.values * unit), name, **QUICK) for unit in (1, 2**-20)
    )
    np.testing.assert_allclose(
        other.predict(every_cell(data)) * 2**20, metres.predict(every_cell(data)), rtol=1e-3
    )


@pytest.mark.parametrize("name", catalogue.MODELS)
def test_it_simulates_a_graph(name):
    first, second = (arrayon.simulate(name, (9, 9), undirected=True, seed=3) for _ in range(2))
    assert first.data.n_observed == 36
    assert (first.data.values == second.data.values).all()
    np.testing.assert_allclose(first.mean, first.mean.T, rtol=1e-5)
