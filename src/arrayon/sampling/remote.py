"""Chains on someone else's workers: any `concurrent.futures.Executor`, or a Dask client.

A chain is first sent without its data. A worker that has not seen the data says so, is sent it, and keeps
it for the chains that follow. A worker that replaces a dead one needs no other care.
"""

import threading
import uuid
from collections import OrderedDict
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

from threadpoolctl import threadpool_limits

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError
from arrayon.models.contract import Model, Sampler
from arrayon.sampling.chain import Chain, run_chain
from arrayon.sampling.clock import running_clock
from arrayon.sampling.pace import Pace

_SAMPLERS_KEPT = 2
_samplers: OrderedDict[str, Sampler[Any]] = OrderedDict()
_lock = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    model: Model
    data: RelationalArray
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


def check_executor(executor: object) -> None:
    if not (executor is None or isinstance(executor, Executor) or _is_dask(executor)):
        raise ArrayonError(
            f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}."
        )


def as_executor(executor: Any) -> Executor:
    return executor.get_executor(pure=False) if _is_dask(executor) else executor


def count_workers(executor: Any) -> int | None:
    """How many chains an executor can run at once, if it tells."""
    return (
        sum(executor.nthreads().values()) if _is_dask(executor) else getattr(executor, "_max_workers", None)
    )


def run_there(name: str, parcel: Parcel | None, chain: Chain, pace: Pace) -> Chain | None:
    """On a worker: the finished chain, or None if the data must be sent first."""
    with running_clock() as clock, threadpool_limits(1):
        with _lock:
            if name not in _samplers:
                if parcel is None:
                    return None
                _samplers[name] = parcel.model.bind(parcel.data)
            sampler = _samplers[name]
            if len(_samplers) > _SAMPLERS_KEPT:
                _samplers.popitem(last=False)
        return run_chain(sampler, chain, pace.after(clock.now()), clock, lambda _: True)


def _is_dask(executor: object) -> bool:
    return hasattr(executor, "get_executor")
