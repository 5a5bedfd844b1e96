import numpy as np
from examples import planted
from hypothesis import given
from hypothesis import strategies as st

from arrayon.models.blocks.boxes.model import CubicPartition
from arrayon.models.blocks.boxes.sampler import BoxSampler
from arrayon.models.blocks.likelihood import BlockLikelihood
from arrayon.models.blocks.tally import statistics_of
from arrayon.partitions.prior import PartitionPrior


@given(
    st.sampled_from(["binary", "categorical", "count", "real"]),
    st.sampled_from([(2, 2), (23, 23), (9, 9, 7)]),
    st.sampled_from(["two-mode", "directed", "undirected"]),
    st.integers(0, 1000),
)
def test_the_table_and_the_tree_count_what_is_in_each_box(kind, shape, layout, seed):
    data = planted(kind, shape, layout, seed)
    data = data.hide(data.observed_cells()[1::4])
    likelihood, prior = BlockLikelihood(data.family), PartitionPrior(data.ndim, budget=3.0)
    cells = data.observed_cells()
    for dense in (True, False):
        sampler = BoxSampler(data, prior, likelihood, from_prior=True, dense=dense)
        draw = sampler.record(sampler.start(np.random.default_rng(seed)))
        expected = np.zeros_like(draw["statistics"])
        np.add.at(
            expected,
            CubicPartition().locate(data, draw, cells),
            statistics_of(likelihood.family, data.values_at(cells)),
        )
        np.testing.assert_allclose(draw["statistics"], expected, atol=1e-8)
