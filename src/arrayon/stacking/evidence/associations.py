"""Association rules in a directed graph with layers: whoever has this link tends to have that one too.

Seen from one of its ends, a link is a *trait* of that entity: a direction, a layer and the other end.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from arrayon.arrays import Cells, Floats, Ints
from arrayon.compiled import kernel
from arrayon.data.keys import find_keys, keys_of
from arrayon.data.relational import RelationalArray
from arrayon.data.splits import is_large_and_sparse
from arrayon.stacking.evidence.source import Features, Pool, Query, Source, fact

_DOUBT = 4
"""Added to a rule's support, so that a rule seen once is not sure."""
_MOST_TRAITS = 1000
"""An entity with more is no witness for a rule: it costs much, and has something in common with everyone."""
_BEST, _SUMMED = range(2)


class _Lists(NamedTuple):
    """List `k` is `items[first[k] : first[k + 1]]`."""

    first: Ints
    items: Ints

    def at(self, k: int) -> Ints:
        return self.items[self.first[k] : self.first[k + 1]]


class Associations(Source):
    title, marker = "associations", "association"

    def __init__(self, data: RelationalArray, pool: Pool) -> None:
        self.data, self.shape, self.ends = data, data.shape, (ends := data.shared or (0, 1))
        ones = data.links[~data.are_loops(data.links)]  # a loop would be its own evidence
        keys = np.concatenate([self._keys(ones, side) for side in range(2)])
        self.keys, traits = np.unique(keys, return_inverse=True)
        # The last column is empty, for traits that nobody has.
        size = data.shape[ends[0]], len(self.keys) + 1
        has = sparse.csr_array((np.ones(len(traits), bool), (ones[:, ends].T.ravel(), traits)), size)
        self.traits, self.holders = (
            _Lists(lists.indptr.astype(np.int64), lists.indices.astype(np.int64))
            for lists in (has, has.tocsc())
        )

    @staticmethod
    def suits(data: RelationalArray) -> bool:
        return data.ndim > 2 and bool(data.shared) and not data.undirected and is_large_and_sparse(data)

    def features(self, query: Query) -> Features:
        cells = query.cells
        for side, name in enumerate(("first", "second")):
            wanted, entities = (
                find_keys(self.keys, self._keys(cells, side)),
                cells[:, self.ends[side]].astype(np.int64),
            )
            together, found = np.zeros((len(self.keys) + 1, 2)), np.zeros((len(cells), 2))
            _apply_rules(self.traits, self.holders, entities, wanted, wanted.argsort(), together, found)
            yield f"association at the {name} end", found[:, _BEST]
            yield f"weak association at the {name} end", np.log(found[:, _BEST] + 3e-3)
            yield f"all associations at the {name} end", np.log(found[:, _SUMMED] + 1e-5)

    def reason(self, cell: Ints) -> str:
        rules = []
        for side, entity in enumerate(cell[list(self.ends)]):
            wanted = find_keys(self.keys, self._keys(cell[None], side))[0]
            for premise in self.traits.at(entity)[:_MOST_TRAITS]:
                both = len(np.intersect1d(holders := self.holders.at(premise), self.holders.at(wanted), True))
                rules += [(both / (len(holders) + _DOUBT), both, len(holders), premise, entity)] * bool(
                    both and premise != wanted
                )
        if not rules:
            return ""
        _, both, support, premise, entity = max(rules)
        (rest, side), sizes = divmod(self.keys[premise], 2), self.shape
        axis = self.ends[side]
        other = np.insert(np.unravel_index(rest, sizes[:axis] + sizes[axis + 1 :]), axis, entity)
        return f"{fact(self.data, other)}: {both:,} of the {support:,} with such a link have this one too"

    def _keys(self, cells: Cells, side: int) -> Ints:
        return (
            2 * keys_of(self.shape, cells, [a for a in range(len(self.shape)) if a != self.ends[side]]) + side
        )


@kernel
def _apply_rules(
    traits: _Lists,
    holders: _Lists,
    entities: Ints,
    wanted: Ints,
    order: Ints,
    together: Floats,
    found: Floats,
) -> None:
    """How surely each entity's other traits imply the wanted one, by the word of the other entities."""
    for place, row in enumerate(order):
        entity, trait = entities[row], wanted[row]
        if place == 0 or wanted[order[place - 1]] != trait:
            if place > 0:
                _count_together(traits, holders, wanted[order[place - 1]], 0.0, together)
            _count_together(traits, holders, trait, 1.0, together)
        own, witness = traits.items[traits.first[entity] : traits.first[entity + 1]], 0.0
        for premise in own:
            witness += premise == trait and len(own) <= _MOST_TRAITS
        for premise in own:
            others = together[premise, _BEST] - witness
            if others > 0 and premise != trait:
                support = holders.first[premise + 1] - holders.first[premise]
                found[row, _BEST] = max(found[row, _BEST], others / (support + _DOUBT))
                found[row, _SUMMED] += (together[premise, _SUMMED] - witness / len(own)) / (support + 1)


@kernel
def _count_together(traits: _Lists, holders: _Lists, trait: int, on: float, together: Floats) -> None:
    """Count the traits of this one's holders, in full and as shares of a holder. `on` 0 wipes that out."""
    for holder in holders.items[holders.first[trait] : holders.first[trait + 1]]:
        own = traits.items[traits.first[holder] : traits.first[holder + 1]]
        if len(own) <= _MOST_TRAITS:
            for premise in own:
                together[premise, _BEST] = on * (together[premise, _BEST] + 1)
                together[premise, _SUMMED] = on * (together[premise, _SUMMED] + 1 / len(own))
