"""What the benchmarks share: stopwatches, a process for each measurement, and a folder of results."""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

import arrayon

RESULTS = Path(__file__).resolve().parent / "results"


def parser(description: str) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--seed", type=int, default=0, help="of the splits and the fits")
    options.add_argument("--results", type=Path, default=RESULTS, metavar="FOLDER")
    options.add_argument("--reuse", action="store_true", help="keep the results that the folder has already")
    return options


def measured(options: argparse.Namespace, function: Callable[..., dict], *arguments: Any) -> dict[str, Any]:
    """`function(*arguments, seed)` in a new process, with that process's peak memory in `gb`."""
    name = "-".join(map(str, [Path(sys.argv[0]).stem, function.__name__, *arguments, options.seed]))
    path = options.results / f"{name}.json"
    if not (options.reuse and path.exists()):
        print(name, file=sys.stderr, flush=True)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            result = process.submit(_with_peak, function, *arguments, options.seed).result()
        options.results.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return json.loads(path.read_text())


def _with_peak(function: Callable[..., dict], *arguments: Any) -> dict[str, Any]:
    return function(*arguments) | {"gb": gigabytes(resource.getrusage(resource.RUSAGE_SELF))}


def gigabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


@contextmanager
def stopwatch() -> Iterator[dict[str, float]]:
    """A dict that is given the `wall` and `cpu` seconds when the block ends."""
    spent: dict[str, float] = {}
    wall, cpu = time.perf_counter(), time.process_time()
    yield spent
    spent |= {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def warm_up(data: Any, model: Any) -> None:
    """Compile or load a model's code, so that no timing includes that."""
    arrayon.fit(data, model, chains=1, warmup=5, draws=2, seed=0, progress=False)


def sample_file(name: str, variable: str = "ARRAYON_TEST_FILES") -> Path:
    if not (path := Path(os.environ.get(variable, "."), name)).exists():
        sys.exit(f"{path} is missing. Set {variable} to the folder that holds {name}.")
    return path


def movielens(part: str) -> pd.DataFrame:
    """The "base" or the "test" of MovieLens 100K's first split."""
    path = sample_file(f"u1.{part}", "ARRAYON_MOVIELENS")
    return pd.read_csv(path, sep="\t", names=["user", "film", "rating"], usecols=range(3))


def show(table: pd.DataFrame) -> None:
    print(table.to_string(float_format="{:.4g}".format, na_rep=""), end="\n\n", flush=True)
