import pickle

import numpy as np
import pytest
from examples import built

from arrayon.data.folds import holdout
from arrayon.data.relational import numbered
from arrayon.errors import ArrayonError, UnsupportedError
from arrayon.evaluation.scores import score
from arrayon.models.budget import Schedule
from arrayon.models.fit import SampledFit
from arrayon.models.poisson.model import PoissonFactorization
from arrayon.sampling.runner import run_chains

MODEL = PoissonFactorization(dim=12)


def listing(shape, cells, values, kind, **rules):
    return built(
        tuple("xyz"[: len(shape)]), tuple(map(numbered, shape)), cells, values, kind, "zero", **rules
    )


def from_dense(dense, kind, **rules):
    return listing(dense.shape, np.argwhere(dense), dense[dense != 0], kind, **rules)


def fitted(data, warmup=300):
    return SampledFit(MODEL, data, run_chains(MODEL, data, Schedule(1, warmup, 40), seed=0, jobs=1))


def test_it_learns_how_many_components_there_are_and_predicts_their_counts():
    rng = np.random.default_rng(0)
    means = np.einsum("ik,jk,lk->ijl", *(rng.gamma(0.4, 2.5, (size, 3)) for size in (30, 25, 8)))
    train, cells, values, _ = holdout(from_dense(rng.negative_binomial(means / 2, 1 / 3), "count"), 0.2)
    fit = fitted(train, warmup=1500)
    shares = MODEL.structure(train, fit.draws).embeddings[0].sum(axis=0) / means.sum()
    assert np.count_nonzero(shares > 0.01) == 3
    assert np.corrcoef(fit.mean(cells), means[tuple(cells.T)])[0, 1] > 0.98
    assert 1.6 < np.mean([draw["dispersion"] for draw in fit.draws]) < 2.4
    assert 0.85 < score(fit, cells, values)["coverage_90"] < 0.95


def test_an_undirected_graph_may_link_unlike_nodes():
    rng, side = np.random.default_rng(0), np.arange(60) % 2
    edges = np.triu(rng.random((60, 60)) < np.where(side == side[:, None], 0.01, 0.6), 1)
    fit = fitted(from_dense(edges, "binary", shared=(0, 1), undirected=True, self_loops=False), warmup=100)
    chances = MODEL.expect(fit.data, fit.draws, np.argwhere(np.ones((60, 60)))).reshape(60, 60)
    np.testing.assert_allclose(chances, chances.T)
    assert chances[::2, 1::2].mean() > 0.5 > 0.1 > chances[::2, ::2].mean()


def test_an_iteration_depends_only_on_the_state_and_the_generator():
    sampler = MODEL.bind(from_dense(np.random.default_rng(0).poisson(2, (9, 7)), "count"))
    state = sampler.start(np.random.default_rng(0))
    copies = pickle.loads(pickle.dumps((sampler, state)))
    first, second = (
        sampler.record(which.advance(origin, np.random.default_rng(1), 0.0))
        for which, origin in [(sampler, state), copies]
    )
    np.testing.assert_equal(second, first)


def test_what_it_cannot_take_is_refused():
    with pytest.raises(UnsupportedError, match="binary or count"):
        MODEL.check(from_dense(np.eye(3) / 2, "real"))
    with pytest.raises(UnsupportedError, match="120,000,000 factors"):
        PoissonFactorization(1000).check(listing((60_000, 60_000), np.empty(0), np.empty(0), "binary"))
    with pytest.raises(ArrayonError, match="dim must be a whole number"):
        PoissonFactorization(0)
