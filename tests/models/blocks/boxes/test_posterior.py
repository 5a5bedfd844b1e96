"""What the box models find."""

import numpy as np
import pytest
from examples import every_cell, planted

import arrayon
from arrayon.models.blocks.boxes import reversible_jump


def test_the_two_samplers_agree():
    data = planted(shape=(5, 4, 2), layout="two-mode")
    found = []
    for sampler in ("reversible-jump", "particle"):
        model = arrayon.CubicPartition(budget=1, sampler=sampler, start="prior")
        posterior = arrayon.fit(data, model, chains=12, warmup=30, draws=100, seed=0)
        chains = [[draw for draw in posterior.draws if draw["chain"] == chain] for chain in range(12)]
        cells = data.canonical(every_cell(data)[::5])
        found.append(
            [[*model.expect(data, draws, cells), np.mean([d["blocks"] for d in draws])] for draws in chains]
        )
    means, errors = np.mean(found, axis=1), np.std(found, axis=1, ddof=1) / np.sqrt(12)
    assert (np.abs(means[0] - means[1]) < 4 * np.hypot(*errors)).all()
    assert errors[:, :-1].max() < 0.03


@pytest.mark.parametrize(
    ("name", "blocks", "shape"), [("cubic", 5, "neither"), ("mondrian", 6, "hierarchical")]
)
def test_a_pinwheel_takes_five_blocks_only_if_they_need_not_be_hierarchical(name, blocks, shape):
    rng = np.random.default_rng(0)
    rates = np.array([0.05, 0.95, 0.275, 0.725, 0.5])[[[0, 0, 1], [3, 4, 1], [3, 2, 2]]]
    groups = [rng.permutation(90) // 30 for _ in range(2)]
    posterior = arrayon.fit(rng.random((90, 90)) < rates[np.ix_(*groups)], name, chains=8, seed=0)
    fewest = min(posterior.draws, key=lambda draw: draw["blocks"])
    assert fewest["blocks"] == blocks
    assert arrayon.partitions.classify(fewest["boxes"][:, :, :2] / 90) == shape
    if name == "cubic":
        assert posterior.traces["blocks"].mode().tolist() == [5]


def test_a_long_history_survives_the_clearing_of_old_drafts():
    data = arrayon.simulate(arrayon.Mondrian(budget=8), (40, 40, 20), kind="real", seed=0).data
    sampler, rng = arrayon.CubicPartition(coupling=1).bind(data), np.random.default_rng(0)
    state = sampler.start(rng)
    jumps, before = len(state.tape), sampler.record(state)["log_likelihood"]
    after = sampler.record(sampler.advance(state, rng, 1.0))
    assert state.accepted.sum() * jumps > 3 * reversible_jump._GARBAGE_NODES
    assert after["statistics"][:, 0].sum() == data.n_observed
    assert after["log_likelihood"] > before - 0.02 * abs(before)
