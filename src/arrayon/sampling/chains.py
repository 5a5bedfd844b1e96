"""Runs any model's chains on threads."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from arrayon.data.relational import RelationalArray
from arrayon.models.contract import Draw, Model, Sampler, Schedule
from arrayon.sampling.clock import Clock, running_clock
from arrayon.sampling.pace import Pace, thinned

_POLL_SECONDS = 0.1
_EARLIEST_DEADLINE = 1e-3


def run_chains(
    model: Model,
    data: RelationalArray,
    schedule: Schedule,
    *,
    seed: int,
    jobs: int,
    seconds: float | None = None,
    report: Callable[[float], None] = lambda done: None,
) -> list[Draw]:
    """The draws of all chains, in order, each with its `chain`, `iteration` and `seconds` added.

    `report` is told the share of the work that is done. Ctrl-C returns the draws so far, if there are any.
    """
    schedule = thinned(schedule, model.draw_bytes(data))
    jobs = min(jobs, schedule.chains)
    # BLAS adds in an order that depends on its threads, and they would compete with ours.
    with running_clock() as clock, threadpool_limits(1), ThreadPoolExecutor(jobs) as pool:
        run = _Run(model.bind(data), schedule, seed, jobs, seconds, clock)
        futures = [pool.submit(run.chain, number) for number in range(schedule.chains)]
        try:
            pending = set(futures)
            while pending:
                finished, pending = wait(pending, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                report(run.done())
        except KeyboardInterrupt:
            if not any(run.draws):
                raise
        finally:
            run.stop.set()
    return [draw for chain in run.draws for draw in chain]


class _Run:
    def __init__(
        self,
        sampler: Sampler[Any],
        schedule: Schedule,
        seed: int,
        jobs: int,
        seconds: float | None,
        clock: Clock,
    ) -> None:
        self.sampler, self.schedule, self.seed = sampler, schedule, seed
        self.jobs, self.seconds, self.clock = jobs, seconds, clock
        self.stop = threading.Event()
        self.draws: list[list[Draw]] = [[] for _ in range(schedule.chains)]
        self.progress = np.zeros(schedule.chains)
        self.shortest_chain = math.inf

    def done(self) -> float:
        return float(self.progress.mean()) if self.seconds is None else self.clock.now() / self.seconds

    def chain(self, number: int) -> None:
        began = self.clock.now()
        if self.stop.is_set() or not self._has_time_for(number):
            return
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(number,)))
        state = self.sampler.start(rng)
        pace, started = self._pace(number), self.clock.now()
        iterations, position, kept = 0, 0.0, self.draws[number]
        while position < pace.length and not self.stop.is_set():
            state = self.sampler.advance(state, rng, pace.warmed(position))
            iterations += 1
            now = self.clock.now()
            position = max(position, pace.position(iterations, now - started))
            if pace.draws_due(position) > len(kept):
                where = {"chain": number, "iteration": iterations, "seconds": now}
                kept.append({**self.sampler.record(state), **where})
            self.progress[number] = position / pace.length
        self.shortest_chain = min(self.shortest_chain, self.clock.now() - began)

    def _has_time_for(self, number: int) -> bool:
        """A chain much shorter than the others would be worse than none."""
        if self.seconds is None or number < self.jobs:
            return True
        return self.seconds - self.clock.now() > self.shortest_chain / 2

    def _pace(self, number: int) -> Pace:
        if self.seconds is None:
            return Pace(self.schedule)
        left = max(self.seconds - self.clock.now(), _EARLIEST_DEADLINE)
        turns_left = math.ceil(self.schedule.chains / self.jobs) - number // self.jobs
        return Pace(self.schedule, share=left / turns_left, limit=left)
