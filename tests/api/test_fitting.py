"""What `fit`, `simulate` and `compare` refuse, and what they do with their options."""

import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted

import arrayon
from arrayon import ArrayonError
from arrayon.api import comparison


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.empty((0, 3)), {}, "empty"),
        (np.full((2, 3), np.nan), {}, "observed"),
        (np.arange(4), {}, "2 to 16 axes"),
        (np.eye(4).reshape(2, 2, 2, 2), {"model": "cubic"}, "2 or 3 axes.*irm"),
        (np.eye(3), {"model": "cubix"}, "Unknown model 'cubix'.*cubic"),
        (np.eye(3), {"chains": 0}, "chains"),
        (np.eye(3), {"draws": 2.5}, "draws"),
        (np.eye(3), {"seconds": float("nan")}, "seconds"),
        (np.eye(3), {"seed": -1}, "seed"),
        (np.eye(3), {"executor": "threads"}, "executor"),
    ],
)
def test_bad_input_is_refused_by_its_cause(data, options, cause):
    with pytest.raises(ArrayonError, match=cause):
        arrayon.fit(data, **options)


@pytest.mark.parametrize(
    "settings",
    [{"budget": 0}, {"budget": 1e9}, {"coupling": 1.5}, {"sampler": "gibbs"}, {"concentration": -1}],
)
def test_bad_model_settings_are_refused(settings):
    with pytest.raises(ArrayonError, match=next(iter(settings))):
        arrayon.CubicPartition(**settings)


def test_fixed_settings_stay_fixed_and_others_are_learned():
    fixed = arrayon.fit(
        planted(), arrayon.CubicPartition(budget=2, coupling=0.25, concentration=0.5), **QUICK
    )
    learned = arrayon.fit(planted(), "cubic", **QUICK)
    assert {(draw["budget"], draw["coupling"], *np.exp(draw["hyper"])) for draw in fixed.draws} == {
        (2, 0.25, 0.5, 0.5)
    }
    assert learned.traces[["budget", "coupling"]].nunique().tolist() == [6, 6]


def test_a_fit_without_a_seed_records_the_one_it_drew():
    first = arrayon.fit(planted(), "cubic", **QUICK | {"seed": None})
    again = arrayon.fit(planted(), "cubic", **QUICK | {"seed": first.settings["seed"]})
    assert first.predict([(0, 1)]) == again.predict([(0, 1)])


def test_draws_are_thinned_to_their_budget_before_sampling(monkeypatch):
    data, model = planted(), arrayon.CubicPartition()
    monkeypatch.setattr("arrayon.models.sampled.MAX_DRAW_BYTES", 10 * model.draw_bytes(data))
    traces = arrayon.fit(data, model, chains=2, warmup=0, draws=20).traces
    assert (len(traces), traces["iteration"].max()) == (10, 40)


def test_the_chances_of_all_values_add_up_to_one():
    posterior = arrayon.fit(planted("count"), **QUICK)
    counts = np.arange(3000)
    assert np.exp(posterior.log_predictive([(0, 0)] * len(counts), counts)).sum() == pytest.approx(
        1, abs=1e-3
    )


@pytest.mark.parametrize("kind", ["count", "real"])
def test_intervals_for_new_values_cover_as_they_say(kind):
    data, fresh = planted(kind, (30, 30)), planted(kind, (30, 30), seed=1).to_numpy().ravel()
    table = arrayon.fit(data, "cubic", **QUICK | {"warmup": 30, "draws": 20}).predict_frame(
        every_cell(data), 0.8
    )
    assert table["mean"].between(table["value_low"], table["value_high"]).all()
    assert (
        0.76
        < np.mean((table["value_low"] <= fresh) & (fresh <= table["value_high"]))
        < (0.84 if kind == "real" else 0.95)
    )


@pytest.mark.parametrize(("value", "kind"), [(-1, "count"), (0.5, "count"), (np.inf, "real")])
def test_a_value_that_the_likelihood_cannot_take_is_refused_with_its_cell(value, kind):
    with pytest.raises(ArrayonError, match=r"'2', '3'"):
        arrayon.fit(planted(kind), "cubic", **QUICK).log_predictive([(2, 3)], [value])


@pytest.mark.parametrize(
    ("model", "shape", "cause"),
    [
        ("auto", (3, 3), "no prior"),
        ("cubic", (10**6, 10**6), "limit"),
        ("cubic", (3, 0), "size"),
        (arrayon.Mondrian(budget=1000), (3, 3, 3), "smaller budget"),
    ],
)
def test_simulate_refuses(model, shape, cause):
    with pytest.raises(ArrayonError, match=cause):
        arrayon.simulate(model, shape)


def test_simulated_cells_follow_their_blocks():
    data, structure, mean = arrayon.simulate(arrayon.CubicPartition(budget=1.5), (30, 20, 10), seed=1)
    sorted_mean = mean[np.ix_(*structure.orders)]
    assert len(structure.boxes) > 3
    assert all(np.ptp(sorted_mean[tuple(map(slice, *box, strict=True))]) == 0 for box in structure.boxes)
    assert np.corrcoef(mean.ravel(), data.to_numpy().ravel())[0, 1] > 0.3


def test_compare_scores_each_model_beside_the_base_rate():
    options = {"folds": 3, "chains": 1, "warmup": 20, "draws": 5}
    table = arrayon.compare(planted(shape=(16, 16)), ["cubic", "irm"], **options)
    assert list(table.index) == ["cubic", "irm", "base rate"]
    assert {"log_loss", "log_loss_se", "perplexity", "auc", "average_precision", "seconds"} <= set(table)
    assert (table["log_loss"].iloc[:2] < 0.6).all()
    assert table.loc["base rate", "log_loss"] == pytest.approx(np.log(2), abs=0.03)
    side_by_side = arrayon.compare(planted(shape=(16, 16)), ["irm"], jobs=12, **options)
    assert side_by_side.loc["irm", "log_loss"] == table.loc["irm", "log_loss"]


def test_links_that_were_made_zeros_are_scored_by_precision():
    edges = pd.DataFrame(np.argwhere(planted(shape=(20, 20)).to_numpy()), columns=["from", "to"])
    held_out = comparison.hold_out(arrayon.array(edges), "cubic", 0.2, **QUICK | {"warmup": 20})
    (name,) = [name for name in held_out.scores if name.startswith("precision_at_")]
    assert held_out.scores[name] > 2 * held_out.base[name]


def test_holding_out_links_goes_on_from_its_checkpoint(tmp_path):
    links = arrayon.array(planted().cells, layout="long", undirected=False)
    options = QUICK | {"seed": None, "checkpoint": tmp_path}
    first, again = (arrayon.hold_out(links, "irm", **options).scores for _ in range(2))
    assert first == again


@pytest.mark.parametrize(
    "call",
    [
        lambda post: post.suggest(None),
        lambda post: post.predict_frame([(0, 1)], None),
        lambda post: post.report("page.html", 0.2),
        lambda post: arrayon.compare(post.data, None),
        lambda post: arrayon.hold_out(post.data, "irm", None),
    ],
)
def test_an_argument_of_the_wrong_type_gets_a_message(call):
    with pytest.raises(arrayon.ArrayonError):
        call(arrayon.fit(planted(), "irm", **QUICK))
