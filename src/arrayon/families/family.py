"""What a family of distributions provides: to answers, to block models and to latent-variable models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from arrayon.arrays import Bools, Floats, Ints
from arrayon.families.conjugate import NO_VALUE, BlockPrior
from arrayon.families.laws import Law
from arrayon.families.quantiles import quantile
from arrayon.families.wild import Fences
from arrayon.mcmc.whitened import Scale

if TYPE_CHECKING:
    from arrayon.data.relational import RelationalArray
    from arrayon.families.poisson import PoissonLink

type Parameters = Mapping[str, Any]
"""A family's own parameters in a latent-variable model, such as its `noise`."""

NOISE = Scale(0.5, 1.0)
"""In standard units, or for counts as the dispersion."""


@dataclass(frozen=True)
class Family(ABC):
    """Its fields are constants from the training cells, such as their unit, and are saved with a fit.

    A *mean* is a number for each cell or, with `n_chances`, a row of chances.
    """

    fences: Fences | None = field(default=None, kw_only=True)
    """For a family that sets wild cells aside."""
    pins_loops: bool = field(default=True, kw_only=True, repr=False)
    """Whether a self-pair is surely `zero` in data without self-loops. Fits of format 1 predict otherwise."""

    needs: ClassVar[str]
    """What a value must be, for messages."""
    finite: ClassVar[bool] = False
    """Whether there are so few values that a cell's mean is its whole law."""
    ordered: ClassVar[bool] = True
    """Whether values have quantiles."""
    continuous: ClassVar[bool] = False
    """Whether values have a density, which a model can raise without limit at a tie."""
    zero_is_absence: ClassVar[bool] = True
    """Whether a zero that the data states means no link, as an unlisted one does."""
    is_link: ClassVar[bool] = False
    """Whether a value only says that there is a link."""
    poisson_link: ClassVar[type[PoissonLink] | None] = None

    @classmethod
    @abstractmethod
    def of(cls, data: RelationalArray) -> Self: ...

    @staticmethod
    @abstractmethod
    def allows(values: Floats, data: RelationalArray) -> Bools: ...

    def has_mass(self, values: Floats) -> Bools:
        """Whether each value has a probability of its own, and not only a density."""
        return np.ones(len(values), bool)

    def are_wild(self, values: Floats) -> Bools:
        return (
            np.zeros(len(values), bool)
            if self.fences is None
            else self.fences.exclude(values) & (values != 0)
        )

    def or_wild(self, law: Law) -> Law:
        """A law of the usual values, with the chance of a wild one added."""
        return law

    def with_zero_first(self, data: RelationalArray) -> RelationalArray:
        """The array with `zero` stored as 0, so that it need not be listed."""
        return data

    def shown(self, values: np.ndarray) -> np.ndarray:
        """Stored values as users write them."""
        return values.astype(np.int64)

    def as_guessed(self, values: Floats) -> np.ndarray:
        """As `shown`, for a `best_guess`."""
        return values

    def as_given(self, values: Floats) -> np.ndarray:
        """The same, or NaN, in the type that the source had."""
        return values

    def stabilised(self, values: Floats) -> Floats:
        """Values or means, on a scale where a difference counts about the same at any level."""
        return np.sqrt(values)

    def profile(self, values: Floats) -> Floats:
        """Features along a new last axis, by which cells can be compared."""
        return self.stabilised(values)[..., None]

    # Answers

    @property
    def zero(self) -> float:
        """The stored value that means no link, or NaN if every value is one."""
        return 0.0

    @property
    def n_chances(self) -> int:
        return 0

    @property
    def shift_basis(self) -> Floats:
        """A row for each way in which evidence can move a cell: a typical step, as `Law.shifted` takes it."""
        return np.ones((1, 1))

    def law_of(self, mean: Floats) -> Law:
        """For a `finite` family."""
        raise NotImplementedError

    def mean_of(self, value: float) -> Any:
        """The mean of a cell that is sure of a value."""
        return value

    def quantile(self, law: Law, level: float) -> Any:
        """Of the mixture over draws, as users write it. For an `ordered` family."""
        return quantile(law, level, True)

    def predicted(self, mean: Floats) -> Floats:
        """What users are told of a mean."""
        return mean

    def best_guess(self, mean: Floats) -> np.ndarray:
        """One stored value, or a number between them, for each cell."""
        return mean

    def link_strength(self, mean: Floats) -> dict[str, Any]:
        """Columns whose `mean` ranks cells as links."""
        return {"mean": self.predicted(mean)}

    def columns(self, mean: Floats, low: Floats, high: Floats) -> dict[str, Any]:
        """A table of means, and of the ends of an interval for what is `predicted`."""
        return {"mean": self.predicted(mean), "mean_low": low, "mean_high": high}

    def scores(self, mean: Floats, values: Floats, weights: Floats | None) -> dict[str, float]:
        errors = self.best_guess(mean) - values
        squared, absolute = (float(np.average(own, weights=weights)) for own in (errors**2, np.abs(errors)))
        return {"rmse": squared**0.5, "mae": absolute}

    # Blocks: a cell falls in a class, and one of the last class may also have a value. See `conjugate`.

    value: ClassVar[int] = NO_VALUE

    @property
    def has_block_means(self) -> bool:
        """Whether `block_means` is exact. Otherwise means come from drawn parameters."""
        return True

    @property
    def classes(self) -> int:
        return 2

    def class_of(self, values: Floats) -> Ints:
        return (values != 0).astype(np.intp)

    def value_statistics(self, values: Floats) -> Floats:
        return np.empty((len(values), 0))

    def value_hyperprior(self) -> list[tuple[float, float]]:
        """The centre and spread of each normal prior, in the order of `conjugate.refresh`."""
        return []

    def value_parameters(self, natural: Floats, prior: BlockPrior) -> Floats:
        """A row a block, for `block_law`."""
        return natural[:, :0]

    def repeats(self, values: Floats) -> Floats:
        """Rows of a value and how often it occurs, where a likelihood needs more than their sums."""
        return np.empty((0, 2))

    @abstractmethod
    def block_means(self, chances: Floats, value: Floats) -> Floats:
        """From the posterior means of the classes' chances and of the value."""

    @abstractmethod
    def block_law(self, chances: Floats, parameters: Floats) -> Law: ...

    # Latent variables: a cell has a latent value in each channel.

    amplitude: ClassVar[float] = 1.0
    """A typical spread of latent values: wider for logits than for standardised values."""
    cost: ClassVar[int] = 2
    """Of the likelihood of one latent value, as a multiple of a logit's."""
    latent_unit: ClassVar[str]
    """What the first channel measures."""
    kernel: ClassVar[Any]
    """Of `latent`, `targets`, `settings`, `slopes` and `terms`. Unless `terms` is empty, it adds to that each
    cell's part of the log-likelihood that depends on `latent`, which has a row a channel and is overwritten
    by the gradient. Targets are NaN where unobserved. It adds the gradient for the `settings` to `slopes`.
    """

    @property
    def channels(self) -> int:
        return 1

    @property
    def n_parameters(self) -> int:
        return 1

    @property
    def channel_names(self) -> list[str]:
        """What follows an effect's name in each channel."""
        return [""]

    @property
    def effect_scale(self) -> str:
        return self.latent_unit

    def effect_units(self, parameters: Parameters) -> Floats:
        """For each channel, a latent unit on that scale."""
        return np.ones(self.channels)

    def latent_noise(self, parameters: Parameters) -> float:
        """The variance of the noise around a latent value in the last channel."""
        return np.pi**2 / 3

    def targets(self, values: Floats) -> Floats:
        return np.array([values], np.float32)

    def parameters(self, whitened: Floats) -> Parameters:
        return {"noise": NOISE.at(whitened[0])}

    def settings(self, parameters: Parameters) -> Floats:
        return np.array([parameters["noise"]])

    def remainder(self, parameters: Parameters, valued: int, repeats: Floats, slopes: Floats) -> float:
        """The terms that `kernel` leaves out, for so many cells with a value. It too adds to `slopes`."""
        return 0.0

    def whitened_gradient(self, parameters: Parameters, slopes: Floats) -> Floats:
        return NOISE.spread * slopes[:1]

    @abstractmethod
    def base_levels(self, targets: Floats) -> Floats:
        """For each channel, the one latent value that suits all cells best."""

    @abstractmethod
    def latent_law(self, latent: Floats, draws: Sequence[Parameters]) -> Law:
        """`latent` is `(channels, draws, cells)`, in double precision."""


def by_draw(draws: Sequence[Parameters], name: str) -> Floats:
    """A parameter, with an axis of one for the cells."""
    return np.array([draw[name] for draw in draws])[:, None]


def smoothed_mean(targets: Floats) -> float:
    seen = targets[~np.isnan(targets)]
    return float(seen.sum(dtype=np.float64) + 0.5) / (len(seen) + 1)


def count_repeats(values: Floats) -> Floats:
    return np.column_stack(np.unique(values[values > 0], return_counts=True)).astype(float)


def are_whole_below(values: Floats, limit: float) -> Bools:
    return (values >= 0) & (values < limit) & (values == np.floor(values))
