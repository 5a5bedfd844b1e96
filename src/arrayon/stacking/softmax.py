"""A factorisation that learns to pick each link's one end, given the other, from among all entities.

It is ComplEx with a softmax over all answers and a cubed-norm penalty (Lacroix et al. 2018). It is an
optimum and not a posterior, so it has no share of a stack's pool: it only advises the corrector.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints, Rng
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.errors import UnsupportedError
from arrayon.families import laws
from arrayon.models.budget import Budget
from arrayon.models.contract import Draw, Structure
from arrayon.models.newcomers import Blends
from arrayon.models.sampled import SampledModel, Sampler

_MOST_RANK = 128
"""Complex numbers in a vector."""
_PENALTY, _RATE, _START_SPREAD = 0.05, 0.1, 1e-3
"""Those of Lacroix et al., for Adagrad."""
_BATCHES, _MOST_BATCH_SCORES = 24, 2_000_000
_UNSEEN_ANSWERS = 0.3
"""Added to the answers that a question has, so that one without any still ranks them."""
EPOCHS = 20


@dataclass(frozen=True)
class SoftmaxFactorization(SampledModel):
    @property
    def name(self) -> str:
        return "softmax"

    def check(self, data: RelationalArray) -> None:
        if not data.family.is_link or data.unlisted != "zero" or data.undirected or data.n_nonzero == 0:
            raise UnsupportedError("It takes directed links.")

    def budget_for(self, data: RelationalArray) -> Budget:
        return Budget(math.inf, chains=1, short=EPOCHS, long=EPOCHS)

    def iteration_work(self, data: RelationalArray) -> float:
        sides = _sides(data)
        return 1e7 + sum(len(side.keys) * side.n_answers for side in sides) * (_rank(data) / 8 + 5)

    def draw_bytes(self, data: RelationalArray) -> int:
        return 8 * _rank(data) * sum(data.shape)

    def bind(self, data: RelationalArray) -> _Trainer:
        return _Trainer(data)

    def prior_draw(self, data: RelationalArray, rng: Rng) -> Draw:
        raise UnsupportedError("It has no prior to draw from.")

    def law(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> laws.Law:
        return laws.Bernoulli(np.tile(self.expect(data, draws, cells), (len(draws), 1)))

    def expect(self, data: RelationalArray, draws: Sequence[Draw], cells: Cells) -> Floats:
        """From the geometric mean of the links that each end's question expects there."""
        layout = {"axes": draws[-1]["ends"].tolist(), "shape": draws[-1]["shape"]}
        logs = [side.log_links(draws[-1]["vectors"], cells) for side in _sides(data, **layout)]
        return -np.expm1(-np.exp(np.mean(logs, axis=0, dtype=float)))

    def structure(self, data: RelationalArray, draws: Sequence[Draw]) -> Structure:
        return Structure(tuple(map(np.arange, data.shape)))

    def blend_newcomers(self, new_cells: Any, draw: Draw, rng: Rng) -> Blends:
        return []

    def grow(self, data: RelationalArray, draw: Draw, blends: Blends) -> Draw:
        """It stays as it is, and has no opinion of new entities."""
        return draw


class _Side:
    """The questions that ask for one end of a link, given its layer and its other end.

    All vectors are rows of one table: each set's entities, then the layers for each side.
    """

    def __init__(self, data: RelationalArray, ends: Sequence[int], side: int, shape: Sequence[int]) -> None:
        self.shape, self.given, self.asked = tuple(shape), ends[side], ends[1 - side]
        self.others = [axis for axis in range(data.ndim) if axis not in ends]
        offsets = [0, 0 if data.shared else shape[ends[0]]]
        self.first_given, self.n_answers = offsets[side], shape[self.asked]
        self.answers = slice(offsets[1 - side], offsets[1 - side] + self.n_answers)
        n_layers = math.prod(shape[axis] for axis in self.others)
        self.first_layer = offsets[1] + shape[ends[1]] + side * n_layers
        self.stop = self.first_layer + n_layers
        links = data.links[(data.links < shape).all(axis=1)]
        self.keys, rows = np.unique(self._keys(links), return_inverse=True)
        ones = np.ones(len(rows), np.float32)
        self.targets = sparse.csr_array(
            (ones, (rows, links[:, self.asked])), (len(self.keys), self.n_answers)
        )
        self.counts = np.bincount(rows).astype(np.float32)

    def rows(self, keys: Ints) -> tuple[Ints, Ints]:
        """Of each question's entity and layer."""
        layers, entities = np.divmod(keys, self.shape[self.given])
        return self.first_given + entities, self.first_layer + layers

    def scores(self, vectors: Floats, keys: Ints) -> tuple[Floats, Floats]:
        """The questions' vectors, and each answer's score less the best one's."""
        entities, layers = (vectors[own].view(np.complex64) for own in self.rows(keys))
        questions = (entities * layers).view(np.float32)
        scores = questions @ vectors[self.answers].T
        scores -= scores.max(axis=1, keepdims=True)
        return questions, scores

    def log_links(self, vectors: Floats, cells: Cells) -> Floats:
        found = np.full(len(cells), math.log(self.counts.mean() / self.n_answers))
        known = np.flatnonzero((cells < self.shape).all(axis=1))
        known = known[np.argsort(self._keys(cells[known]), kind="stable")]
        keys, starts, rows = np.unique(self._keys(cells[known]), return_index=True, return_inverse=True)
        counts = np.append(self.counts, 0)[find_keys(self.keys, keys)] + _UNSEEN_ANSWERS
        starts, step = np.append(starts, len(rows)), 1 + _MOST_BATCH_SCORES // self.n_answers
        for first in range(0, len(keys), step):
            some = slice(first, min(first + step, len(keys)))
            span, scores = slice(starts[some.start], starts[some.stop]), self.scores(vectors, keys[some])[1]
            picked = scores[rows[span] - first, cells[known[span], self.asked]]
            shifts = np.log(counts[some] / np.exp(scores, out=scores).sum(axis=1))
            found[known[span]] = picked + shifts[rows[span] - first]
        return found

    def _keys(self, cells: Cells) -> Ints:
        return keys_of(self.shape, cells, [*self.others, self.given])


