"""Finds the pixels of one chromosome's contact matrix that stand out from their surroundings, after HiCCUPS."""

import tempfile
import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import gammainc

MIN_DISTANCE, MAX_DISTANCE = 20_000, 2_000_000
MIN_ENRICHMENT = 1.5  # deep data makes the least unevenness significant
_PEAK, _SURROUNDINGS = 20_000, 35_000  # how far each reaches from a pixel
# Later rounds only even out slow drifts along the chromosome, which a local background allows for anyway.
_BALANCING_ROUNDS = 20
_MOST_OUT_OF_STEP = 10
_NEAREST = 2  # bins; nearer pixels are mostly unligated fragments
_SPARSE, _MOST_COPIES, _ENOUGH_SPARSE = 0.2, 6, 200  # a mean count, a count, and a number of pixels


@dataclass(frozen=True)
class ChromosomeMatrix:
    chrom: str
    length: int
    size: int  # of a bin
    pixels: pl.DataFrame  # `bin1`, `bin2` and `count`, with `bin1 <= bin2` counted from the chromosome's start
    bias: np.ndarray | None = None  # how visible each bin is, if the file says

    @property
    def bins(self) -> int:
        return -(-self.length // self.size)

    @property
    def offsets(self) -> range:
        """The distances that are searched, in bins."""
        return range(max(-(-MIN_DISTANCE // self.size), _NEAREST), min(MAX_DISTANCE // self.size + 1, self.bins))


def _balanced_bias(matrix: ChromosomeMatrix) -> np.ndarray:
    """Each bin's visibility by cooler's iterative correction; NaN where it has too few reads to tell."""
    import cooler
    import pandas as pd

    pixels = matrix.pixels.select(bin1_id="bin1", bin2_id="bin2", count="count").sort("bin1_id", "bin2_id").to_pandas()
    bins = cooler.binnify(pd.Series({matrix.chrom: matrix.length}), matrix.size)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = f"{folder}/matrix.cool"
        plain = {"compression": None, "shuffle": False}
        cooler.create_cooler(path, bins, pixels, dtypes={"count": float}, h5opts=plain, dupcheck=False, ordered=True)
        return 1 / cooler.balance_cooler(cooler.Cooler(path), max_iters=_BALANCING_ROUNDS)[0]


def _trusted_bias(matrix: ChromosomeMatrix) -> np.ndarray:
    """The stored bias, or else the balanced one, with 0 for the bins that are left out.

    Balancing runs away on a few isolated bins, which would swamp the mean at their distance. They show by a
    bias far out of step with their reads.
    """
    bias = matrix.bias if matrix.bias is not None and np.isfinite(matrix.bias).any() else _balanced_bias(matrix)
    apart = matrix.pixels.filter(pl.col("bin2") - pl.col("bin1") >= _NEAREST)
    reads = np.add(*(np.bincount(apart[end], apart["count"], matrix.bins) for end in ("bin1", "bin2")))
    known = np.isfinite(bias) & (bias > 0) & (reads > 0)
    trusted = np.zeros(matrix.bins)
    if known.any():
        per_read = np.log(bias[known] / reads[known])
        trusted[known] = bias[known] * (np.abs(per_read - np.median(per_read)) <= np.log(_MOST_OUT_OF_STEP))
    return trusted


def _neighbourhoods(size: int) -> list[list[tuple[int, int]]]:
    """Steps from a pixel to the ring around it, that ring's corner nearest the diagonal, its row and its column."""
    peak = max(_PEAK // size, 1) if size >= 5000 else 4
    reach = max(min(_SURROUNDINGS // size, 7), peak + 2)
    steps = range(-reach, reach + 1)
    ring = [(i, j) for i in steps for j in steps if max(abs(i), abs(j)) > peak]
    return [
        [(i, j) for i, j in ring if i and j],
        [(i, j) for i, j in ring if i > 0 > j],
        [(i, j) for i, j in ring if abs(i) <= 1],
        [(i, j) for i, j in ring if abs(j) <= 1],
    ]


def _passing(p: np.ndarray, tests: int, max_q: float) -> np.ndarray:
    """Benjamini and Hochberg's cut, where the tests that are not listed are known to fail."""
    ranked = np.sort(p[p <= max_q])
    return p <= ranked[ranked <= max_q * np.arange(1, len(ranked) + 1) / tests].max(initial=-1)


def _reads_per_ligation(count: np.ndarray, mean: np.ndarray) -> float:
    """Above 1 where reads were duplicated. It shows in pixels so sparse that two ligations are rare."""
    sparse = (mean > 0) & (mean < _SPARSE) & (count <= _MOST_COPIES)
    if sparse.sum() < _ENOUGH_SPARSE:
        return 1.0
    # The mean count of a pixel that has any, if every read were a ligation of its own.
    alone = mean[sparse] / -np.expm1(-mean[sparse])
    return max(float(count[sparse].sum() / alone.sum()), 1.0)


def find_dots(matrix: ChromosomeMatrix, max_q: float) -> pl.DataFrame:
    """The pixels with more reads than their two bins, their distance and each of their neighbourhoods explain."""
    bias = _trusted_bias(matrix)
    bins, offsets = matrix.bins, matrix.offsets

    # Rows are distances and columns are first bins; the margin lets a neighbourhood run off any edge.
    margin = 16
    observed = np.zeros((offsets.stop + margin, bins + margin), np.float32)
    expected = np.zeros_like(observed)
    first, second, count = (matrix.pixels[name].to_numpy() for name in ("bin1", "bin2", "count"))
    usable = (second - first >= _NEAREST) & (second - first < offsets.stop) & (bias[first] * bias[second] > 0)
    first, offset, count = first[usable], (second - first)[usable], count[usable]
    observed[offset, first] = count
    tests = 0
    for distance in range(_NEAREST, offsets.stop):
        visibility = bias[:-distance] * bias[distance:]
        if visibility.any():
            expected[distance, : bins - distance] = visibility * observed[distance].sum(dtype=float) / visibility.sum()
            tests += int(np.count_nonzero(visibility)) * (distance in offsets)

    copies = _reads_per_ligation(count, expected[offset, first])

    def significant(rows: np.ndarray, enrichment: np.ndarray | float) -> np.ndarray:
        mean = expected[offset[rows], first[rows]] * enrichment
        rows, mean = rows[enriched := count[rows] >= MIN_ENRICHMENT * mean], mean[enriched]
        return rows[_passing(gammainc(count[rows] / copies, mean / copies), tests, max_q)]

    # A neighbourhood can only raise the mean, so only the pixels that pass without one need theirs.
    candidates = significant(np.flatnonzero(offset >= offsets.start), 1.0)
    at_offset, at_first, enrichment = offset[candidates], first[candidates], np.ones(len(candidates))
    for steps in _neighbourhoods(matrix.size):
        seen, foreseen = np.zeros((2, len(candidates)))
        for down, across in steps:
            neighbours = at_offset + across - down, at_first + down
            seen += observed[neighbours]
            foreseen += expected[neighbours]
        enrichment = np.maximum(enrichment, np.divide(seen, foreseen, out=np.ones_like(seen), where=foreseen > 0))
    dots = significant(candidates, enrichment)
    return pl.DataFrame({"bin1": first[dots], "bin2": first[dots] + offset[dots], "count": count[dots]})
