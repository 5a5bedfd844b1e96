"""An output replaces only a file of its own kind, and a failed write is one message."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
from examples import QUICK, planted

import arrayon

FIT = "fit in.csv --model irm --chains 1 --warmup 2 --draws 2"


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def command(arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "arrayon", *arguments.split()], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.fixture
def posterior(run):
    for name in ("in.csv", "other.csv", "mine.html", "mine.nc", "mine.png"):
        Path(name).write_text("0,1,1\n1,0,0\n")
    posterior = arrayon.fit(planted(), "irm", **QUICK)
    posterior.save("old.nc")
    return posterior


@pytest.mark.parametrize(
    "arguments",
    [
        f"{FIT} --report old.nc",
        f"{FIT} --report mine.html",
        f"{FIT} --out other.csv",
        f"{FIT} --out mine.nc",
        f"{FIT} --out new --report new",
        "simulate cubic --shape 4,4 --picture other.csv",
        "simulate cubic --shape 4,4 --picture mine.png",
        "report old.nc --out old.nc",
    ],
)
def test_the_command_replaces_no_file_of_another_kind(run, posterior, arguments):
    before, result = contents(), run(*arguments.split())
    assert (result.code, result.err.count("Error: Cannot write")) == (2, 1)
    assert contents() == before


def test_the_file_behind_standard_input_is_not_replaced(posterior):
    before = contents()
    with Path("in.csv").open() as given:
        assert command("fit - --out in.csv", stdin=given).returncode == 2
    assert contents() == before


@pytest.mark.parametrize(("method", "path"), [("save", "in.csv"), ("report", "old.nc"), ("save", ".")])
def test_python_replaces_no_file_of_another_kind(posterior, method, path):
    before = contents()
    with pytest.raises(arrayon.ArrayonError, match="Cannot write"):
        getattr(posterior, method)(path)
    assert contents() == before


@pytest.mark.parametrize(
    "arguments", [f"{FIT} --out", f"{FIT} --report", "simulate cubic --shape 4,4 --picture"]
)
def test_an_output_replaces_its_own_kind_and_keeps_links_and_permissions(run, posterior, arguments):
    assert run(*arguments.split(), "first.png").code == 0
    Path("first.png").chmod(0o600)
    Path("link.png").symlink_to("first.png")
    before = Path("first.png").read_bytes()
    assert run(*arguments.split(), "link.png", "--seed", 1).code == 0
    assert Path("link.png").is_symlink()
    assert Path("first.png").read_bytes() != before
    assert Path("first.png").stat().st_mode & 0o777 == 0o600


def test_a_limit_on_the_size_of_files_gives_one_message_and_leaves_the_old_fit(run, posterior):
    assert run(*FIT.split(), "--out", "old.nc").code == 0
    before = Path("old.nc").read_bytes()
    done = command(
        f"{FIT} --out old.nc --seed 1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6144,) * 2),
    )
    assert done.returncode == 2
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Read", "Error:"]
    assert "File too large" in done.stderr
    assert Path("old.nc").read_bytes() == before
    assert not list(Path().rglob(".*"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
@pytest.mark.parametrize("flag", ["", "--json"])
def test_a_full_standard_output_gives_one_message(posterior, flag):
    with Path("/dev/full").open("w") as full:
        done = command(f"clusters old.nc {flag}", stdout=full)
    _, *after_the_opening_note = done.stderr.splitlines()
    assert done.returncode == 2
    assert after_the_opening_note == ["Error: Cannot write the output: No space left on device."]
