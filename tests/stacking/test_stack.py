from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted

import arrayon
from arrayon.data import folds
from arrayon.evaluation import scores
from arrayon.stacking.corrector import Corrector
from arrayon.stacking.members import default_work, entrants
from arrayon.stacking.shares import shares_by_density


def test_a_large_knowledge_graph_learns_associations_and_keeps_them_in_its_file(tmp_path):
    people = np.arange(2500)
    facts = [(f"p{n}", fact, f"{fact} {n % 250}") for n in people for fact in ("city", "language")]
    data = arrayon.array(pd.DataFrame(facts[:-1], columns=["head", "relation", "tail"]), same_entities=True)
    arrayon.fit(data, arrayon.Stack(["irm-degrees"]), **QUICK).save(tmp_path / "fit.nc")
    right, wrong = arrayon.load(tmp_path / "fit.nc").predict([facts[-1], ("p2499", "language", "language 0")])
    assert right > 0.5 > 20 * wrong


def test_local_evidence_finds_what_no_member_can():
    one_term_a_pair = np.random.default_rng(0).integers(4, size=(25, 25, 1)) == np.arange(4)
    split = folds.holdout(arrayon.array(one_term_a_pair), 0.2)
    fit = arrayon.fit(split.train, arrayon.Stack(["cubic", "irm"]), **QUICK).fit
    stacked, *members = (
        scores.score(each, split.cells, split.values)["log_loss"] for each in (fit, *fit.members)
    )
    assert stacked < 0.5 * min(members)
    gains = fit.contributions().set_index("part")["gain"]
    assert gains["counts along the axes"] > 10 * gains["the mirrored cell" if fit.data.shared else "irm"]


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
def test_a_useless_member_does_little_harm(kind):
    split = folds.holdout(planted(kind, (30, 30)), 0.2)
    stack = arrayon.Stack([arrayon.LatentClass(classes=1), "cubic"])
    fit = arrayon.fit(split.train, stack, **QUICK | {"warmup": 20, "draws": 20}).fit
    stacked, best = (
        scores.score(each, split.cells, split.values)["log_loss"] for each in (fit, fit.members[0])
    )
    assert fit.members[0].model == arrayon.CubicPartition()
    assert stacked < best + 0.02


def test_intervals_move_with_the_evidence():
    data = planted(shape=(20, 20, 2))
    table = arrayon.fit(data, **QUICK | {"draws": 30}).predict_frame(every_cell(data), 0.99)
    assert table["mean"].between(table["mean_low"], table["mean_high"]).all()


@pytest.mark.parametrize(
    ("models", "cause"), [([], "at least one"), (["auto"], "another stack"), (["x"], "Unknown model")]
)
def test_bad_members_are_refused(models, cause):
    with pytest.raises(arrayon.ArrayonError, match=cause):
        arrayon.fit(planted(), arrayon.Stack(models))


def test_shares_are_learned_from_a_few_ones_among_billions_of_zeros():
    chances = np.array([[1e-4, 1e-6], [1 - 1e-7, 1 - 1e-7]])
    assert shares_by_density(np.log(chances), np.array([500, 1e9]), True)[0] > 0.98


def test_evidence_is_not_followed_past_what_it_was_in_training():
    fit = arrayon.fit(planted(shape=(16, 16)), arrayon.Stack(["irm"]), **QUICK).fit
    corrector = Corrector(np.array(["degree sum"]), np.array([50.0, 0.0]), np.zeros((1, 2)))
    steep, cells = replace(fit, learned=fit.learned._replace(correctors=(corrector,))), fit.data.cells
    np.testing.assert_allclose(steep.mean(cells), fit.members[0].mean(cells))


def test_a_lack_of_observed_links_is_not_taken_for_a_lack_of_links():
    ring = nx.to_numpy_array(nx.connected_watts_strogatz_graph(40, 8, 0.15, seed=0))
    density = ring.mean()
    ring[0], ring[:, 0], ring[1, ::2], ring[::2, 1] = (np.nan,) * 4
    posterior = arrayon.fit(ring, arrayon.Stack(["irm"]), **QUICK | {"warmup": 20})
    assert posterior.fit.learned.shifters
    extended = posterior.extend([("new", 5, 0)])
    for node in (0, 1, "new"):
        assert abs(extended.predict([(node, other) for other in range(2, 40, 2)]).mean() - density) < 0.12


def test_one_unobserved_cell_does_not_change_the_evidence_elsewhere():
    one_hot = np.eye(4)[np.random.default_rng(1).integers(4, size=(16, 16))]
    one_hot[0, 1] = 0
    fit, cells = arrayon.fit(one_hot, arrayon.Stack(["irm"]), **QUICK).fit, np.array([[0, 1, 0], [0, 1, 3]])
    assert "none along 2" in fit.learned.correctors[1].features
    holed = replace(fit, data=fit.data.hide(np.array([[9, 9, 0]])))
    np.testing.assert_allclose(holed.mean(cells), fit.mean(cells), atol=0.01)


def test_the_mirror_corrects_numbers_however_their_zeros_are_stored():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(40, 40))
    amounts = np.exp(noise + noise.T + 0.2 * rng.normal(size=noise.shape)) * (noise + noise.T > 0.3)
    split = folds.holdout(arrayon.array(amounts, same_entities=True, undirected=False, self_loops=False), 0.2)
    fit = arrayon.fit(split.train, arrayon.Stack(["irm"]), **QUICK).fit
    stacked, alone = (scores.score(own, split.cells, split.values)["log_loss"] for own in (fit, *fit.members))
    assert stacked < alone - 0.3


@pytest.mark.parametrize("shape", [(30, 30), (2000, 2000), (2001, 2000), (30_000, 3000), (40, 30, 20, 10)])
def test_a_factorisation_enters_the_race_on_ratings_of_any_shape(shape):
    rng = np.random.default_rng(0)
    cells = np.unique(rng.integers(shape, size=(20 * sum(shape), len(shape))), axis=0)
    table = pd.DataFrame(cells).add_prefix("axis").assign(stars=rng.integers(1, 6, len(cells)))
    data = arrayon.array(table, axes=list(table.columns[:-1]), same_entities=False, unlisted="missing")
    assert arrayon.Factorization() in entrants(data, default_work(data))


def test_random_links_cannot_be_predicted():
    ends = np.random.default_rng(0).integers(20_000, size=(2000, 2))
    data = arrayon.array(
        pd.DataFrame(ends, columns=["source", "target"]), same_entities=True, undirected=True
    )
    held_out = arrayon.hold_out(data, fraction=0.5, **QUICK)
    assert abs(held_out.scores["auc"] - 0.5) < 0.2
    dense = arrayon.array(nx.gnm_random_graph(300, 3000, seed=0))
    table = arrayon.compare(dense, ["auto"], folds=2, **QUICK)
    assert abs(table.loc["auto", "auc"] - 0.5) < 0.03
    assert table.loc["auto", "log_loss"] == pytest.approx(table.loc["base rate", "log_loss"], rel=0.02)
