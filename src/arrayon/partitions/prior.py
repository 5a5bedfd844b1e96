"""The prior on partitions: its settings, the conjugate updates of those that are learned, and draws."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from arrayon.arrays import Floats, Rng
from arrayon.compiled import new
from arrayon.errors import ArrayonError, check_flag, check_positive, check_probability, check_whole
from arrayon.partitions import growth, tree
from arrayon.partitions import records as r
from arrayon.partitions.records import Process, Tape

MAX_BUDGET = 1000


@dataclass(frozen=True)
class PartitionPrior:
    """A setting that is None is learned: the budget under a gamma prior, the chances under beta priors."""

    ndim: int
    nested: bool = False
    budget: float | None = None
    coupling: float | None = None
    align: float | None = None
    merge: float | None = None
    budget_prior: tuple[float, float] = (2.0, 1.0)
    """Shape and rate."""
    coupling_prior: tuple[float, float] = (1.0, 1.0)
    align_prior: tuple[float, float] = (1.0, 1.0)
    merge_prior: tuple[float, float] = (1.0, 3.0)

    def __post_init__(self) -> None:
        check_whole("ndim", self.ndim, 2, 3)
        check_positive("budget", self.budget)
        if self.budget is not None and self.budget > MAX_BUDGET:
            raise ArrayonError(f"A budget of {self.budget:g} is past the limit of {MAX_BUDGET:,}.")
        for name in ("coupling", "align", "merge"):
            check_probability(name, getattr(self, name), optional=True)
        check_flag("nested", self.nested)

    def draw_process(self, rng: Rng, tally: Floats | None = None) -> Process:
        """Draw the learned settings given a tree's tally, or without one from their prior."""
        counts = [0.0] * r.N_TERMS if tally is None else tally.tolist()

        def chance(fixed: float | None, prior: tuple[float, float], yes: int, no: int) -> float:
            return rng.beta(prior[0] + counts[yes], prior[1] + counts[no]) if fixed is None else fixed

        shape, rate = self.budget_prior
        budget = self.budget or rng.gamma(shape + counts[r.JUMPS]) / (rate + counts[r.EXPOSURE])
        coupling = chance(self.coupling, self.coupling_prior, r.CONTINUED, r.RELEASED)
        align = chance(self.align, self.align_prior, r.ALIGNED, r.FRESH) if self.nested else 0.0
        merge = chance(self.merge, self.merge_prior, r.MERGED, r.UNMERGED) if self.nested else 0.0
        factors = [budget, 1, coupling, 1 - coupling, align, 1 - align, merge, 1 - merge, np.e]
        log_terms = np.log(factors, out=np.full(r.N_TERMS, -np.inf), where=np.greater(factors, 0))
        log_terms[r.EXPOSURE] = -budget
        return np.array((self.ndim, self.nested, budget, coupling, align, merge, log_terms), r.PROCESS)[()]


class Workspace(threading.local):
    """Scratch memory, one set for each thread. Nothing in it outlives the call that filled it."""

    def __init__(self) -> None:
        self.trees = new(tree.TREE, 1).view(np.ndarray)
        self.growths = new(growth.GROWTH, 1).view(np.ndarray)

    def field(self, name: str) -> Any:
        return self.trees[name][0]

    def load(self, process: Process, tape: Tape) -> None:
        if not tree.load(self.trees, process, tape):
            raise RuntimeError("The tape is not a valid history.")

    def tape(self) -> Tape:
        return self.field("tape")[: self.field("n_tape")].copy()

    def corners(self) -> Floats:
        """The loaded tree's blocks: `(blocks, 2, 3)`."""
        corners = np.empty((self.field("n_nodes"), 2, 3))
        return corners[: tree.leaves(self.trees, corners)]

    def draw_tape(self, process: Process, rng: Rng) -> Tape:
        growth.grow(self.growths, process, rng)
        return self.growths["tape"][0, : self.growths["n_events"][0]].copy()


workspace = Workspace()


def sample(
    ndim: int = 3,
    budget: float = 1.0,
    coupling: float = 1.0,
    nested: bool = False,
    seed: int | Rng | None = None,
    *,
    align: float = 0.5,
    merge: float = 0.25,
) -> Floats:
    """Draw a partition of the unit square or cube, as its blocks' near and far corners: `(blocks, 2, ndim)`.

    Args:
        ndim: 2 or 3.
        budget: How long the process runs.
        coupling: The chance that the blocks go on as one process after a jump. At 1 this is the cubic
            partitioning process of Nakano et al. (2021); at 0, without `nested`, the Mondrian process.
        nested: Add the aligned jumps, merges and recursion that make every partition possible.
        seed: A seed, or a generator to draw from.
        align: With `nested`, the chance that a jump stops at an earlier wall's coordinate.
        merge: With `nested`, the chance that two blocks that share a whole face merge.
    """
    if not isinstance(seed, np.random.Generator):
        check_whole("seed", seed, 0, optional=True)
    rng = np.random.default_rng(seed)
    process = PartitionPrior(ndim, nested, budget, coupling, align, merge).draw_process(rng)
    workspace.load(process, workspace.draw_tape(process, rng))
    return workspace.corners()[:, :, :ndim].copy()