def _sides(data: RelationalArray, axes: Sequence[int] = (), shape: Any = None) -> list[_Side]:
    shape = data.shape if shape is None else shape.tolist()
    return [_Side(data, axes or data.link_ends, side, shape) for side in range(2)]


def _rank(data: RelationalArray) -> int:
    return min(_MOST_RANK, 4 * max(data.shape))


@dataclass
class _State:
    vectors: Floats
    """Complex, as pairs of floats."""
    squares: Floats
    """Adagrad's sums."""
    log_likelihood: float = 0.0


class _Trainer(Sampler[_State]):
    def __init__(self, data: RelationalArray) -> None:
        self.data, self.sides = data, _sides(data)

    def start(self, rng: Rng) -> _State:
        vectors = _START_SPREAD * rng.standard_normal((self.sides[1].stop, 2 * _rank(self.data)), np.float32)
        return _State(vectors, np.zeros_like(vectors))

    def advance(self, state: _State, rng: Rng, warmed: float) -> _State:
        count = max(_BATCHES, *(len(side.keys) * side.n_answers // _MOST_BATCH_SCORES for side in self.sides))
        batches = [np.array_split(rng.permutation(len(side.keys)), count) for side in self.sides]
        state.log_likelihood = 0.0
        for questions in zip(*batches, strict=True):
            gradient, uses = np.zeros_like(state.vectors), np.zeros(len(state.vectors), np.float32)
            for side, rows in zip(self.sides, questions, strict=True):
                state.log_likelihood += self._add_gradient(side, rows, state.vectors, gradient, uses)
            pairs = state.vectors.view(np.complex64)
            gradient += (pairs * (np.abs(pairs) * (3 * _PENALTY * uses[:, None]))).view(np.float32)
            state.squares += gradient**2
            state.vectors -= _RATE * gradient / (np.sqrt(state.squares) + 1e-10)
        return state

    def record(self, state: _State) -> Draw:
        layout = {"ends": np.array(self.data.link_ends), "shape": np.array(self.data.shape)}
        return {"vectors": state.vectors.copy(), **layout, "log_likelihood": state.log_likelihood}

    def _add_gradient(
        self, side: _Side, rows: Ints, vectors: Floats, gradient: Floats, uses: Floats
    ) -> float:
        """Of the loss of some questions. `uses` counts how often each vector is penalised."""
        (questions, errors), counts = side.scores(vectors, side.keys[rows]), side.counts[rows]
        links = side.targets[rows].tocoo().coords
        fit, totals = errors[links].sum(), np.exp(errors, out=errors).sum(axis=1)
        errors *= (counts / totals)[:, None]
        errors[links] -= 1
        gradient[side.answers] += errors.T @ questions
        uses[side.answers] += np.bincount(links[1], minlength=side.n_answers)
        back = (errors @ vectors[side.answers]).view(np.complex64)
        entities, layers = side.rows(side.keys[rows])
        for own, other in ((entities, layers), (layers, entities)):
            spread = sparse.csc_array(
                (np.ones(len(own), np.float32), own, np.arange(len(own) + 1)), (len(vectors), len(own))
            )
            gradient += spread @ (back * vectors[other].view(np.complex64).conj()).view(np.float32)
            uses += spread @ counts
        return float(fit - counts @ np.log(totals))
