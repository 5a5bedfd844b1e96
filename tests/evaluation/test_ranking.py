import networkx as nx
import numpy as np
import pandas as pd
import pytest
from examples import QUICK, planted

import arrayon
from arrayon.stacking import screen
from arrayon.stacking.corrector import SCREEN


def knowledge_graph(people):
    rng, rows = np.random.default_rng(0), set()
    for person, town in enumerate(rng.integers(people // 10, size=people)):
        rows |= {(f"p{person}", "lives in", f"town{town}"), (f"p{person}", "speaks", f"tongue{town % 7}")}
        rows |= {(f"p{person}", "knows", f"p{(person + 1 + rng.integers(3)) % people}")}
    table = pd.DataFrame(sorted(rows), columns=["head", "relation", "tail"]).sample(frac=1, random_state=0)
    return table[20:], table[10:20], table[:10]


def ranks_by_predict(posterior, test, others):
    true, found = set(pd.concat([test, *others]).itertuples(False, None)), []
    for fact in test.itertuples(False, None):
        for end in (0, -1):
            rivals = [
                (own, *fact[1:]) if end == 0 else (*fact[:-1], own) for own in posterior.data.labels[end]
            ]
            target, *rest = posterior.predict([fact, *(own for own in rivals if own not in true)])
            found.append(1 + np.sum(rest > target) + np.sum(rest == target) / 2)
    return np.array(found)


@pytest.mark.parametrize("screened", [False, True])
def test_ranks_are_those_of_a_loop_over_predict(screened, monkeypatch, tmp_path):
    if screened:
        monkeypatch.setattr(screen, "_LEAST_VOLUME", 0)
        monkeypatch.setattr(screen, "_LEAST_LOGIT", -6.0)
    train, valid, test = knowledge_graph(300)
    arrayon.fit(arrayon.array(train, same_entities=True), arrayon.Stack(["irm-degrees"]), **QUICK).save(
        tmp_path / "a.nc"
    )
    posterior = arrayon.load(tmp_path / "a.nc")
    assert (posterior.fit.learned.in_role(SCREEN) is not None) == screened
    ranks, found = ranks_by_predict(posterior, test, [train, valid]), posterior.score(test, known=valid)
    assert found["mrr"] == pytest.approx(np.mean(1 / ranks), rel=1e-3)
    assert found["hits_at_10"] == np.mean(ranks <= 10) > 0.3


def test_a_link_with_an_unknown_label_is_counted_as_a_guess():
    train, _, test = knowledge_graph(60)
    posterior = arrayon.fit(arrayon.array(train, same_entities=True), "irm", **QUICK)
    test = test[test["head"].isin(posterior.data.labels[0])]
    stranger = pd.DataFrame([("nobody", "knows", "p1")], columns=test.columns)
    plain, found = posterior.score(test), posterior.score(pd.concat([test, stranger]))
    assert (found["cells"], found["unknown"]) == (len(test) + 1, plain["unknown"] + 1)
    guess = 2 / (posterior.data.shape[0] + 1)
    assert found["mrr"] == pytest.approx((plain["mrr"] * len(test) + guess) / (len(test) + 1))


def test_precision_is_that_of_each_rows_suggestions():
    rng = np.random.default_rng(0)
    links = rng.random((30, 40)) < 0.5 * np.outer(rng.random(30), rng.random(40)) + 0.1
    held = links & (rng.random(links.shape) < 0.3)
    posterior = arrayon.fit(arrayon.array(links & ~held), "pmf", **QUICK)
    listed = posterior.suggest(10, per=0).iloc[:, :2].astype(int).to_numpy()
    assert np.bincount(listed[:, 0]).tolist() == [10] * 30
    assert not (links & ~held)[tuple(listed.T)].any()
    expected = held[tuple(listed.T)].sum() / 10 / held.any(axis=1).sum()
    assert posterior.score(np.argwhere(held))["precision_at_10"] == pytest.approx(expected)


@pytest.mark.parametrize("layout", ["directed", "undirected"])
def test_suggestions_for_each_entity_are_those_for_it_alone(layout):
    posterior = arrayon.fit(planted(shape=(12, 12, 2), layout=layout), "pmf", **QUICK)
    axis = posterior.data.axes[0]
    for label, own in posterior.suggest(3, per=axis).groupby(axis):
        np.testing.assert_allclose(own["mean"], posterior.suggest(3, {axis: label})["mean"], rtol=1e-5)


def test_values_are_scored_as_hold_out_scores_them(tmp_path):
    data = planted("ordinal", (20, 20), "two-mode")
    held_out = arrayon.hold_out(data, "irm", **QUICK)
    posterior = arrayon.fit(data.hide(held_out.cells), "irm", **QUICK)
    pd.DataFrame(held_out.cells, columns=data.axes).assign(stars=held_out.values).to_csv(
        tmp_path / "test.csv", index=False
    )
    assert posterior.score(tmp_path / "test.csv")[list(held_out.scores)].to_dict() == pytest.approx(
        held_out.scores
    )


def test_the_chance_of_a_suggestion_is_how_often_it_is_right():
    whole = nx.powerlaw_cluster_graph(400, 6, 0.7, seed=0)
    graph, edges = whole.copy(), np.array(whole.edges)
    graph.remove_edges_from(edges[np.random.default_rng(0).random(len(edges)) < 0.2].tolist())
    table = arrayon.fit(graph, arrayon.Stack(["irm-degrees"]), **QUICK).suggest(1000, missing=0.2)
    right = [whole.has_edge(*pair) for pair in table.iloc[:, :2].astype(int).to_numpy().tolist()]
    assert table["chance"].mean() == pytest.approx(np.mean(right), rel=0.25)
