"""TensorLy's masked CP by least squares. Needs `tensorly` and `scikit-learn` from PyPI.

Its output is not a probability, so a first fit leaves out some training cells, on which a calibration curve
is learned. A second fit has all the training cells, and is charged the first one's time too.
"""

import numpy as np
import tensorly
from exchange import Answer, Stopwatch, Task, read_task, write_answers
from sklearn.linear_model import LogisticRegression
from tensorly.decomposition import parafac

_LEFT_OUT = 0.1
_KNOTS = np.array([-0.5, -0.1, -0.02, 0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1, 1.5])
_CHECKPOINTS = set(np.round(2 ** np.arange(1, 14, 0.5)).astype(int).tolist())


def fit(task: Task, rows: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Fit these training cells for half of the cap: the time and the fitted array at each checkpoint."""
    tensor, mask = np.zeros((2, *task.shape))
    tensor[*task.cells[rows].T], mask[*task.cells[rows].T] = task.values[rows], 1
    watch, fits, iterations = Stopwatch(), [], iter(range(max(_CHECKPOINTS) + 1))

    def note(factors: tensorly.cp_tensor.CPTensor, error: float) -> bool:
        if next(iterations) in _CHECKPOINTS:
            with watch.paused():
                fits.append((watch.fitting, tensorly.cp_to_tensor(factors)))
        return watch.spent > task.seconds / 2

    # With tol=0 it would stop imputing the masked cells.
    options = {"init": "random", "random_state": 1, "tol": 1e-7, "n_iter_max": max(_CHECKPOINTS)}
    last = parafac(tensor, mask=mask, callback=note, **options, **task.settings)
    return [*fits, (watch.fitting, tensorly.cp_to_tensor(last))]


def ramps(fitted: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Features that make the log-odds piecewise linear in the fitted value."""
    return np.clip((fitted[*cells.T][:, None] - _KNOTS[:-1]) / np.diff(_KNOTS), 0, 1)


def answers(task: Task) -> list[Answer]:
    left_out = np.random.default_rng(1).random(len(task.cells)) < _LEFT_OUT
    found = []
    for (first, partial), (second, full) in zip(fit(task, ~left_out), fit(task, np.s_[:]), strict=False):
        curve = LogisticRegression(C=10, solver="newton-cholesky", tol=1e-7)
        curve.fit(ramps(partial, task.cells[left_out]), task.values[left_out])
        for variant, seconds, fitted in ("one fit", first, partial), ("refitted", first + second, full):
            found.append(Answer(variant, seconds, curve.predict_proba(ramps(fitted, task.queries))[:, 1]))
    return found


if __name__ == "__main__":
    write_answers(answers(read_task()))
