"""What passes between the benchmark and a peer's runner. It needs only NumPy, as runners have no arrayon.

A runner is called as `python RUNNER FOLDER`. It is told which cells to predict, but never their values.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_BURN_IN = 0.25
_CHECKPOINTS = 2.0 ** np.arange(-6, 0.1, 0.5)


class Task(NamedTuple):
    shape: np.ndarray
    cells: np.ndarray
    """Of a graph, its edges. Of a three-way array, every observed cell, zeros included."""
    values: np.ndarray
    unobserved: np.ndarray
    """Of a graph, the pairs that are neither edges nor known not to be."""
    queries: np.ndarray
    """The cells to predict. If there are none, the answer is each node's group."""
    seconds: float
    """The cap on CPU time."""
    settings: dict[str, Any]


class Answer(NamedTuple):
    variant: str
    """Which of the ways to use the peer gave it."""
    seconds: float
    """CPU time spent fitting so far, without imports, reading the data or predicting."""
    predicted: np.ndarray
    sweeps: int = 0
    """Sweeps of an infinite relational model so far."""


def write_task(folder: Path, task: Task) -> None:
    np.savez(folder / "task.npz", **task._asdict() | {"settings": json.dumps(task.settings)})


def read_task() -> Task:
    with np.load(Path(sys.argv[1], "task.npz")) as saved:
        plain = {"seconds": float(saved["seconds"]), "settings": json.loads(str(saved["settings"]))}
        return Task(**dict(saved) | plain)


def write_answers(answers: list[Answer]) -> None:
    for number, answer in enumerate(answers):
        np.savez(Path(sys.argv[1], f"answer-{number:04}.npz"), **answer._asdict())


def read_answers(folder: Path) -> Iterator[Answer]:
    for path in sorted(folder.glob("answer-*.npz")):
        with np.load(path) as saved:
            yield Answer(**{name: value if value.ndim else value.item() for name, value in saved.items()})


class Stopwatch:
    """CPU time since it was made. `fitting` leaves out the pauses; `spent`, which meets the cap, does not."""

    def __init__(self) -> None:
        self._began, self._paused = time.process_time(), 0.0

    @property
    def spent(self) -> float:
        return time.process_time() - self._began

    @property
    def fitting(self) -> float:
        return self.spent - self._paused

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = self.spent
        yield
        self._paused += self.spent - before


def averaged(samples: list[Answer]) -> list[Answer]:
    """What a sampler would have answered if stopped at each of a run of times: its mean after burn-in."""
    seconds = np.array([sample.seconds for sample in samples])
    answers = []
    for last in np.unique(np.searchsorted(seconds, seconds[-1] * _CHECKPOINTS)):
        kept = samples[np.searchsorted(seconds, _BURN_IN * seconds[last]) : last + 1]
        answers.append(samples[last]._replace(predicted=sum(sample.predicted for sample in kept) / len(kept)))
    return answers
