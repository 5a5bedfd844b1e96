import json
import os
import shutil

import h5netcdf
import pytest
import xarray as xr
from examples import QUICK, planted

import arrayon
from arrayon.storage.fit_file import FORMAT_VERSION


@pytest.fixture
def saved(tmp_path):
    arrayon.fit(planted(), "irm", **QUICK).save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_the_file_says_how_it_was_made(saved):
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        assert tree.attrs["arrayon_version"] == arrayon.__version__
        assert json.loads(tree.attrs["settings"])["seed"] == 0
        assert json.loads(tree.attrs["model"])["class"] == "InfiniteRelational"
        assert json.loads(tree["data"].attrs["rules"])["unlisted"] == "zero"


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(arrayon.ArrayonError, match="cut short"):
        arrayon.load(saved)


def test_foreign_and_newer_files_are_told_apart(saved, tmp_path):
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(tmp_path / "rain.nc", engine="h5netcdf")
    with pytest.raises(arrayon.ArrayonError, match="not an arrayon fit"):
        arrayon.load(tmp_path / "rain.nc")
    with h5netcdf.File(saved, "a") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(arrayon.ArrayonError, match="Upgrade arrayon"):
        arrayon.load(saved)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(arrayon.ArrayonError, match="No space left"):
        arrayon.load(saved).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_can_name_no_class_but_a_model(saved, tmp_path):
    with h5netcdf.File(shutil.copy(saved, tmp_path / "odd.nc"), "a") as file:
        file.attrs["model"] = json.dumps({"class": "Popen", "args": "true"})
    with pytest.raises(arrayon.ArrayonError, match="does not know the model"):
        arrayon.load(tmp_path / "odd.nc")
