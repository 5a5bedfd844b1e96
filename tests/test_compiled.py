import pytest
from examples import in_new_process
from numba.core import caching

from arrayon.compiled import kernel

_EVERY_KERNEL = """
import numpy as np, arrayon
from examples import QUICK, planted
from arrayon.compiled import kernel
from arrayon.models.blocks.boxes.sampler import BoxSampler
from arrayon.models.blocks.likelihood import BlockLikelihood

nested = arrayon.CubicPartition(nested=True)
for data in (planted("count", (7, 7, 3)), planted("amounts", (9, 9), "undirected"), planted("ordinal"),
             planted("categorical"), planted("binary", (9, 9))):
    for model in (nested, arrayon.Mondrian(sampler="particle"), "irm", "rfm", "distance", "ila", "pmf"):
        arrayon.fit(data, model, **QUICK).predict([(0, 1, 0)[: data.ndim]])
    sampler = BoxSampler(data, nested.partitions(data.ndim), BlockLikelihood(data.family), dense=False)
    rng = np.random.default_rng(0)
    sampler.advance(sampler.start(rng), rng, 0.0)
arrayon.fit(planted("categorical", (9, 7), "two-mode"), "pmf", **QUICK)
arrayon.fit(planted(shape=(16, 16, 2)), arrayon.Stack(["irm"]), **QUICK).predict([(0, 1, 0)])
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
    assert in_new_process(_EVERY_KERNEL, **checked).split() == ["checked"]


_CALLED = """
from arrayon.compiled import kernel
FACTOR = 2
@kernel
def scale(number):
    return FACTOR * number
"""
_CALLER = """
from arrayon.compiled import kernel
from package import called
from package.called import scale
@kernel
def by_name(number):
    return scale(number) + 1
@kernel
def by_module(number):
    return called.scale(number) + 1
"""
_USE = """
from package.caller import by_name, by_module
print(by_name(10), by_module(10), sum(by_name.stats.cache_hits.values()))
"""


@pytest.fixture
def use(tmp_path):
    """Gives two kernels' results in a new process, and whether the first came from the cache."""
    (tmp_path / "package").mkdir()
    (tmp_path / "package/called.py").write_text(_CALLED)
    (tmp_path / "package/caller.py").write_text(_CALLER)

    def results():
        printed = in_new_process(_USE, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1", NUMBA_CACHE_DIR="")
        return [int(number) for number in printed.split()]

    assert results() == [21, 21, 0]
    return results


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("FACTOR * number", "FACTOR + number", [13, 13, 0]),
        ("FACTOR = 2", "FACTOR = 3", [31, 31, 0]),
        ("FACTOR = 2", "FACTOR = 2\nUNUSED = 3", [21, 21, 1]),
    ],
)
def test_machine_code_lasts_as_long_as_the_sources_that_went_into_it(use, tmp_path, old, new, expected):
    (tmp_path / "package/called.py").write_text(_CALLED.replace(old, new))
    assert use() == expected


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(use, tmp_path, suffix):
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(b"")
    assert [use(), use()] == [[21, 21, 0], [21, 21, 1]]
