"""The command in a process of its own, which is killed or interrupted."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from examples import every_cell, values

import arrayon

FIT = ["fit", "data.npy", "--model", "irm", "--out", "fit.nc", "--warmup", "20", "--draws", "20"]
CHECKPOINT = Path("fit.nc.checkpoint")
KILLS = 20


def started(*more):
    process = subprocess.Popen(
        [sys.executable, "-m", "arrayon", *FIT, *more], stderr=subprocess.PIPE, text=True
    )
    assert process.stderr.readline().startswith("Read")
    return process


def wait_for_chains(process, count):
    while process.poll() is None and len(list(CHECKPOINT.glob("chain-*"))) < count:
        time.sleep(0.002)


def predictions():
    posterior = arrayon.load("fit.nc")
    return posterior.predict(every_cell(posterior.data))


@pytest.fixture(autouse=True)
def data(run):
    np.save("data.npy", values("binary", (12, 10)))


def test_a_kill_at_any_moment_leaves_the_old_fit_and_a_way_to_go_on(run):
    chains, rng = 3 * KILLS, np.random.default_rng(0)
    run(*FIT, "--chains", chains)
    unbroken = predictions()
    run(*FIT, "--chains", 1)
    earlier = predictions()
    # The last kills come after the last chain, while the fit is being saved.
    for done in [*np.sort(rng.integers(chains, size=KILLS - 4)), *[chains] * 4]:
        with started("--chains", str(chains), "--resume") as process:
            wait_for_chains(process, done)
            time.sleep(rng.uniform(0, 0.3 if done == chains else 0.03))
            process.kill()
        assert any((predictions() == whole).all() for whole in (earlier, unbroken))
    assert run(*FIT, "--chains", chains, "--resume").code == 0
    assert (predictions() == unbroken).all()


def test_a_second_command_with_the_same_output_is_refused(run):
    with started("--chains", "5000") as process:
        wait_for_chains(process, 2)
        chains, second = set(CHECKPOINT.glob("chain-*")), run(*FIT)
        process.kill()
    assert (second.code, second.err.startswith("Error: Another fit is running")) == (2, True)
    assert chains <= set(CHECKPOINT.glob("chain-*"))


def test_ctrl_c_saves_what_was_sampled_and_resume_refuses_another_fit(run):
    with started("--chains", "5000") as process:
        wait_for_chains(process, 2)
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read()
    assert process.returncode == 130
    assert arrayon.load("fit.nc").settings["interrupted"]
    assert "differs in model" in run(*FIT, "--chains", 5000, "--resume", "--model", "pmf").err
    np.save("data.npy", values("binary", (12, 10), seed=1))
    assert "differs in data" in run(*FIT, "--chains", 5000, "--resume").err
