import os
import subprocess
import sys

from numba.core import caching

from arrayon.compiled import kernel

_EVERY_KERNEL = """
import numpy as np, arrayon
from examples import QUICK, planted
from arrayon.compiled import kernel
from arrayon.models.boxes.sampler import BoxSampler
from arrayon.likelihoods.blocks import BlockLikelihood

nested = arrayon.CubicPartition(nested=True)
for data in (planted("count", (7, 7, 3)), planted("real", (9, 9), "undirected"), planted("binary", (9, 9))):
    for model in (nested, arrayon.Mondrian(sampler="particle"), "irm", "rfm", "distance", "ila", "pmf"):
        arrayon.fit(data, model, **QUICK).predict([(0, 1, 0)[: data.ndim]])
    sampler = BoxSampler(data, nested.partitions(data.ndim), BlockLikelihood.of(data), dense=False)
    rng = np.random.default_rng(0)
    sampler.advance(sampler.start(rng), rng, 0.0)
posterior = arrayon.fit(data, arrayon.Stack(("irm-degrees", "poisson")), **QUICK)
posterior.blocks(4), posterior.suggest(2)
try:
    kernel(lambda array: array[3])(np.zeros(3))
except IndexError:
    print("checked")
"""


def test_kernels_work_when_no_folder_can_hold_their_cache(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])

    def double(number):
        return 2 * number

    assert kernel(double)(21) == 42


def test_no_kernel_reads_or_writes_out_of_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    environment = os.environ | checked | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", _EVERY_KERNEL], env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["checked"], done.stderr[-3000:]
