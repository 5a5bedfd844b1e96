"""Chains on someone else's workers: any `concurrent.futures.Executor`, or a Dask client.

No executor can stop a call that has begun. So a chain goes out for a second at a time, which also lets it
be checkpointed. A worker keeps the samplers that it has made, for the turns that follow.
"""

import threading
import time
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.sampled import SampledModel, Sampler
from arrayon.sampling.chain import Chain, run_chain
from arrayon.sampling.clock import running_clock
from arrayon.sampling.pace import Pace
from arrayon.sampling.workers import Job, Workers
from arrayon.threads import one_blas_thread

TURN_SECONDS = 1.0
"""Short enough to answer Ctrl-C, and some fifty times as long as a round trip to a worker."""
_MOST_ATTEMPTS = 3
_samplers: OrderedDict[str, Sampler[Any]] = OrderedDict()
_lock = threading.Lock()


class WorkerLostError(ArrayonError):
    """A worker died, and its executor cannot go on."""


def check_executor(executor: object) -> None:
    if not (executor is None or isinstance(executor, Executor) or _is_dask(executor)):
        raise ArrayonError(
            f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}."
        )


def workers_of(executor: Any) -> Workers:
    return _Cluster(executor) if _is_dask(executor) else _Pool(executor)


def count_workers(executor: Any) -> int | None:
    """How many chains an executor can run at once, if it tells."""
    return (
        sum(executor.nthreads().values()) if _is_dask(executor) else getattr(executor, "_max_workers", None)
    )


def take_turn(
    name: str, model: SampledModel, data: RelationalArray | None, chain: Chain, pace: Pace, samplers_kept: int
) -> Chain | None:
    """On a worker: the chain a turn later, or None if the data must be sent first."""
    with running_clock() as clock, one_blas_thread():
        with _lock:
            if name not in _samplers:
                if data is None:
                    return None
                _samplers[name] = model.bind(data)
            _samplers.move_to_end(name)
            sampler = _samplers[name]
            while len(_samplers) > samplers_kept:
                _samplers.popitem(last=False)
        chain.seconds += (bound := clock.now())
        until = time.monotonic() + TURN_SECONDS
        return run_chain(sampler, chain, pace.after(bound), clock, lambda _: time.monotonic() < until)


class _Pool(Workers):
    """A turn is first sent without its data. A worker that has not seen the data says so, and is sent it."""

    grace_seconds = TURN_SECONDS + 0.6

    def __init__(self, executor: Executor) -> None:
        super().__init__()
        self._executor = executor
        self._deaths: tuple[type[Exception], ...] = (BrokenExecutor,)
        self._running: set[tuple[str, int]] = set()

    def submit(self, job: Job) -> Future[Chain | None]:
        batch, chain = job.batch, replace(job.chain, draws=[])
        self._running.add((batch.name, chain.number))
        samplers = 1 + len({name for name, _ in self._running})
        with self._surviving():
            data = self._data_for(job)
            return self._executor.submit(
                take_turn, batch.name, batch.task.model, data, chain, job.pace, samplers
            )

    def collect(self, job: Job, future: Future[Chain | None]) -> Job | None:
        with self._surviving():
            chain = future.result()
        if chain is None:  # that worker is now the idle one, and gets the next turn
            return job._replace(attempts=job.attempts + 1)
        chain.draws[:0] = job.chain.draws
        job.batch.chains[chain.number] = chain
        job.batch.save(chain, stopping=self.stopping.is_set())
        if chain.finished:
            self._running.discard((job.batch.name, chain.number))
            return None
        return Job(job.batch, chain, job.pace.after(chain.seconds - job.chain.seconds))

    def _data_for(self, job: Job) -> Any:
        return job.batch.task.data if job.attempts else None

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except self._deaths as error:
            raise WorkerLostError(
                f"A worker was lost ({type(error).__name__}), perhaps for want of memory."
            ) from error


class _Cluster(_Pool):
    """Each array is scattered once, and turns only refer to it. Dask reruns the turn of a dead worker."""

    def __init__(self, client: Any) -> None:
        from distributed import KilledWorker

        super().__init__(client.get_executor(pure=False))
        self._client, self._deaths = client, (KilledWorker, CancelledError, TimeoutError, ConnectionError)
        self._scattered: dict[RelationalArray, Any] = {}

    def submit(self, job: Job) -> Future[Chain | None]:
        # The state of a very large array's chain has no other way to travel.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return super().submit(job)

    def collect(self, job: Job, future: Future[Chain | None]) -> Job | None:
        lost = future.cancelled() or isinstance(future.exception(), CancelledError)
        if lost and job.attempts < _MOST_ATTEMPTS:  # the last copy of its data died with a worker
            return job._replace(attempts=job.attempts + 1)
        return super().collect(job, future)

    def close(self) -> None:
        super().close()
        self._scattered.clear()

    def _data_for(self, job: Job) -> Any:
        data = job.batch.task.data
        if data not in self._scattered or self._scattered[data].status != "finished":
            self._scattered[data] = self._client.scatter(data, broadcast=True, hash=False)
        return self._scattered[data]


def _is_dask(executor: object) -> bool:
    return hasattr(executor, "get_executor")
