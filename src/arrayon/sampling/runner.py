"""Runs the chains of many fits on threads or on an executor, with progress, a time budget and checkpoints."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from arrayon.data.relational import RelationalArray
from arrayon.models.budget import Schedule
from arrayon.models.contract import Draw, Run, Task
from arrayon.models.sampled import SampledModel
from arrayon.sampling import remote
from arrayon.sampling.batch import Batch
from arrayon.sampling.chain import Chain
from arrayon.sampling.checkpoint import Checkpoints
from arrayon.sampling.clock import Clock, running_clock
from arrayon.sampling.pace import Pace
from arrayon.sampling.workers import Job, Threads, Workers
from arrayon.threads import one_blas_thread

_POLL_SECONDS = 0.1
_SHORTEST_LAST_CHAIN = 0.6
"""As a share of the shortest chain so far."""


@dataclass
class Runner:
    seed: int
    jobs: int | None = None
    executor: Any = None
    checkpoints: Checkpoints | None = None
    report: Callable[[float], None] = lambda done: None
    """Is told the share of a run that is done."""
    interruption: BaseException | None = field(default=None, init=False)
    """What broke a run off: Ctrl-C, or the loss of a worker."""

    @property
    def workers(self) -> int:
        return self.jobs or remote.count_workers(self.executor) or os.process_cpu_count() or 1

    def run(self, tasks: Sequence[Task], seconds: float | None = None) -> list[Run]:
        """An `interruption` may leave any task without draws; running out of time, any but the first."""
        batches = [Batch(task, self.seed, self.checkpoints) for task in tasks]
        with running_clock() as clock, one_blas_thread(), closing(self._workers(clock)) as workers:
            dispatcher = _Dispatcher(self, batches, workers, clock, seconds)
            try:
                dispatcher.run()
            except (KeyboardInterrupt, remote.WorkerLostError) as interruption:
                self.interruption = interruption
            finally:
                dispatcher.halt()
        return [batch.outcome() for batch in batches]

    def raise_if_interrupted(self) -> None:
        if self.interruption is not None:
            raise self.interruption

    def _workers(self, clock: Clock) -> Workers:
        return Threads(self.workers, clock) if self.executor is None else remote.workers_of(self.executor)


def run_chains(
    model: SampledModel, data: RelationalArray, schedule: Schedule, *, seed: int, jobs: int
) -> list[Draw]:
    """One fit's draws, with nothing else asked for."""
    runner = Runner(seed, jobs)
    draws = runner.run([Task(model, data, schedule)])[0].draws
    runner.raise_if_interrupted()
    return draws


class _Dispatcher:
    """Keeps one chain in flight for each worker, so that each can be paced when it starts."""

    def __init__(
        self, runner: Runner, batches: list[Batch], workers: Workers, clock: Clock, seconds: float | None
    ) -> None:
        self.batches, self.workers, self.clock, self.seconds = batches, workers, clock, seconds
        self.at_once, self.report = runner.workers, runner.report
        self.waiting = deque(
            (batch, chain) for batch in batches for chain in batch.chains if not chain.finished
        )
        self.flying: dict[Future[Chain | None], Job] = {}

    def run(self) -> None:
        total = sum(batch.task.weight for batch in self.batches)
        while self.waiting or self.flying:
            while self.waiting and len(self.flying) < self.at_once:
                batch, chain = self.waiting.popleft()
                if (pace := self._pace(batch, chain)) is not None:
                    self._submit(Job(batch, chain, pace))
            for future in wait(self.flying, _POLL_SECONDS, FIRST_COMPLETED).done:
                job = self.flying.pop(future)
                if (rest := self.workers.collect(job, future)) is not None:
                    self._submit(rest)
                job.batch.release_if_done()
            done = sum(batch.task.weight * batch.done() for batch in self.batches) / total
            self.report(done if self.seconds is None else self.clock.now() / self.seconds)

    def halt(self) -> None:
        """Give running chains a moment to come back and be saved."""
        self.workers.stopping.set()
        with suppress(KeyboardInterrupt):  # a second Ctrl-C only ends the wait
            wait(self.flying, self.workers.grace_seconds)
        for future, job in self.flying.items():
            if not future.cancel() and future.done() and future.exception() is None:
                self.workers.collect(job, future)

    def _submit(self, job: Job) -> None:
        self.flying[self.workers.submit(job)] = job

    def _pace(self, batch: Batch, chain: Chain) -> Pace | None:
        """None if too little time is left: a chain much shorter than the others would be worse than none."""
        schedule, now = batch.task.schedule, self.clock.now()
        if self.seconds is None:
            return Pace(schedule)
        if batch.deadline == math.inf:
            to_come = sum(other.task.weight for other in self.batches[self.batches.index(batch) :])
            batch.deadline = now + (self.seconds - now) * batch.task.weight / to_come
        left = batch.deadline - now
        lengths = [other.seconds for other in batch.chains if other.finished and other.draws]
        is_late = now > self.seconds and batch is not self.batches[0]
        if is_late or (lengths and left < _SHORTEST_LAST_CHAIN * min(lengths)):
            chain.finished = True
            batch.release_if_done()
            return None
        turns_left = math.ceil(schedule.chains / self.at_once) - chain.number // self.at_once
        return Pace(schedule, share=left / turns_left, limit=left)
