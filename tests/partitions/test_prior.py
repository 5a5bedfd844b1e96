from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from partitions.shapes import CUBE_AT_ORIGIN, THREE_BARS, assert_tiles_the_unit_cube, boxes

from arrayon import ArrayonError
from arrayon.partitions import classify, sample
from arrayon.partitions.enumeration import ranked

chances = st.sampled_from([0, 1]) | st.floats(0, 1)


def draws(count, **options):
    rng = np.random.default_rng(0)
    return (sample(seed=rng, **options) for _ in range(count))


def assert_mean_blocks(expected, its_error, **options):
    counts = np.array([len(corners) for corners in draws(20_000, **options)])
    assert abs(counts.mean() - expected) < 4 * np.sqrt(counts.var() / len(counts) + its_error**2)


@settings(max_examples=300)
@given(st.integers(2, 3), st.floats(0.01, 5), chances, st.booleans(), chances, chances, st.integers(0, 2**32))
def test_every_draw_tiles_the_cube(ndim, budget, coupling, nested, align, merge, seed):
    corners = sample(ndim, budget, coupling, nested, seed, align=align, merge=merge)
    assert corners.shape[1:] == (2, ndim)
    assert_tiles_the_unit_cube(corners)


@given(st.integers(2, 3), st.booleans(), st.integers(0, 2**32))
def test_the_slivers_of_a_long_run_still_tile(ndim, nested, seed):
    assert_tiles_the_unit_cube(sample(ndim, 20 if nested else 1000, 1, nested, seed))


@pytest.mark.parametrize(
    ("budget", "coupling", "mean", "error"),
    [(0.25, 1, 2.201, 0.004), (0.5, 1, 4.813, 0.010), (1, 1, 15.73, 0.03), (1, 0.5, 9.099, 0.013)],
)
def test_mean_block_counts_match_a_separate_simulation(budget, coupling, mean, error):
    assert_mean_blocks(mean, error, budget=budget, coupling=coupling)


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize("budget", [0.5, 2])
def test_coupling_zero_has_the_mondrian_mean(ndim, budget):
    assert_mean_blocks((1 + budget) ** ndim, 0, ndim=ndim, budget=budget, coupling=0)


@pytest.mark.parametrize("ndim", [2, 3])
def test_only_coupled_draws_leave_the_hierarchical_class(ndim):
    assert "neither" not in map(classify, draws(200, ndim=ndim, budget=3, coupling=0))
    assert "neither" in map(classify, draws(200, ndim=ndim, budget=3, coupling=1))


@pytest.mark.parametrize("nested", [False, True])
def test_only_nested_draws_give_three_bars_and_two_cubes_both_ways_round(nested):
    fives = (corners for corners in draws(50_000, nested=nested, align=0.9, merge=0.4) if len(corners) == 5)
    found = {boxes(ranked(corners)) for corners in fives}
    assert frozenset(THREE_BARS) in found
    assert (frozenset(CUBE_AT_ORIGIN) in found) == nested


def test_a_seed_fixes_the_draw_on_any_thread():
    def draw(seed):
        return sample(budget=10, coupling=0.5, nested=True, seed=seed).tobytes()

    alone = [draw(seed) for seed in range(20)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(draw, range(20))) == alone
    assert len(set(alone)) == 20
    assert draw(np.random.default_rng(7)) == alone[7]
    assert draw(None) != draw(None)


def test_a_later_draw_leaves_an_earlier_one_alone():
    corners = sample(budget=3, seed=0)
    before = corners.copy()
    sample(budget=3, seed=1)
    assert np.array_equal(corners, before)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "ndim": [1, 4, 2.5, "3"],
        "budget": [0, -1, np.nan, np.inf, "1", 1001],
        "coupling": [-0.1, 1.1, np.nan, "high"],
        "nested": ["no", 1, None],
        "seed": [-1, 0.5, "0"],
        "align": [-1, 2],
        "merge": [-1, 2],
    }.items(),
)
def test_a_bad_argument_is_named(name, values):
    for value in values:
        with pytest.raises(ArrayonError, match=name):
            sample(**{name: value})


@pytest.mark.parametrize(("coupling", "nested"), [(0, False), (0.5, False), (0.5, True)])
def test_a_billion_blocks_are_refused_and_the_next_draw_is_unharmed(coupling, nested):
    before = sample(seed=0)
    with pytest.raises(ArrayonError, match=r"outgrew its limit.*smaller budget"):
        sample(budget=1000, coupling=coupling, nested=nested, seed=0)
    assert np.array_equal(sample(seed=0), before)
