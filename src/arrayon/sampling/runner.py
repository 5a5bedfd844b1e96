"""Runs the chains of many fits on threads or on an executor, with progress, a time budget and checkpoints."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from threadpoolctl import threadpool_limits

from arrayon.data.relational import RelationalArray
from arrayon.models.contract import Draw, Model, Sampler, Schedule
from arrayon.sampling import remote
from arrayon.sampling.chain import Chain, new_chain, run_chain
from arrayon.sampling.checkpoint import Checkpoints
from arrayon.sampling.clock import Clock, running_clock
from arrayon.sampling.pace import Pace

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.6
_SHORTEST_LAST_CHAIN = 0.6


@dataclass(frozen=True, eq=False)
class Task:
    """One fit's chains."""

    model: Model
    data: RelationalArray
    schedule: Schedule
    key: tuple[int, ...] = ()
    """Sets its seeds apart from those of the other tasks of a run."""
    weight: float = 1.0
    """Its part of a time budget."""


@dataclass
class Runner:
    seed: int
    jobs: int | None = None
    executor: Any = None
    checkpoints: Checkpoints | None = None
    report: Callable[[float], None] = lambda done: None
    """Is told the share of a run that is done."""
    interrupted: bool = field(default=False, init=False)

    @property
    def workers(self) -> int:
        return self.jobs or remote.count_workers(self.executor) or os.process_cpu_count() or 1

    def run(self, tasks: Sequence[Task], seconds: float | None = None) -> list[list[Draw]]:
        """Each task's draws, chain after chain. Ctrl-C sets `interrupted`, and may leave any without draws;
        running out of time may leave any but the first.
        """
        batches = [_Batch(task, self) for task in tasks]
        # BLAS adds in an order that depends on its threads, and they would compete with ours.
        with running_clock() as clock, threadpool_limits(1), self._pool() as pool:
            dispatcher = _Dispatcher(self, batches, pool, clock, seconds)
            try:
                dispatcher.run()
            except KeyboardInterrupt:
                self.interrupted = True
            finally:
                dispatcher.halt()
        return [[draw for chain in batch.chains for draw in list(chain.draws)] for batch in batches]

    @contextmanager
    def _pool(self) -> Iterator[Any]:
        if self.executor is not None:
            yield remote.as_executor(self.executor)
            return
        pool = ThreadPoolExecutor(self.workers, "arrayon")
        try:
            yield pool
        finally:
            pool.shutdown(wait=False)


def run_chains(
    model: Model,
    data: RelationalArray,
    schedule: Schedule,
    *,
    seed: int,
    jobs: int,
) -> list[Draw]:
    """One fit's draws, with nothing else asked for."""
    runner = Runner(seed, jobs)
    draws = runner.run([Task(model, data, schedule)])[0]
    if runner.interrupted:
        raise KeyboardInterrupt
    return draws


class _Batch:
    """A task under way."""

    def __init__(self, task: Task, runner: Runner) -> None:
        self.task, self.parcel = task, remote.Parcel(task.model, task.data)
        self.chains = [
            (runner.checkpoints and runner.checkpoints.read(task.key, number))
            or new_chain(runner.seed, task.key, number)
            for number in range(task.schedule.chains)
        ]
        self.deadline = math.inf
        self._lock = threading.Lock()
        self._sampler: Sampler[Any] | None = None

    def sampler(self) -> Sampler[Any]:
        with self._lock:
            self._sampler = self._sampler or self.task.model.bind(self.task.data)
            return self._sampler

    def release_if_done(self) -> None:
        if all(chain.finished for chain in self.chains):
            self._sampler = None

    def done(self) -> float:
        return sum(chain.position for chain in self.chains) / (
            len(self.chains) * Pace(self.task.schedule).length
        )


class _Dispatcher:
    """Keeps one chain in flight for each worker, so that each can be paced when it starts."""

    def __init__(
        self, runner: Runner, batches: list[_Batch], pool: Any, clock: Clock, seconds: float | None
    ) -> None:
        self.runner, self.batches, self.pool, self.clock, self.seconds = runner, batches, pool, clock, seconds
        self.workers = runner.workers
        self.waiting = deque(
            (batch, chain) for batch in batches for chain in batch.chains if not chain.finished
        )
        self.flying: dict[Future[Chain | None], tuple[_Batch, Chain, Pace]] = {}
        self.stop = threading.Event()

    def run(self) -> None:
        total = sum(batch.task.weight for batch in self.batches)
        while self.waiting or self.flying:
            while self.waiting and len(self.flying) < self.workers:
                batch, chain = self.waiting.popleft()
                pace = self._pace(batch, chain)
                if pace is not None:
                    self._submit(batch, chain, pace, with_data=False)
            for future in wait(self.flying, _POLL_SECONDS, FIRST_COMPLETED).done:
                self._collect(future.result(), *self.flying.pop(future))
            done = sum(batch.task.weight * batch.done() for batch in self.batches) / total
            self.runner.report(done if self.seconds is None else self.clock.now() / self.seconds)

    def halt(self) -> None:
        """Give running chains a moment to save themselves."""
        self.stop.set()
        wait([future for future in self.flying if not future.cancel()], _GRACE_SECONDS)

    def _submit(self, batch: _Batch, chain: Chain, pace: Pace, *, with_data: bool) -> None:
        if self.runner.executor is None:
            future = self.pool.submit(self._run_here, batch, chain, pace)
        else:
            parcel = batch.parcel if with_data else None
            future = self.pool.submit(remote.run_there, batch.parcel.name, parcel, chain, pace)
        self.flying[future] = batch, chain, pace

    def _run_here(self, batch: _Batch, chain: Chain, pace: Pace) -> Chain:
        began, checkpoints = self.clock.now(), self.runner.checkpoints
        sampler = batch.sampler()

        def go_on(chain: Chain) -> bool:
            stopping = self.stop.is_set()
            if checkpoints is not None and (
                stopping or chain.finished or checkpoints.is_due(batch.task.key, chain)
            ):
                checkpoints.write(batch.task.key, chain)
            return not stopping

        return run_chain(sampler, chain, pace.after(self.clock.now() - began), self.clock, go_on)

    def _collect(self, result: Chain | None, batch: _Batch, chain: Chain, pace: Pace) -> None:
        if result is None:  # the worker has not seen this data, and is now the idle one
            self._submit(batch, chain, pace, with_data=True)
            return
        batch.chains[chain.number] = result
        batch.release_if_done()
        if self.runner.executor is not None and self.runner.checkpoints is not None:
            self.runner.checkpoints.write(batch.task.key, result)

    def _pace(self, batch: _Batch, chain: Chain) -> Pace | None:
        """None if too little time is left: a chain much shorter than the others would be worse than none."""
        schedule, now = batch.task.schedule, self.clock.now()
        if self.seconds is None:
            return Pace(schedule)
        if batch.deadline == math.inf:
            to_come = sum(other.task.weight for other in self.batches[self.batches.index(batch) :])
            batch.deadline = now + (self.seconds - now) * batch.task.weight / to_come
        left, lengths = (
            batch.deadline - now,
            [other.seconds for other in batch.chains if other.finished and other.draws],
        )
        is_late = now > self.seconds and batch is not self.batches[0]
        if is_late or (lengths and left < _SHORTEST_LAST_CHAIN * min(lengths)):
            chain.finished = True
            batch.release_if_done()
            return None
        turns_left = math.ceil(schedule.chains / self.workers) - chain.number // self.workers
        return Pace(schedule, share=left / turns_left, limit=left)
