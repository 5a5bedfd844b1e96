from dataclasses import dataclass

import numpy as np
import pytest
from geweke import assert_drifts, assert_keeps_prior
from latent_cases import CASES, Case, fitted, joint_test

from arrayon.models.latent.features import LatentAttribute, LatentFeature, gibbs
from arrayon.models.latent.features.buffet import ABSENT, Buffet


@dataclass(frozen=True)
class FewFeatures(LatentFeature):
    """With so few slots that the test meets their limit."""

    buffet = Buffet(features=5, classes=1)
    most_leapfrog = 4


@dataclass(frozen=True)
class FewAttributes(LatentAttribute):
    buffet = Buffet(features=4, classes=3)
    most_leapfrog = 4


def summarise(parameters):
    present, concentrations = parameters["classes"] != ABSENT, parameters["concentrations"]
    return {
        "features": present.any(axis=0).sum(),
        "classes": parameters["indicators"].shape[1],
        "memberships": present.sum(),
        "first node": present[0].sum(),
        "singletons": (present.sum(axis=0) == 1).sum(),
        "buffet": concentrations[0],
        "restaurant": concentrations.sum(),
    }


@pytest.mark.parametrize("model", [FewFeatures(), FewAttributes()], ids=["lfrm", "ila"])
@pytest.mark.parametrize("case", ["undirected", "directed categories", "triples"])
def test_sampler_keeps_the_prior(model, case):
    accepted = []
    assert_keeps_prior(*joint_test(model, CASES[case], summarise, 0.3, accepted), runs=200, steps=4)
    assert 0.3 < np.mean(accepted) < 0.999


@pytest.mark.parametrize(("model", "field"), [(FewFeatures(), "buffet"), (FewAttributes(), "restaurant")])
def test_sweep_without_births_is_noticed(model, field, monkeypatch):
    right = gibbs.sweep
    monkeypatch.setattr(gibbs, "sweep", lambda s, rng: right(s._replace(**{field: 1e-9}), rng))
    assert_drifts(*joint_test(model, CASES["undirected"], summarise), runs=300, steps=4)


@pytest.mark.parametrize("model", [FewFeatures(), FewAttributes()], ids=["lfrm", "ila"])
@pytest.mark.parametrize("case", [name for name, case in CASES.items() if case.shared])
def test_sweep_tracks_the_latent_values(model, case, monkeypatch):
    sampler, rng = model.bind(CASES[case].random()), np.random.default_rng(3)
    right, sweeps = gibbs.sweep, []
    monkeypatch.setattr(gibbs, "sweep", lambda s, rng: sweeps.append(s) or right(s, rng))
    for _ in range(5):
        parameters = sampler.parameters(sampler.from_prior(rng))
        parameters |= sampler.function.hyper(sampler._sweep(parameters, rng), parameters["concentrations"])
        parts, last = sampler.target.parts(parameters), sweeps[-1]
        latent = parts["columns"] @ parts["core"] @ parts["rows"].T
        tracked = last.latent - last.terms[0, ..., -1:] - last.terms[1]
        np.testing.assert_allclose(tracked[:, 0], latent[:, :, -1], atol=1e-3)
        np.testing.assert_allclose(tracked[:, -1, :-1], latent[:, -1, :-1], atol=1e-3)


def test_prior_has_the_buffet_s_number_of_features():
    rng = np.random.default_rng(0)
    drawn = [Buffet(200, 1).draw(10, rng)[0] != ABSENT for _ in range(2000)]
    assert np.mean([present.any(axis=0).sum() for present in drawn]) == pytest.approx(2.929, abs=0.25)
    assert np.mean([present[[0, -1]].sum(axis=1) for present in drawn], axis=0) == pytest.approx(1, abs=0.1)


def communities(count):
    case, rng = Case((48, 48), shared=(0, 1), undirected=True, self_loops=False), np.random.default_rng(0)
    return case.holding(
        rng.random(len(case.cells())) < np.where(np.equal(*(case.cells().T % count)), 0.9, 0.03)
    )


@pytest.mark.parametrize(("model", "trace"), [(LatentFeature(), "features"), (LatentAttribute(), "classes")])
def test_more_structure_takes_more_features(model, trace):
    few, many = (
        np.array([draw[trace] for draw in fitted(model, communities(count), chains=2).draws])
        for count in (1, 6)
    )
    assert few.mean() + 2 < many.mean()
    assert {-1, 1} <= set(np.sign(np.diff(many)))
