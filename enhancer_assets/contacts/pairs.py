"""From loops to enhancer pairs.

Enhancers are sorted along the genome and numbered, so an anchor holds a range of numbers, and a pair is
one integer key: `first * count + second`, with `first < second`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import coordinate_id
from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets.genome.intervals import MIDDLE, Axis, expand_ranges

MAX_ENHANCERS_PER_ANCHOR = 1000
MAX_CANDIDATES = 100_000_000
NEIGHBOUR_DISTANCE = 5000


def distinct_enhancers(files: list[pl.DataFrame]) -> pl.DataFrame:
    table = (
        pl.concat(files)
        .sort("chrom", "start", "enhancer_id", "name")
        .unique("enhancer_id", keep="first", maintain_order=True)
    )
    if table.is_empty():
        raise InputError("contacts.enhancers has no enhancer on the study's chromosomes. Check genome.chromosomes.")
    return table


def distinct_loops(files: list[pl.DataFrame]) -> pl.DataFrame:
    loops = pl.concat(files)
    same_as_previous = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in ANCHORS).fill_null(False)
    chromosomes = pl.Enum(loops["chrom1"].unique().sort())
    ordered = loops.sort(pl.col("chrom1").cast(chromosomes), "start1", "end1", "start2", "end2", ~pl.col("named"))
    return ordered.filter(~same_as_previous).select(*ANCHORS, "named")


@dataclass(frozen=True)
class Bags:
    """The distinct sets of candidate pairs that loops give. At least one pair of each is real."""

    of_loop: np.ndarray  # each loop's bag, or -1
    is_single: np.ndarray  # for each bag: one enhancer at each anchor
    bag: np.ndarray  # for each membership, in order of bags
    key: np.ndarray


class EnhancerIndex:
    def __init__(self, enhancers: pl.DataFrame) -> None:
        self.table, self.count = enhancers, enhancers.height
        self._axis = Axis(enhancers)
        self.start, self.end = self._axis.span(enhancers)
        self.middle = self._axis.offset(enhancers["chrom"]) + enhancers.select(MIDDLE).to_series().to_numpy()
        self.chromosome = enhancers["chrom"].rle_id().to_numpy().astype(np.int64)

    @cached_property
    def neighbours(self) -> np.ndarray:
        """How many other enhancers have their middle within 5 kb."""
        upper = np.searchsorted(self.middle, self.middle + NEIGHBOUR_DISTANCE, "right")
        return upper - np.searchsorted(self.middle, self.middle - NEIGHBOUR_DISTANCE) - 1

    def numbers(self, ids: pl.Series) -> np.ndarray:
        """Each id's number, or -1."""
        known = ids.cast(pl.Enum(self.table["enhancer_id"]), strict=False)
        return known.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def key(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.minimum(first, second) * self.count + np.maximum(first, second)

    def keys(self, pairs: pl.DataFrame) -> np.ndarray:
        return self.key(self.numbers(pairs["enhancer1"]), self.numbers(pairs["enhancer2"]))

    def ends(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(keys, self.count)

    def distance(self, keys: np.ndarray) -> np.ndarray:
        first, second = self.ends(keys)
        return self.middle[second] - self.middle[first]

    def pairs(self, keys: np.ndarray) -> pl.DataFrame:
        first, second = self.ends(keys)
        ids = self.table["enhancer_id"]
        return pl.DataFrame({"enhancer1": ids[first], "enhancer2": ids[second], "distance": self.distance(keys)})

    def within(self, regions: pl.DataFrame, suffix: str = "") -> tuple[np.ndarray, np.ndarray]:
        """The range of enhancers whose windows share a base with each region."""
        start, end = self._axis.span(regions, suffix)
        return np.searchsorted(self.end, start, "right"), np.searchsorted(self.start, end)

    def _anchor(self, loops: pl.DataFrame, suffix: str) -> tuple[np.ndarray, np.ndarray]:
        first, stop = self.within(loops, suffix)
        if (rows := loops["named"].arg_true().to_numpy()).size:
            # An anchor given by an enhancer's name means that one, whatever overlaps it.
            named = self.numbers(loops[rows].select(coordinate_id(suffix)).to_series())
            first[rows[named >= 0]], stop[rows[named >= 0]] = named[named >= 0], named[named >= 0] + 1
        if (stop - first).max(initial=0) > MAX_ENHANCERS_PER_ANCHOR:
            widest = int(np.argmax(stop - first))
            raise InputError(
                f"The loop anchor {loops[widest].select(coordinate_id(suffix)).item()} spans "
                f"{stop[widest] - first[widest]:,} enhancers, past the limit of {MAX_ENHANCERS_PER_ANCHOR:,}. "
                "Remove that loop, or call loops at a finer resolution."
            )
        return first, stop

    def bags(self, loops: pl.DataFrame) -> Bags:
        ranges = [*self._anchor(loops, "1"), *self._anchor(loops, "2")]
        with_enhancers = (ranges[1] > ranges[0]) & (ranges[3] > ranges[2])
        first1, stop1, first2, stop2 = (bound[with_enhancers] for bound in ranges)
        sizes = MAX_ENHANCERS_PER_ANCHOR + 1
        identity = pl.DataFrame({"a": first1 * sizes + stop1 - first1, "b": first2 * sizes + stop2 - first2})
        bag_of = identity.select(pl.struct("a", "b").rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()
        example = np.zeros(bag_of.max(initial=-1) + 1, np.int64)
        example[bag_of] = np.arange(len(bag_of))
        first1, stop1, first2, stop2 = (bound[example] for bound in (first1, stop1, first2, stop2))

        size = (stop1 - first1) * (stop2 - first2)
        if size.sum() > MAX_CANDIDATES:
            raise InputError(
                f"The loops give {size.sum():,} candidate pairs, past the limit of {MAX_CANDIDATES:,}. "
                "Keep fewer loops with `min_count` or `max_q`, or call them at a finer resolution."
            )
        row_bag, one = expand_ranges(first1, stop1)
        row, other = expand_ranges(first2[row_bag], stop2[row_bag])
        bag, one = row_bag[row], one[row]
        # Where anchors overlap, a pair turns up in both orders, and an enhancer with itself.
        mirrored = (one > other) & (other >= first1[bag]) & (one < stop2[bag])
        kept = (one != other) & ~mirrored
        of_loop = np.full(loops.height, -1)
        of_loop[with_enhancers] = bag_of
        return Bags(of_loop, size == 1, bag[kept], self.key(one[kept], other[kept]))


def distinct(keys: np.ndarray) -> np.ndarray:
    """Sorted distinct keys; several times faster than `np.unique`."""
    ordered = np.sort(keys)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    if not len(sorted_keys):
        return np.zeros(np.shape(keys), bool)
    return sorted_keys[np.searchsorted(sorted_keys, keys).clip(max=len(sorted_keys) - 1)] == keys


def annotate(enhancers: pl.DataFrame, loops: pl.DataFrame) -> pl.DataFrame:
    """Each distinct pair that a loop holds: `1v1` if any loop holds it alone, else `mvm`."""
    index = EnhancerIndex(enhancers)
    bags = index.bags(loops)
    keys = distinct(bags.key)
    single = among(keys, distinct(bags.key[bags.is_single[bags.bag]]))
    return index.pairs(keys).with_columns(kind=pl.Series(["mvm", "1v1"])[single.astype(np.uint32)])
