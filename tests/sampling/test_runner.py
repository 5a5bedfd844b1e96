"""The chain loop, with a model that only counts, so that time and failures are the test's to arrange."""

import _thread
from dataclasses import dataclass, field

import numpy as np
import pytest

from arrayon.models.budget import Schedule
from arrayon.models.contract import Task
from arrayon.models.sampled import Sampler
from arrayon.sampling import clock
from arrayon.sampling.runner import Runner

SCHEDULE = Schedule(chains=4, warmup=10, draws=5, thin=2)


@dataclass
class Ticker(Sampler):
    """Each iteration takes a second on the clock of `ticking`."""

    seconds: float = 0.0
    warmed: list = field(default_factory=list)
    interrupt_at: float = np.inf

    def bind(self, data):
        return self

    def start(self, rng):
        return 0

    def advance(self, state, rng, warmed):
        self.seconds += 1
        self.warmed.append(warmed)
        if self.seconds == self.interrupt_at:
            _thread.interrupt_main()
        return state + 1

    def record(self, state):
        return {"state": state}


@pytest.fixture
def ticker(monkeypatch):
    ticker = Ticker()
    monkeypatch.setattr(clock.Clock, "now", lambda _: ticker.seconds)
    return ticker


def test_a_schedule_is_followed_to_the_iteration(ticker):
    ((draws, _),) = Runner(0, 1).run([Task(ticker, None, SCHEDULE)])
    assert [(draw["chain"], draw["state"]) for draw in draws] == [
        (c, s) for c in range(4) for s in range(12, 21, 2)
    ]
    assert ticker.warmed[:20] == [step / 10 for step in range(10)] + [1] * 10


@pytest.mark.parametrize(("seconds", "chains"), [(400, 4), (40, 4), (7, 2), (3.5, 1)])
def test_a_time_budget_is_spent_and_kept(ticker, seconds, chains):
    ((draws, _),) = Runner(0, 1).run([Task(ticker, None, SCHEDULE)], seconds)
    assert 0.8 * seconds <= ticker.seconds <= seconds
    assert len({draw["chain"] for draw in draws}) == chains


def test_tasks_share_a_time_budget_by_weight(ticker):
    (heavy, _), (light, _) = Runner(0, 1).run(
        [Task(ticker, None, SCHEDULE, weight=weight) for weight in (3, 1)], 800
    )
    assert heavy[-1]["state"] / light[-1]["state"] == pytest.approx(3, rel=0.1)


def test_ctrl_c_keeps_the_draws_so_far():
    runner = Runner(0, 1)
    ((draws, _),) = runner.run([Task(Ticker(interrupt_at=15), None, Schedule(2, 10, 10**7))])
    assert isinstance(runner.interruption, KeyboardInterrupt)
    assert 4 <= len(draws) < 10**7


def test_compilation_stops_the_clock(monkeypatch):
    ticks = iter(range(100))
    monkeypatch.setattr(clock.time, "perf_counter", lambda: next(ticks))
    watch = clock.Clock()
    watch.on_start(None)
    assert [watch.now(), watch.now(), next(ticks), next(ticks)] == [1, 1, 2, 3]
    watch.on_end(None)
    assert watch.now() == 2
