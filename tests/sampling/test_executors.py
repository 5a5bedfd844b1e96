"""Chains on a process pool and on a Dask cluster on loopback."""

import _thread
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from examples import QUICK, every_cell, planted
from instrumented import Watched

import arrayon
from arrayon.sampling import remote

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    arrayon.fit(planted(), "cubic", **QUICK)  # so that the workers find the kernels compiled
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def pool():
    with ProcessPoolExecutor(2) as pool:
        yield pool


def predictions(model, **options):
    data = planted()
    return arrayon.fit(data, model, **QUICK | {"jobs": None} | options).predict(every_cell(data))


def test_an_executor_is_sent_the_data_once_and_turns_change_nothing(monkeypatch):
    class Counting(ThreadPoolExecutor):
        turns = parcels = 0

        def submit(self, function, name, model, data, *arguments):
            self.turns, self.parcels = self.turns + 1, self.parcels + (data is not None)
            return super().submit(function, name, model, data, *arguments)

    monkeypatch.setattr(remote, "TURN_SECONDS", 0)
    with Counting(1) as executor:
        there = predictions("cubic", chains=5, executor=executor)
    assert (executor.parcels, executor.turns > 25) == (1, True)
    assert (there == predictions("cubic", chains=5)).all()


@pytest.mark.parametrize("where", ["pool", "client"])
def test_ctrl_c_gives_the_draws_so_far_and_stops_the_workers(where, request, tmp_path):
    model, executor = Watched(log=str(tmp_path / "log")), request.getfixturevalue(where)

    def interrupt_once_under_way():
        while len(model.iterations()) < 20:
            time.sleep(0.05)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_once_under_way, daemon=True).start()
    with pytest.warns(UserWarning, match="interrupted"):
        posterior = arrayon.fit(planted(), model, chains=2, warmup=0, draws=10**5, executor=executor)
    assert posterior.fit.draws
    time.sleep(remote.TURN_SECONDS)
    stopped_at = len(model.iterations())
    time.sleep(remote.TURN_SECONDS)
    assert len(model.iterations()) == stopped_at


def test_a_pool_that_loses_a_worker_keeps_the_finished_chains(tmp_path):
    model = Watched(log=str(tmp_path / "log"), dies_at=15)
    with ProcessPoolExecutor(1) as pool, pytest.warns(UserWarning, match="A worker was lost") as caught:
        posterior = arrayon.fit(planted(), model, chains=4, warmup=3, draws=3, executor=pool)
    assert len(caught) == 1
    assert [draw["chain"] for draw in posterior.fit.draws] == [0, 0, 0, 1, 1, 1]


def test_a_cluster_that_loses_a_worker_gives_the_same_result(client, tmp_path):
    model = Watched(log=str(tmp_path / "log"), dies_at=2)
    there = predictions(model, chains=6, executor=client)
    assert (tmp_path / "log.died").exists()
    assert (there == predictions(model, chains=6)).all()


def test_overlapping_chains_of_a_worker_all_have_one_blas_thread(client, tmp_path):
    client.wait_for_workers(2)
    client.run(lambda: __import__("threadpoolctl").threadpool_limits(2) and None)
    model = Watched(log=str(tmp_path / "log"))
    predictions(model, chains=12, executor=client)
    assert set(model.iterations()) == {"1"}


def test_an_array_is_scattered_once_and_stays_out_of_the_task_graph(client, monkeypatch):
    scattered, submitted = [], []
    scatter, submit = client.scatter, client.submit
    monkeypatch.setattr(client, "scatter", lambda data, **how: scattered.append(data) or scatter(data, **how))
    monkeypatch.setattr(client, "submit", lambda *call, **how: submitted.extend(call) or submit(*call, **how))
    predictions("cubic", chains=6, executor=client)
    assert len(scattered) == 1
    assert submitted
    assert not any(isinstance(argument, arrayon.RelationalArray) for argument in submitted)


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
