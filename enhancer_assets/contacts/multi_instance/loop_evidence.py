"""What the loops say about each of their candidate pairs.

Every pair has a rate: the number of contacts to expect of it before its own loops are seen. Bayes's rule then
shares each loop, by their rates, among its candidates and whatever else in its anchors could have made it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import logsumexp

from enhancer_assets.contacts.pairs import Bags, EnhancerIndex
from enhancer_assets.formats.bed import ENHANCER_WIDTH
from enhancer_assets.genome.intervals import expand_ranges

_NO_ANCHOR = 0.1  # what an enhancer that no other loop touches still counts for
_LOG_RATE_RANGE = (-40.0, 10.0)
_LEAST_SLOPE = 0.05  # so that no fit reverses a ranking


def _precision(loops: pl.DataFrame, end: str) -> np.ndarray:
    """1 for an anchor that is a point, and less the more windows it could mean."""
    return ENHANCER_WIDTH / (ENHANCER_WIDTH + (loops[f"end{end}"] - loops[f"start{end}"]).to_numpy())


@dataclass(frozen=True)
class Anchoring:
    """How many loops end on each enhancer. Within a wide anchor, narrow loops show which enhancer is at work."""

    index: EnhancerIndex
    of_enhancer: np.ndarray
    candidates: np.ndarray  # sorted keys
    member: np.ndarray  # for each of the bags' memberships, its row of `candidates`
    of_candidate: np.ndarray

    @classmethod
    def of(cls, index: EnhancerIndex, loops: pl.DataFrame, bags: Bags) -> Self:
        candidates, member = np.unique(bags.key, return_inverse=True)
        anchors = [(*expand_ranges(*index.within(loops, end)), _precision(loops, end)) for end in "12"]
        total = np.sum([np.bincount(held, weight[loop], index.count) for loop, held, weight in anchors], axis=0)
        of_candidate, in_bag = np.zeros(len(candidates)), bags.of_loop >= 0
        for enhancer, (_, _, weight) in zip(index.ends(candidates), anchors, strict=True):
            # A pair's own loops are left out here, since Bayes's rule counts them.
            own = np.bincount(member, np.bincount(bags.of_loop[in_bag], weight[in_bag])[bags.bag], len(candidates))
            of_candidate += np.log((total[enhancer] - own).clip(0) + _NO_ANCHOR)
        return cls(index, total, candidates, member, of_candidate)

    def of_unlooped(self, keys: np.ndarray) -> np.ndarray:
        return np.log(self.of_enhancer[np.stack(self.index.ends(keys))] + _NO_ANCHOR).sum(axis=0)


@dataclass(frozen=True)
class LoopRates:
    """Turns pairs' scores into rates, and rates into probabilities. It is fitted once, with the model."""

    slope: float = 1.0
    intercept: float = 0.0
    other_causes: float = 0.0  # the rate at which something that is no listed enhancer makes a loop

    @classmethod
    def fit(
        cls, members: np.ndarray, bag: np.ndarray, unlooped: np.ndarray, stands_for: np.ndarray, pairless: float
    ) -> Self:
        """The rates under which these loops, and no others, are likeliest.

        `members` and `unlooped` are scores. `pairless` is the share of loops that hold no pair of enhancers: the
        more of them there are, the more of what makes loops is missing from the list.
        """
        if not len(members) or not len(unlooped):
            return cls()
        bag = np.unique(bag, return_inverse=True)[1]

        def surprise(line: np.ndarray) -> tuple[float, np.ndarray]:
            inside, outside = cls(*line).of(members), stands_for * cls(*line).of(unlooped)
            total = np.bincount(bag, inside)
            seen = -np.expm1(-total)
            pull = inside * (np.exp(-total) / seen)[bag]
            gradient = np.array([outside @ unlooped - pull @ members, outside.sum() - pull.sum()])
            return (outside.sum() - np.log(seen).sum()) / len(total), gradient / len(total)

        start = np.log(bag.max() + 1) - logsumexp(unlooped, b=stands_for)
        bounds = [(_LEAST_SLOPE, None), (None, None)]
        slope, intercept = minimize(surprise, [1.0, start], jac=True, bounds=bounds, method="L-BFGS-B").x.tolist()
        typical_loop = np.median(np.bincount(bag, cls(slope, intercept).of(members)))
        return cls(slope, intercept, float(pairless * typical_loop))

    def of(self, score: np.ndarray) -> np.ndarray:
        return np.exp((self.slope * score + self.intercept).clip(*_LOG_RATE_RANGE))

    def probability(self, score: np.ndarray, bag: np.ndarray, member: np.ndarray) -> np.ndarray:
        """The probability that each pair is a contact, given its loops. `bag` and `member` list which holds which.

        A loop's probabilities, with the chance of another cause, add up to 1 or more.
        """
        rate = self.of(score)
        total = np.bincount(bag, rate[member])[bag] + self.other_causes
        # For the pair to be no contact, something else must account for each of its loops.
        by_others = np.expm1(-(total - rate[member]).clip(1e-300)) / np.expm1(-total)
        return -np.expm1(np.bincount(member, np.log(by_others), len(rate)) - rate)
