import pickle
from dataclasses import replace

import numpy as np
import pytest
from examples import built
from sklearn.metrics import adjusted_rand_score

from arrayon.data.folds import holdout
from arrayon.data.relational import numbered
from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.evaluation.scores import base_rate, score
from arrayon.models.blocks.clusters.model import MAX_STATISTICS, InfiniteRelational, LatentClass
from arrayon.models.budget import Schedule
from arrayon.models.contract import best_draw
from arrayon.models.fit import SampledFit
from arrayon.models.spectral import spectral_embedding, spectral_groups
from arrayon.sampling.runner import run_chains

IRM, DEGREES = InfiniteRelational(), InfiniteRelational(degrees=True)
GRAPH = {"shared": (0, 1), "undirected": True, "self_loops": False}


def listing(shape, cells, values, kind="binary", unlisted="zero", **rules):
    axes = tuple(f"axis{axis}" for axis in range(len(shape)))
    return built(axes, tuple(map(numbered, shape)), cells, values, kind, unlisted, **rules)


def from_dense(dense, kind="binary", **rules):
    cells = np.argwhere(np.triu(dense, 1) if rules.get("undirected") else dense)
    return listing(dense.shape, cells, dense[tuple(cells.T)], kind, **rules)


def fitted(model, data, warmup=30):
    return SampledFit(model, data, run_chains(model, data, Schedule(1, warmup, 20), seed=0, jobs=1))


def found_groups(fit, axis=0):
    return fit.model.groups(fit.data, best_draw(fit.draws), axis)


def communities(size, count, inside, outside, activities=1.0):
    rng = np.random.default_rng(0)
    groups = rng.integers(count, size=size)
    rates = np.where(groups == groups[:, None], inside, outside) * np.outer(activities, activities)
    return from_dense(rng.poisson(rates) > 0, **GRAPH), groups


@pytest.mark.parametrize("model", [IRM, InfiniteRelational(start="prior"), LatentClass(6)], ids=repr)
@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
def test_planted_groups_are_found_on_three_axes(model, kind):
    rng = np.random.default_rng(1)
    planted = [np.arange(size) % count for size, count in [(30, 3), (24, 4), (8, 2)]]
    level = (
        planted[0][:, None, None] + planted[1][:, None] ** 2 // 2 + planted[2] * (planted[1] == 0)[:, None]
    ) % 3
    noisy = np.where(rng.random(level.shape) < 0.1, rng.integers(3, size=level.shape), level)
    values = {
        "binary": noisy == 1,
        "categorical": noisy,
        "count": rng.poisson(4.0**level),
        "real": rng.normal(level, 0.5),
    }
    categories = ("a", "b", "c") if kind == "categorical" else ()
    fit = fitted(model, from_dense(values[kind], kind, categories=categories), warmup=60)
    assert [adjusted_rand_score(groups, found_groups(fit, axis)) for axis, groups in enumerate(planted)] == [
        1
    ] * 3


@pytest.mark.parametrize("model", [IRM, DEGREES], ids=repr)
def test_the_groups_of_a_sparse_graph_are_found_and_counted(model):
    graph, planted = communities(2000, 8, 0.06, 0.002)
    fit = fitted(model, graph, warmup=10)
    assert adjusted_rand_score(planted, found_groups(fit)) > 0.99
    assert np.median([draw["groups_0"] for draw in fit.draws]) == 8
    assert np.array_equal(found_groups(fit, 0), found_groups(fit, 1))


def test_degree_correction_spends_no_groups_on_hubs():
    graph, planted = communities(600, 3, 0.12, 0.004, np.random.default_rng(1).gamma(2, 0.5, 600) + 0.2)
    plain, corrected = (adjusted_rand_score(planted, found_groups(fitted(m, graph))) for m in (IRM, DEGREES))
    assert plain < 0.7 < 0.95 < corrected


def test_degree_corrected_intervals_cover_overdispersed_counts():
    rng = np.random.default_rng(0)
    groups, activities = np.arange(70) % 2, rng.gamma(3, 1 / 3, 70)
    means = np.where(groups == groups[:, None], 900, 100) * np.outer(activities, activities)
    train, cells, values, _ = holdout(
        from_dense(rng.negative_binomial(means / 50, 1 / 51), "count", shared=(0, 1)), 0.2
    )
    scores = score(fitted(DEGREES, train, warmup=150), cells, values)
    assert 0.85 < scores["coverage_90"] < 0.95
    assert scores["log_loss"] < score(base_rate(train), cells, values)["log_loss"] - 0.5


