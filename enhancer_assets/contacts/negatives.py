"""Negative pairs by the paper's three schemes and by `matched`. None lists all possible pairs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from enhancer_assets.contacts.pairs import EnhancerIndex, among, distinct
from enhancer_assets.stats import quantile_bins

PAPER_BINS, MATCHED_BINS = 5, 30
_MAX_NEIGHBOURS = 6  # higher counts share a class
_WHOLE_CHROMOSOME = 1 << 39
NOTHING = np.zeros(0, np.int64)


class PairSpace:
    """The pairs of a left and a later right enhancer at a distance in `[low, high)`, numbered implicitly."""

    def __init__(
        self, index: EnhancerIndex, low: int, high: int, left: np.ndarray | None = None, right: np.ndarray | None = None
    ) -> None:
        everyone = np.arange(index.count)
        self._index = index
        self._left, self._right = (everyone if side is None else side for side in (left, right))
        position, others = index.middle[self._left], index.middle[self._right]
        self._first = np.maximum(
            np.searchsorted(others, position + low), np.searchsorted(self._right, self._left, "right")
        )
        self.partners = (np.searchsorted(others, position + high) - self._first).clip(0)  # of each left enhancer
        self._before = np.concatenate([[0], np.cumsum(self.partners)])
        self.size = int(self._before[-1])

    def sample(self, count: int, forbidden: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Up to `count` distinct keys, uniformly; fewer only if the space has no more."""
        draws = count
        while True:
            draws = min(2 * draws + 10, self.size)
            ranks = rng.choice(self.size, draws, replace=False)
            row = np.searchsorted(self._before, ranks, "right") - 1
            keys = self._index.key(self._left[row], self._right[self._first[row] + ranks - self._before[row]])
            keys = keys[~among(keys, forbidden)]
            if len(keys) >= count or draws == self.size:
                return keys[:count]


def distance_strata(index: EnhancerIndex, like: np.ndarray, bins: int) -> Iterator[tuple[int, int, np.ndarray]]:
    """Quantile bins of the distances of some pairs: the bounds, and the pairs within."""
    if len(like):
        distance = index.distance(like)
        edges = quantile_bins(distance, bins)
        for low, high in pairwise(edges):
            yield low, high, like[(distance >= low) & (distance < high)]


def distance_matched(
    index: EnhancerIndex, like: np.ndarray, forbidden: np.ndarray, rng: np.random.Generator, bins: int = MATCHED_BINS
) -> np.ndarray:
    strata = distance_strata(index, like, bins)
    drawn = [PairSpace(index, low, high).sample(len(keys), forbidden, rng) for low, high, keys in strata]
    return np.concatenate([NOTHING, *drawn])


def _matched(index: EnhancerIndex, like: np.ndarray, forbidden: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    crowding = index.neighbours.clip(max=_MAX_NEIGHBOURS)
    classes = [np.flatnonzero(crowding == level) for level in range(_MAX_NEIGHBOURS + 1)]
    drawn = [NOTHING]
    for low, high, keys in distance_strata(index, like, MATCHED_BINS):
        first, second = index.ends(keys)
        for code, count in enumerate(np.bincount(crowding[first] * len(classes) + crowding[second])):
            if count:
                left, right = divmod(code, len(classes))
                drawn.append(PairSpace(index, low, high, classes[left], classes[right]).sample(count, forbidden, rng))
    return np.concatenate(drawn)


def _one_end_fixed(
    index: EnhancerIndex, like: np.ndarray, forbidden: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    waiting = np.where(rng.random(len(like)) < 0.5, *index.ends(like))
    found = NOTHING
    for _ in range(50):
        first, stop = (np.searchsorted(index.chromosome, index.chromosome[waiting], side) for side in ("left", "right"))
        partner = rng.integers(first, stop)
        keys = index.key(waiting, partner)
        fresh = (partner != waiting) & ~among(keys, forbidden) & ~among(keys, found)
        fresh &= pl.Series(keys).is_first_distinct().to_numpy()
        found, waiting = np.sort(np.concatenate([found, keys[fresh]])), waiting[~fresh]
        if not len(waiting):
            break
    return found


def sample_negatives(
    enhancers: pl.DataFrame, pairs: pl.DataFrame, scheme: str, rng: np.random.Generator
) -> pl.DataFrame:
    """One negative for each 1v1 pair, where there is room; never a 1v1 or mvm pair."""
    index = EnhancerIndex(enhancers)
    known, positives = distinct(index.keys(pairs)), index.keys(pairs.filter(kind="1v1"))
    match scheme:
        case "matched":
            keys = _matched(index, positives, known, rng)
        case "random_contacts":
            keys = distance_matched(index, positives, known, rng, PAPER_BINS)
        case "random_enhancers":
            keys = _one_end_fixed(index, positives, known, rng)
        case "random_pairs":
            keys = PairSpace(index, 0, _WHOLE_CHROMOSOME).sample(len(positives), known, rng)
        case _:
            raise ValueError(f"unknown scheme {scheme}")
    return index.pairs(np.sort(keys))
