"""Where chains run: what the dispatcher asks of any workers, and this process's own threads."""

import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ClassVar, NamedTuple

from arrayon.sampling.batch import Batch
from arrayon.sampling.chain import Chain, run_chain
from arrayon.sampling.clock import Clock
from arrayon.sampling.pace import Pace


class Job(NamedTuple):
    batch: Batch
    chain: Chain
    pace: Pace
    attempts: int = 0
    """How often it has come back for want of its data."""


class Workers(ABC):
    grace_seconds: ClassVar[float]
    """How long to wait for running chains once they are told to stop."""

    def __init__(self) -> None:
        self.stopping = threading.Event()

    @abstractmethod
    def submit(self, job: Job) -> Future[Chain | None]: ...

    @abstractmethod
    def collect(self, job: Job, future: Future[Chain | None]) -> Job | None:
        """Put the outcome in the job's batch, and return what is left of the job."""

    def close(self) -> None:
        self.stopping.set()


class Threads(Workers):
    """A chain runs to its end, changes in place and saves itself."""

    grace_seconds = 0.6

    def __init__(self, count: int, clock: Clock) -> None:
        super().__init__()
        self._pool, self._clock = ThreadPoolExecutor(count, "arrayon"), clock

    def submit(self, job: Job) -> Future[Chain | None]:
        return self._pool.submit(self._run, job)

    def collect(self, job: Job, future: Future[Chain | None]) -> None:
        future.result()

    def close(self) -> None:
        super().close()
        self._pool.shutdown(wait=False)

    def _run(self, job: Job) -> Chain:
        began, sampler = self._clock.now(), job.batch.sampler()

        def go_on(chain: Chain) -> bool:
            job.batch.save(chain, stopping=(stopping := self.stopping.is_set()))
            return not stopping

        return run_chain(sampler, job.chain, job.pace.after(self._clock.now() - began), self._clock, go_on)
