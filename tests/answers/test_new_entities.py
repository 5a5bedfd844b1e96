import numpy as np
import pandas as pd
import pytest
from examples import QUICK, every_cell, planted, relabelled, values

import arrayon
from arrayon.stacking.model import NAMED

SHORT = QUICK | {"chains": 1, "warmup": 40, "draws": 12}


def shrunk(kind, shape, kept, layout):
    """The planted array, and a copy without its last entities."""
    whole = planted(kind, shape, layout)
    inside = (whole.cells < kept).all(axis=1)
    labels = tuple(own[:size] for own, size in zip(whole.labels, kept, strict=True))
    return whole, relabelled(whole, labels=labels, cells=whole.cells[inside], values=whole.values[inside])


# A sum of terms cannot tell groups apart. `ame` is the same class, with dimensions that can.
CASES = [(name, "binary", (22, 22), (20, 20), "directed") for name in NAMED if name != "additive"] + [
    ("cubic", "real", (22, 22), (20, 20), "undirected"),
    ("irm", "count", (12, 14, 3), (10, 14, 2), "two-mode"),
    ("pmf", "real", (10, 12, 11), (10, 10, 9), "two-mode"),
    ("gplvm", "count", (22, 22), (20, 20), "two-mode"),
    ("eigenmodel", "categorical", (22, 22, 3), (20, 20, 2), "undirected"),
]


@pytest.mark.parametrize(("name", "kind", "shape", "kept", "layout"), CASES)
def test_new_entities_are_learned_and_old_answers_stay(name, kind, shape, kept, layout, tmp_path):
    whole, known = shrunk(kind, shape, kept, layout)
    posterior, cells = arrayon.fit(known, name, **SHORT), whole.observed_cells()
    given, scored = np.array_split(
        np.random.default_rng(0).permutation(cells[(cells >= kept).any(axis=1)]), 2
    )

    def truth(some):
        found = whole.values_at(some)
        return np.array(whole.categories)[found.astype(int)] if whole.categories else found

    given = given[np.lexsort(given.T)]
    posterior.extend(given, truth(given)).save(tmp_path / "fit.nc")
    extended = arrayon.load(tmp_path / "fit.nc")
    base = arrayon.fit(whole, arrayon.LatentClass(1), **SHORT).log_predictive(scored, truth(scored)).mean()
    assert extended.log_predictive(scored, truth(scored)).mean() > base + 0.05
    assert sorted(extended.order(0)) == sorted(whole.labels[0])
    if name != "auto":  # whose local evidence sees the new cells
        old = every_cell(known)
        np.testing.assert_allclose(extended.predict(old), posterior.predict(old), rtol=1e-3, atol=1e-6)


@pytest.fixture(scope="module")
def cliques():
    team = np.arange(300) % 10
    edges = np.argwhere((team == team[:, None]) & ~np.eye(300, dtype=bool))
    return arrayon.fit(pd.DataFrame(edges, columns=["from", "to"]), "irm", **SHORT)


def test_a_list_of_links_means_that_there_are_no_others(cliques):
    extended = cliques.extend([("new", friend) for friend in range(3, 290, 10)])
    table = extended.predict_frame([("new", 293), ("new", 294)])
    assert table["status"].tolist() == ["absent", "absent"]
    assert table["mean"][0] > 0.9 > 0.1 > table["mean"][1]
    assert extended.suggest(1, where={"from": "new"}).iloc[0, 1] == "293"


def test_with_a_zero_given_the_other_cells_are_unobserved(cliques):
    extended = cliques.extend(pd.DataFrame({"to": [3, 4], "from": "new", "linked": [1, 0]}))
    table = extended.predict_frame([("new", 13), ("new", 4)])
    assert table["status"].tolist() == ["unobserved", "observed"]
    assert table["mean"][0] > 0.8


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([(1, 2)], "no new entity"),
        ([], "No cell"),
        ([(None, 1)], "empty label"),
        ([("new", 1, 1), ("new", 1, 0)], "twice"),
        ([("new", 1, 7)], "needs 0 or 1"),
        ([("new",)], "2 labels"),
    ],
)
def test_bad_cells_get_a_message(cliques, cells, message):
    with pytest.raises(arrayon.ArrayonError, match=message):
        cliques.extend(cells)


def test_an_unknown_label_is_an_error_that_names_near_matches():
    frame = pd.DataFrame(values("count", (3, 2)), ["annabel", "bob", "cy"], ["x", "y"])
    with pytest.raises(arrayon.ArrayonError, match="annabel"):
        arrayon.fit(frame, "irm", **QUICK).predict([("anabel", "x")])


def test_the_population_answers_for_unknown_labels(cliques):
    cells = [("new", 1), (1, 11), ("new", "other"), (1, "new")]
    table = cliques.predict_frame(cells, unknown="prior")
    assert table["from"].tolist() == ["new", "1", "new", "1"]
    assert table["status"].tolist() == ["unobserved", "observed", "unobserved", "unobserved"]
    np.testing.assert_allclose(table["mean"], [0.1, 1, 0.1, 0.1], atol=0.05)
    assert (table["mean"] == cliques.predict(cells, unknown="prior")).all()
    assert table["mean_low"][0] < 0.01 < 0.9 < table["mean_high"][0]


def test_the_population_of_a_stack_gives_intervals_for_counts():
    posterior = arrayon.fit(planted("count", layout="two-mode"), **SHORT)
    row = posterior.predict_frame([("new", 0)], unknown="prior").iloc[0]
    assert row["value_low"] <= 1 < 4 < row["mean"] < 9 < 12 <= row["value_high"]
