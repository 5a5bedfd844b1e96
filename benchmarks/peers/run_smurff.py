"""SMURFF's Bayesian probit CP factorisation. Needs `smurff` from PyPI."""

import sys
from pathlib import Path

import numpy as np
import smurff
from exchange import Answer, Stopwatch, Task, averaged, read_task, write_answers
from scipy.special import ndtr


def sample(task: Task, file: Path) -> list[float]:
    """Save every Gibbs sample to the file until the cap, and return the time of each."""
    tensor = smurff.SparseTensor((task.values, list(task.cells.T.copy())), task.shape.tolist())
    session = smurff.TrainSession(
        priors=["normal"] * 3,
        num_latent=task.settings["rank"],
        burnin=0,
        nsamples=10**6,
        num_threads=1,
        seed=1,
        verbose=0,
        save_name=str(file),
        save_freq=1,
    )
    session.setTrain(tensor, smurff.ProbitNoise(0.5), is_scarce=True)
    watch, times = Stopwatch(), []
    session.init()
    while watch.spent < task.seconds or not times:
        session.step()
        times.append(watch.fitting)
    return times


def predict(task: Task, factors: list[np.ndarray]) -> np.ndarray:
    """SMURFF's own predictions are on the latent scale."""
    return ndtr(np.einsum("ir,jr,kr->ijk", *factors, optimize=("greedy", 10**9))[*task.queries.T])


if __name__ == "__main__":
    task, file = read_task(), Path(sys.argv[1], "samples.h5")
    times = sample(task, file)
    saved = zip(times, smurff.PredictSession(str(file)).samples, strict=True)
    write_answers(averaged([Answer("", seconds, predict(task, draw.latents)) for seconds, draw in saved]))