def test_self_loops_do_not_raise_a_groups_other_rates():
    loops = from_dense(np.eye(50, dtype=bool), shared=(0, 1))
    own, other = fitted(DEGREES, loops, warmup=100).mean(np.array([[3, 3], [3, 4]]))
    assert own > 0.8 and other < 0.005


@pytest.mark.parametrize("model", [IRM, DEGREES, LatentClass(3)], ids=repr)
def test_boxes_tile_the_array_along_the_groups(model):
    rng, groups = np.random.default_rng(0), np.arange(30) % 3
    chances = np.where(groups[:, None, None] == groups, [[0.9], [0.6]], 0.03)
    fit = fitted(model, from_dense(rng.random(chances.shape) < chances, shared=(0, 2)))
    orders, boxes = model.structure(fit.data, fit.draws)[:2]
    assert np.array_equal(orders[0], orders[2])
    assert np.diff(boxes, axis=1).prod(axis=2).sum() == fit.data.volume
    for box in boxes:
        assert all(
            np.ptp(found_groups(fit, axis)[orders[axis][slice(*box[:, axis])]]) == 0 for axis in range(3)
        )


@pytest.mark.parametrize("model", [IRM, DEGREES], ids=repr)
def test_an_iteration_depends_only_on_the_state_and_the_generator(model):
    sampler = model.bind(communities(40, 2, 0.8, 0.1)[0])
    state = sampler.start(np.random.default_rng(0))
    copies = pickle.loads(pickle.dumps((sampler, state)))
    first, again, elsewhere = (
        sampler.record(which.advance(origin, np.random.default_rng(1), 0.0))
        for which, origin in [(sampler, state), (sampler, state), copies]
    )
    np.testing.assert_equal(again, first)
    np.testing.assert_equal(elsewhere, first)


@pytest.mark.parametrize("model", [IRM, DEGREES], ids=repr)
@pytest.mark.parametrize("shape", [(3200,) * 4, (4,) * 12], ids=["10^14 cells", "twelve axes"])
def test_vast_arrays_cost_only_their_listed_cells(model, shape):
    cells = np.unique(np.random.default_rng(0).integers(shape, size=(300, len(shape))), axis=0)
    data = listing(shape, cells, np.ones(len(cells)))
    (draw,) = run_chains(model, data, Schedule(1, 1, 1), seed=0, jobs=1)
    assert draw["statistics"].size <= MAX_STATISTICS
    assert draw["statistics"][:, 1].sum() >= len(cells)


def test_the_default_schedule_shrinks_as_the_data_grows():
    def iterations(size):
        schedule = IRM.schedule(listing((size, size), np.empty(0), np.empty(0)))
        return schedule.chains * (schedule.warmup + schedule.draws * schedule.thin)

    assert iterations(2000) > iterations(30_000) > iterations(300_000) >= 40


def test_what_a_model_cannot_take_is_refused():
    with pytest.raises(UnsupportedError, match="binary or count data, and this is real"):
        DEGREES.check(from_dense(np.eye(3) / 2, "real"))
    with pytest.raises(UnsupportedError, match="200 classes on 3 axes"):
        LatentClass(200).check(listing((300,) * 3, np.empty(0), np.empty(0)))


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        (IRM, {"degrees": "yes"}),
        (IRM, {"start": "random"}),
        *((LatentClass(), {"classes": n}) for n in (0, 2.5, None)),
    ],
)
def test_a_bad_setting_is_refused_by_name(model, setting):
    with pytest.raises(ArrayonError, match=next(iter(setting))):
        replace(model, **setting)


def test_the_spectral_embedding_separates_communities_and_leaves_isolated_nodes_at_zero():
    graph, planted = communities(600, 3, 0.1, 0.004)
    linked = (graph.cells != 0).all(axis=1)
    graph, rng = (
        replace(graph, cells=graph.cells[linked], values=graph.values[linked]),
        np.random.default_rng(0),
    )
    points = spectral_embedding(graph, 1, 3, rng)
    assert points.shape == (600, 3)
    assert not points[0].any() and points[1:].any(axis=1).all()
    assert adjusted_rand_score(planted, spectral_groups(graph, 0, 3, rng)) > 0.95
