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
        """The distances that are searched, in bins. The two nearest diagonals are mostly unligated fragments."""
        return range(max(-(-MIN_DISTANCE // self.size), 2), min(MAX_DISTANCE // self.size + 1, self.bins))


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


def find_dots(matrix: ChromosomeMatrix, max_q: float) -> pl.DataFrame:
    """The pixels with more reads than their two bins, their distance and each of their neighbourhoods explain."""
    bias = matrix.bias if matrix.bias is not None and np.isfinite(matrix.bias).any() else _balanced_bias(matrix)
    bias = np.nan_to_num(bias, posinf=0)
    bins, offsets = matrix.bins, matrix.offsets

    # Rows are distances and columns are first bins; the margin lets a neighbourhood run off any edge.
    margin = 16
    observed = np.zeros((offsets.stop + margin, bins + margin), np.float32)
    expected = np.zeros_like(observed)
    first, second, count = (matrix.pixels[name].to_numpy() for name in ("bin1", "bin2", "count"))
    usable = (second - first >= 2) & (second - first < offsets.stop) & (bias[first] * bias[second] > 0)
    first, offset, count = first[usable], (second - first)[usable], count[usable]
    observed[offset, first] = count
    tests = 0
    for distance in range(2, offsets.stop):
        visibility = bias[:-distance] * bias[distance:]
        if visibility.any():
            expected[distance, : bins - distance] = visibility * observed[distance].sum(dtype=float) / visibility.sum()
            tests += int(np.count_nonzero(visibility)) * (distance in offsets)

    def significant(rows: np.ndarray, enrichment: np.ndarray | float) -> np.ndarray:
        mean = expected[offset[rows], first[rows]] * enrichment
        rows, mean = rows[enriched := count[rows] >= MIN_ENRICHMENT * mean], mean[enriched]
        return rows[_passing(gammainc(count[rows], mean), tests, max_q)]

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
