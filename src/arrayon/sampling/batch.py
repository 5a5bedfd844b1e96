"""A fit's chains, as a task that is planned and as a batch that is under way."""

import math
import threading
import uuid
from typing import Any

from arrayon.models.contract import Run, Task
from arrayon.models.sampled import Sampler
from arrayon.sampling.chain import Chain, new_chain
from arrayon.sampling.checkpoint import Checkpoints
from arrayon.sampling.pace import Pace


class Batch:
    def __init__(self, task: Task, seed: int, checkpoints: Checkpoints | None) -> None:
        self.task, self.name, self.deadline = task, uuid.uuid4().hex, math.inf
        self.chains = [
            (checkpoints and checkpoints.read(task.key, number)) or new_chain(seed, task, number)
            for number in range(task.schedule.chains)
        ]
        self._checkpoints, self._lock = checkpoints, threading.Lock()
        self._sampler: Sampler[Any] | None = None

    def sampler(self) -> Sampler[Any]:
        with self._lock:
            self._sampler = self._sampler or self.task.model.bind(self.task.data)
            return self._sampler

    def release_if_done(self) -> None:
        if all(chain.finished for chain in self.chains):
            self._sampler = None

    def save(self, chain: Chain, *, stopping: bool) -> None:
        """Checkpoint a chain if it is time to."""
        checkpoints, key = self._checkpoints, self.task.key
        if checkpoints is not None and (stopping or chain.finished or checkpoints.is_due(key, chain)):
            checkpoints.write(key, chain)

    def outcome(self) -> Run:
        draws = [draw for chain in self.chains for draw in list(chain.draws)]
        return Run(draws, [chain.state for chain in self.chains if chain.finished and chain.draws])

    def done(self) -> float:
        return sum(chain.position for chain in self.chains) / (
            len(self.chains) * Pace(self.task.schedule).length
        )
