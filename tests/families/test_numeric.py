"""Which numeric family an array gets, and that each law's density, distribution, samples and mean agree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

import arrayon
from arrayon.families import laws
from arrayon.families.bounds import Clipped, SoftClip
from arrayon.families.crps import crps
from arrayon.families.wild import Contaminated, Fences

SHAPE = (40, 30)
USUAL = {
    "normal": lambda rng: rng.normal(size=SHAPE),
    "heavy tails": lambda rng: rng.standard_t(2, SHAPE),
    "skewed amounts": lambda rng: rng.lognormal(0, 2, SHAPE),
    "counts": lambda rng: rng.poisson(20, SHAPE) * 1.0,
    "sparse counts": lambda rng: rng.negative_binomial(0.1, 0.01, SHAPE) * 1.0,
}


def wild_values(grid):
    data = arrayon.array(grid)
    return sorted(data.values[data.family.are_wild(data.values)])


@pytest.mark.parametrize("name", USUAL)
def test_an_honest_tail_is_seldom_wild(name):
    assert sum(bool(wild_values(USUAL[name](np.random.default_rng(seed)))) for seed in range(100)) <= 2


@pytest.mark.parametrize("name", USUAL)
def test_slips_are_wild_and_are_named(name):
    grid = USUAL[name](np.random.default_rng(0))
    grid[[3, 17, 25], [4, 9, 20]] = slips = [1e9, 1e9, 1e12]
    assert wild_values(grid) == slips
    assert "set aside: 3, such as 1000000000 at ('3', '4')" in arrayon.array(grid).describe()


@pytest.mark.parametrize(
    "cells", [np.s_[7, :], np.s_[:6, :5], np.diag_indices(30)], ids=["row", "block", "loops"]
)
def test_large_values_that_belong_to_entities_are_not_wild(cells):
    grid = np.random.default_rng(0).normal(size=(30, 30))
    grid[cells] += 1000
    data = arrayon.array(grid, same_entities=True, undirected=False)
    assert not data.family.are_wild(data.values).any()


@pytest.mark.parametrize(
    ("change", "most", "atoms"),
    [
        (lambda grid: grid, None, ()),
        (lambda grid: np.rint(30 * grid), None, ()),
        (lambda grid: grid * (grid < 1), None, (0,)),
        (np.exp, np.inf, ()),
        (lambda grid: grid.clip(0), np.inf, (0,)),
        (special.expit, 1, ()),
        (lambda grid: grid.clip(0, 1), 1, (0, 1)),
        (lambda grid: np.where(grid == grid.min(), -999, special.expit(grid)), 1, ()),
    ],
)
def test_bounds_and_atoms_follow_the_values(change, most, atoms):
    family = arrayon.array(change(USUAL["normal"](np.random.default_rng(0)))).family
    assert (family.bounds and family.bounds.most, family.atoms) == (most, atoms)


@given(st.floats(1e-6, 1 - 1e-6), st.floats(1e-3, 4), st.sampled_from([1.0, np.inf]))
def test_clipping_undoes_unclipping(value, knee, most):
    bounds = SoftClip(knee, most)
    assert bounds.clip(bounds.unclip(np.array(value))) == pytest.approx(value, rel=1e-8)


@pytest.mark.parametrize(("freedom", "error"), [(1.01, 0.014), (2, 3e-4), (10, 1e-8)])
def test_students_distribution_function_is_scipys(freedom, error):
    points = np.sinh(np.linspace(-20, 20, 2001))
    found = laws.Student(np.zeros(1), np.ones(1), np.array(freedom)).cdf(points)
    np.testing.assert_allclose(found, special.stdtr(freedom, points), atol=error)
    assert (np.diff(found) >= 0).all()


def student(centre, width):
    return laws.Student(np.full((1, 1), centre), np.full((1, 1), width), np.full((1, 1), 12.0))


@pytest.mark.parametrize(
    ("law", "ends"),
    [
        (Clipped(student(-3, 0.6), SoftClip(1.0)), (0.02, 0.2)),
        (Clipped(student(0.2, 1.0), SoftClip(0.3)), (0.1, 2.0)),
        (Clipped(student(0.9, 0.3), SoftClip(0.1, 1.0)), (0.5, 0.99)),
        (Contaminated(student(0.5, 0.05), Fences(0, 1, 0.2, 0.5, 2.0), 0, 1), (0.1, 0.55)),
    ],
)
def test_a_laws_answers_agree(law, ends):
    rng, (low, high) = np.random.default_rng(0), ends
    samples = np.array([law.sample(rng).item() for _ in range(10_000)])
    mass = integrate.quad(lambda value: np.exp(law.log_density(np.array([value]))).item(), low, high)[0]
    assert np.diff(law.cdf(np.array(ends))).item() == pytest.approx(mass, abs=1e-5)
    assert np.mean((low < samples) & (samples <= high)) == pytest.approx(mass, abs=0.02)
    assert law.mean().item() == pytest.approx(samples.mean(), abs=4 * samples.std() / 100)


def test_crps_of_normal_samples_is_the_closed_form():
    samples, value = np.random.default_rng(0).normal(size=(8, 50_000)), 0.7
    exact = value * special.erf(value / 2**0.5) + (2 / np.pi) ** 0.5 * np.exp(-(value**2) / 2) - np.pi**-0.5
    assert crps(samples, np.full(50_000, value)).mean() == pytest.approx(exact, abs=0.004)
