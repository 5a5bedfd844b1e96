"""A Dask cluster on loopback gives what threads give."""

import os
import subprocess
import sys
from dataclasses import dataclass

import pytest
from examples import QUICK, every_cell, planted

import arrayon

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    arrayon.fit(planted(), "cubic", **QUICK)  # so that the workers find the kernels compiled
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_a_killed_worker_changes_nothing(client, tmp_path):
    @dataclass(frozen=True)
    class DiesOnce(arrayon.CubicPartition):
        def bind(self, data):
            if not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)
            return arrayon.CubicPartition().bind(data)

    data, options = planted(), QUICK | {"chains": 6, "jobs": None}
    there, here = (
        arrayon.fit(data, DiesOnce(), executor=client, **options),
        arrayon.fit(data, "cubic", **options),
    )
    assert (tmp_path / "died").exists()
    assert (there.predict(every_cell(data)) == here.predict(every_cell(data))).all()


def test_the_command_takes_a_scheduler(client, tmp_path):
    (tmp_path / "m.csv").write_text("0,1,1\n1,0,0\n")
    flags = ["--model", "cubic", "--chains", "2", "--scheduler", client.scheduler.address]
    with distributed.get_task_stream(client) as stream:
        subprocess.run(
            [sys.executable, "-m", "arrayon", "fit", "m.csv", "--out", "f.nc", *flags],
            cwd=tmp_path,
            check=True,
        )
    here = arrayon.fit(arrayon.read(tmp_path / "m.csv"), "cubic", chains=2, seed=0)
    assert len(stream.data) >= 2
    assert arrayon.load(tmp_path / "f.nc").predict([(0, 1)]) == here.predict([(0, 1)])
