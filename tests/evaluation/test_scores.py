import numpy as np
import pandas as pd
import pytest
from examples import relabelled
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import arrayon
from arrayon.data import splits
from arrayon.families.bernoulli import ranking_scores


@given(st.integers(0, 1000))
def test_ranking_scores_are_scikit_learns_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    predicted, values, weights = rng.integers(6, size=40) / 5, np.arange(40) % 3 == 0, rng.random(40)
    found = ranking_scores(predicted, values * 1.0, weights)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(values, predicted, sample_weight=weights))
    precision = metrics.average_precision_score(values, predicted, sample_weight=weights)
    assert found["average_precision"] == pytest.approx(precision)


@pytest.mark.parametrize(("columns", "undirected"), [(2, True), (2, False), (3, False)])
def test_sampled_zeros_are_weighted_back_to_the_whole_array(columns, undirected):
    rng = np.random.default_rng(0)
    cells = np.column_stack([rng.zipf(1.3, (3000, 2)) % 300, rng.integers(3, size=3000)])[:, :columns]
    edges = pd.DataFrame(cells[cells[:, 0] < cells[:, 1]], columns=["from", "to", "layer"][:columns])
    data = arrayon.array(edges.drop_duplicates(), axes=list(edges), undirected=undirected, self_loops=False)
    # With a node that has no link, those that lose theirs are still scored.
    data = relabelled(data, [pd.Index([*own, "alone"], dtype=object) for own in data.labels])
    split = splits.hold_out(data, 0.2, 0, "links")
    zeros, all_zeros = split.values == 0, data.observed_cells()[data.values_at(data.observed_cells()) == 0]
    assert not split.train.values_at(split.cells).any()
    assert (
        (~zeros).sum() == data.n_nonzero - split.train.n_nonzero == pytest.approx(0.2 * data.n_nonzero, abs=1)
    )
    for among_hubs in (10, 1000):
        sampled = split.weights[zeros & (split.cells[:, 0] < among_hubs)].sum()
        assert sampled == pytest.approx(0.2 * (all_zeros[:, 0] < among_hubs).sum(), rel=0.03)
