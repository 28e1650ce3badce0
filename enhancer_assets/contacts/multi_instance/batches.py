"""Training batches for `multi_instance`: stretches of a chromosome, each with everything known there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from enhancer_assets.contacts.interface import Examples
from enhancer_assets.contacts.negatives import MATCHED_BINS, NOTHING, PairSpace, distance_strata
from enhancer_assets.contacts.pairs import distinct
from enhancer_assets.genome.intervals import expand_ranges

MAX_TRAINING_DISTANCE = 2_000_000  # beyond it, each unlooped pair drawn would stand for thousands
_MAX_UNLOOPED = 400_000
_STRETCHES = 2000
BATCHES_AN_EPOCH = 120  # at most, so that a large study costs little more than a small one


@dataclass(frozen=True)
class LoopBatch:
    """Pairs come in three runs: the labelled, the bags' members, and the unlooped."""

    enhancers: np.ndarray
    first: np.ndarray  # rows of `enhancers`
    second: np.ndarray
    label: np.ndarray
    bag: np.ndarray
    stands_for: np.ndarray  # how many unlooped pairs each one drawn represents


def sample_unlooped(examples: Examples, members: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A weighted sample of the pairs in no loop, over the distances that loops span."""
    index, usable = examples.windows.index, np.flatnonzero(examples.usable)
    known = distinct(np.concatenate([examples.bags.key, examples.hidden]))
    first, second = index.ends(known)
    taken = np.sort(index.distance(known[examples.usable[first] & examples.usable[second]]))
    keys, weights = [NOTHING], [np.zeros(0)]
    for low, high, looped in distance_strata(index, distinct(members), MATCHED_BINS):
        space = PairSpace(index, low, high, usable, usable)
        keys.append(space.sample(min(2 * len(looped), _MAX_UNLOOPED // MATCHED_BINS), known, rng))
        free = space.size - (np.searchsorted(taken, high) - np.searchsorted(taken, low))
        weights.append(np.full(len(keys[-1]), free / max(len(keys[-1]), 1)))
    return np.concatenate(keys), np.concatenate(weights)


def trainable_members(examples: Examples) -> np.ndarray:
    """A bag with a member out of bounds is left out whole, since that member may be its real pair."""
    bags = examples.bags
    barred = ~examples.allows(bags.key) | (examples.windows.index.distance(bags.key) > MAX_TRAINING_DISTANCE)
    return ~np.isin(bags.bag, bags.bag[barred])


class LoopBatches:
    def __init__(self, examples: Examples, rng: np.random.Generator) -> None:
        self._index, bags, kept = examples.windows.index, examples.bags, trainable_members(examples)
        bag, members = bags.bag[kept], bags.key[kept]
        unlooped, stands_for = sample_unlooped(examples, members, rng)
        self.bag_count, self.labelled_count = len(distinct(bag)), len(examples.keys)
        self.all_pairs = (np.concatenate([members, unlooped]), np.concatenate([np.ones(len(members)), stands_for]))

        length = int(np.clip(examples.usable.sum() // _STRETCHES, 8, 32))
        self._runs = []
        for keys, value, anchor in (
            (examples.keys, examples.label, examples.keys),
            (members, bag, members[np.searchsorted(bag, bag)]),
            (unlooped, stands_for, unlooped),
        ):
            stretch = self._index.ends(anchor)[0] // length
            order = np.argsort(stretch, kind="stable")
            self._runs.append((stretch[order], keys[order], value[order]))
        self.stretches = distinct(np.concatenate([stretch for stretch, _, _ in self._runs]))
        self.stretches_a_batch = int(np.clip(len(self.stretches) // BATCHES_AN_EPOCH, 4, 8))

    def over(self, stretches: np.ndarray) -> Iterator[LoopBatch]:
        stretches = stretches[: BATCHES_AN_EPOCH * self.stretches_a_batch]
        for chosen in np.array_split(stretches, -(-len(stretches) // self.stretches_a_batch)):
            keys, values = [], []
            for stretch, run_keys, value in self._runs:
                _, rows = expand_ranges(np.searchsorted(stretch, chosen), np.searchsorted(stretch, chosen, "right"))
                keys.append(run_keys[rows])
                values.append(value[rows])
            ends = np.stack(self._index.ends(np.concatenate(keys)))
            present = np.zeros(self._index.count, bool)
            present[ends] = True
            first, second = (np.cumsum(present) - 1)[ends]
            label, bag, stands_for = values
            renumbered = np.cumsum(np.diff(bag, prepend=-1) != 0) - 1
            yield LoopBatch(np.flatnonzero(present), first, second, label, renumbered, stands_for)
