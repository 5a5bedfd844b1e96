"""Fits that a release saved open whole, and give the answers that they gave then."""

import json
from compression import zstd
from pathlib import Path

import numpy as np
import pytest
from examples import every_cell

import arrayon
from arrayon.storage.fit_file import FORMAT_VERSION

RELEASED = Path(__file__).parent / "released"
ANSWERS = sorted(RELEASED.glob("version*/*.json"))


def test_every_format_version_has_its_fits():
    assert {path.parent.name for path in ANSWERS} == {f"version{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.fixture(params=ANSWERS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def released(request, tmp_path):
    (tmp_path / "fit.nc").write_bytes(zstd.decompress(request.param.with_suffix(".nc.zst").read_bytes()))
    return arrayon.load(tmp_path / "fit.nc"), json.loads(request.param.read_text())


def test_a_released_fit_keeps_its_data_and_its_answers_and_can_be_saved_again(released, tmp_path):
    posterior, then = released
    data, cells = posterior.data, [tuple(cell) for cell in then["cells"]]
    assert [list(data.shape), data.kind, data.n_observed] == [then["shape"], then["kind"], then["observed"]]
    assert data.values.sum() == pytest.approx(then["total"])
    np.testing.assert_allclose(posterior.predict(cells), then["mean"], rtol=1e-4, atol=1e-9)
    assert list(posterior.members) == list(then["members"])
    for name, member in posterior.members.items():
        table = member.predict_frame(cells)
        for column, expected in then["members"][name].items():
            np.testing.assert_allclose(table[column], expected, 1e-4, 1e-6, err_msg=f"{name}, {column}")
        assert sorted(member.order(0)) == sorted(data.labels[0])
    posterior.save(tmp_path / "again.nc")
    again = arrayon.load(tmp_path / "again.nc").predict(cells)
    np.testing.assert_allclose(again, then["mean"], rtol=1e-4, atol=1e-9)


def test_a_released_stack_of_every_model_on_binary_data_opens_whole():
    posterior = arrayon.load(RELEASED / "version1.nc")
    cells = every_cell(posterior.data)
    for name, expected in json.loads((RELEASED / "version1.json").read_text()).items():
        found = posterior.members.get(name, posterior)
        np.testing.assert_allclose(found.predict(cells), expected, atol=1e-4, err_msg=name)
        assert len(found.order(0)) == posterior.data.shape[0]
