"""graph-tool's nested, degree-corrected block model. Needs `graph-tool-base` from conda-forge."""

import itertools
import signal

import graph_tool.all as gt
import numpy as np
from exchange import Answer, Stopwatch, Task, averaged, read_task, write_answers

_NEVER = -30
"""The log-probability that an observed pair is wrong."""
_THINNING = 6
"""On a small graph, predicting after every call would take most of the cap."""


def predict_edges(task: Task) -> list[Answer]:
    watch, samples = Stopwatch(), []
    chains = [_measured_state(task) for _ in range(task.settings["chains"])]
    for state in itertools.cycle(chains):
        if len(task.unobserved):
            for _ in range(_THINNING):
                state.mcmc_sweep(niter=10)
        else:
            state.sbm_mcmc_sweep(niter=10)  # every pair is observed, so there is no edge to sample
        with watch.paused():
            samples.append(Answer("", watch.fitting, np.exp(state.get_edges_prob(task.queries))))
        if watch.spent > task.seconds:
            break
    return averaged(samples)


def find_groups(task: Task) -> list[Answer]:
    graph = _graph(task, task.cells)
    # This one call has no answer until it ends, so at the cap the timer ends the process.
    signal.setitimer(signal.ITIMER_PROF, task.seconds)
    watch = Stopwatch()
    state = gt.minimize_blockmodel_dl(graph)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return [Answer("", watch.fitting, state.get_blocks().a.copy())]


def _measured_state(task: Task) -> gt.MeasuredBlockState:
    """An edge was measured once and seen once. An unobserved pair was never measured."""
    pairs = _graph(task, np.concatenate([task.cells, task.unobserved]))
    seen = pairs.new_ep("int64_t", vals=np.repeat([1, 0], [len(task.cells), len(task.unobserved)]))
    blocks = gt.NestedBlockState(_graph(task, task.cells))
    return gt.MeasuredBlockState(
        pairs, seen, seen.copy(), n_default=1, x_default=0, lp=_NEVER, lq=_NEVER, bstate=blocks
    )


def _graph(task: Task, edges: np.ndarray) -> gt.Graph:
    graph = gt.Graph(int(task.shape[0]), directed=False)
    graph.add_edge_list(edges)
    return graph


if __name__ == "__main__":
    gt.seed_rng(1)
    np.random.seed(1)  # noqa: NPY002 (graph-tool picks its moves with the global generator)
    task = read_task()
    # The first state fills tables that later ones share. Like compilation, that is not timed.
    _measured_state(task._replace(shape=np.array([2]), cells=np.array([[0, 1]]), unobserved=task.cells[:0]))
    write_answers(predict_edges(task) if len(task.queries) else find_groups(task))
