import numpy as np
import pytest
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier

from arrayon.stacking import trees
from arrayon.stacking.corrector import Corrector
from arrayon.stacking.regression import Problem, regress


def test_noise_gets_no_weight():
    rng = np.random.default_rng(0)
    offset, design = rng.normal(size=5000), rng.normal(size=(6, 5000))
    values = rng.logistic(size=5000) < offset + 1.5 * design[0]
    problem = Problem(offset, values * 1.0, np.ones(5000))
    np.testing.assert_allclose(regress(design, problem)[0], [1.5, 0, 0, 0, 0, 0, 0], atol=0.15)
    assert not regress(design[1:], problem._replace(offset=offset + 1.5 * design[0]))[0].any()


def test_trees_as_arrays_predict_what_the_library_does():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(4, 3000)).astype(np.float32)
    values = rng.logistic(size=3000) < 2 * design[0] * design[1]
    model = HistGradientBoostingClassifier(max_iter=20, early_stopping=False, **trees._SETTINGS)
    expected = model.fit(design.T, values, np.ones(3000)).decision_function(design.T)
    forest = trees.grow(design, values, np.ones(3000), 20, binary=True, checked=False)
    np.testing.assert_allclose(forest.predict(design), expected, atol=1e-5)


def test_a_learner_that_balances_rare_links_still_gives_their_true_chances():
    rng = np.random.default_rng(0)
    features = {"one": rng.normal(size=60_000), "other": rng.normal(size=60_000)}
    chances = special.expit(-5 + features["one"] + (features["other"] > 1))
    values = (rng.random(len(chances)) < chances) * 1.0
    found = special.expit(
        Corrector.learn_whole(features, values, np.ones(len(values)), 40, 3).shift(features)
    )
    assert found.mean() == pytest.approx(chances.mean(), rel=0.1)
    assert np.corrcoef(np.log(found), np.log(chances))[0, 1] > 0.95
