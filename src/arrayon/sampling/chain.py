"""One chain: the loop that every model runs, on a thread or on another machine."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arrayon.models.contract import Draw, Task
from arrayon.models.sampled import Sampler
from arrayon.sampling.clock import Clock
from arrayon.sampling.pace import Pace


@dataclass
class Chain:
    """All that a chain needs to go on from where it is, as plain data."""

    number: int
    generator: dict[str, Any]
    state: Any = None
    iterations: int = 0
    position: float = 0.0
    seconds: float = 0.0
    finished: bool = False
    draws: list[Draw] = field(default_factory=list)
    n_drawn: int = 0
    """More than the draws, while a worker runs a chain whose earlier draws stayed at home."""
    keeps_state: bool = False


def new_chain(seed: int, task: Task, number: int) -> Chain:
    generator = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(*task.key, number)))
    state = copy.deepcopy(task.starts[number]) if number < len(task.starts) else None
    return Chain(number, dict(generator.state), state, keeps_state=task.keeps_states)


def run_chain(
    sampler: Sampler[Any], chain: Chain, pace: Pace, clock: Clock, go_on: Callable[[Chain], bool]
) -> Chain:
    """Advance until the pace is met, or until `go_on`, which sees the chain after each iteration, says no."""
    rng = np.random.Generator(np.random.PCG64(0))
    rng.bit_generator.state = chain.generator
    began, earlier = clock.now(), chain.seconds
    if chain.iterations == 0:
        chain.state = sampler.start(rng) if chain.state is None else sampler.adopt(chain.state)
    pace, resumed_at, iterations = pace.after(clock.now() - began), chain.position, 0
    started = clock.now()
    while not chain.finished:
        chain.state = sampler.advance(chain.state, rng, pace.warmed(chain.position))
        now, iterations = clock.now(), iterations + 1
        chain.iterations, chain.seconds = chain.iterations + 1, earlier + now - began
        chain.position = max(chain.position, pace.position(resumed_at, iterations, now - started))
        if pace.draws_due(chain.position) > chain.n_drawn:
            where = {"chain": chain.number, "iteration": chain.iterations, "seconds": chain.seconds}
            chain.draws.append({**sampler.record(chain.state), **where})
            chain.n_drawn += 1
        chain.generator = dict(rng.bit_generator.state)
        if chain.position >= pace.length:
            chain.finished, chain.state = True, chain.state if chain.keeps_state else None
        if not go_on(chain):
            break
    return chain
