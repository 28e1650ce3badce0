"""Exact mean signal over intervals, from bigWigs, bedGraphs and peaks. Uncovered bases are 0."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numba
import numpy as np
import polars as pl
import pyBigWig

from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.intervals import INTERVAL, by_chromosome, centred, merge

BACKGROUND_WIDTH = 1_000_000
_READ_BASES = 1 << 22
_READ_THROUGH_GAP = 20_000  # reading across a shorter gap is cheaper than seeking


class Track(ABC):
    @abstractmethod
    def _sums(self, chrom: str, start: np.ndarray, end: np.ndarray) -> np.ndarray: ...

    def sums(self, regions: pl.DataFrame) -> np.ndarray:
        start, end = regions["start"].to_numpy(), regions["end"].to_numpy()
        sums = np.zeros(regions.height)
        for chrom, rows in by_chromosome(regions):
            sums[rows] = self._sums(chrom, start[rows], end[rows])
        return sums


class IntervalTrack(Track):
    """Intervals with a `value`; where they overlap, their values add up."""

    def __init__(self, intervals: pl.DataFrame) -> None:
        self.intervals = intervals
        self._by_chromosome = intervals.partition_by("chrom", as_dict=True)

    def _sums(self, chrom: str, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        if (here := self._by_chromosome.get((chrom,))) is None:
            return np.zeros(len(start))
        edges = np.concatenate([here["start"], here["end"]])
        order = np.argsort(edges, kind="stable")
        level = np.cumsum(np.concatenate([here["value"], -here["value"]])[order])
        # Rounding would leave a residue where no interval is open.
        level[np.cumsum(np.repeat([1, -1], here.height)[order]) == 0] = 0
        edges = edges[order]
        integral = np.concatenate([[0], np.cumsum(level[:-1] * np.diff(edges))])
        return np.interp(end, edges, integral) - np.interp(start, edges, integral)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
def _sum_between(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(cuts) - 1)
    for piece in range(len(sums)):
        part, total = values[cuts[piece] : cuts[piece + 1]], 0.0
        for i in range(len(part)):
            total += part[i] if abs(part[i]) < np.inf else 0.0
        sums[piece] = total
    return sums


class BigWigTrack(Track):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = pyBigWig.open(str(path))
        self._names = {chromosome_name(name): name for name in self._file.chroms()}
        self.lengths = {chrom: self._file.chroms(name) for chrom, name in self._names.items()}

    def _read(self, chrom: str, start: int, end: int) -> np.ndarray:
        try:
            return self._file.values(self._names[chrom], start, end, numpy=True)
        except RuntimeError:
            raise InputError(f"{self.path}: the bigWig is damaged at {chrom}:{start}. Fetch it again.") from None

    def values(self, chrom: str, start: int, end: int) -> np.ndarray:
        """One value a base."""
        values = np.zeros(end - start, np.float32)
        first, stop = max(start, 0), min(end, self.lengths.get(chrom, 0))
        if first < stop:
            read = self._read(chrom, first, stop)
            np.copyto(values[first - start : stop - start], read, where=np.isfinite(read))
        return values

    def intervals(self) -> pl.DataFrame:
        schema = {"start": pl.Int64, "end": pl.Int64, "value": pl.Float64}
        return pl.concat(
            pl.DataFrame(self._file.intervals(name) or [], schema, orient="row").select(
                pl.lit(chrom).alias("chrom"), pl.all()
            )
            for chrom, name in self._names.items()
        ).filter(pl.col("value").is_finite())

    def _sums(self, chrom: str, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        length = self.lengths.get(chrom, 0)
        start, end = start.clip(0, length), end.clip(0, length)
        spans = merge(pl.DataFrame({"chrom": chrom, "start": start, "end": end}), _READ_THROUGH_GAP)
        reads = [
            (first, min(first + _READ_BASES, span_end))
            for _, span_start, span_end in spans.iter_rows()
            for first in range(span_start, span_end, _READ_BASES)
        ]
        # Each base is read once, however many intervals cover it.
        cuts = np.unique(np.concatenate([start, end, np.array(reads, np.int64).ravel()]))
        pieces = np.zeros(len(cuts))
        for (first, stop), (low, high) in zip(reads, np.searchsorted(cuts, reads), strict=True):
            pieces[low + 1 : high + 1] = _sum_between(self._read(chrom, first, stop), cuts[low : high + 1] - first)
        integral = np.cumsum(pieces)
        return integral[np.searchsorted(cuts, end)] - integral[np.searchsorted(cuts, start)]


Replicates = Sequence[Track]


def mean_signal(replicates: Replicates, regions: pl.DataFrame) -> np.ndarray:
    """The mean over each region's bases, averaged over replicates."""
    widths = (regions["end"] - regions["start"]).to_numpy().clip(1)
    return np.mean([track.sums(regions) for track in replicates], axis=0) / widths


def mean_signal_at_scales(replicates: Replicates, regions: pl.DataFrame, widths: Sequence[int]) -> np.ndarray:
    """`(regions, widths)` means over windows centred on each region, in one pass over each file."""
    windows = pl.concat(centred(regions.select(INTERVAL), width) for width in widths)
    return mean_signal(replicates, windows).reshape(len(widths), regions.height).T


def background_signal(track: BigWigTrack, regions: pl.DataFrame) -> np.ndarray:
    """The mean over the 1 Mb around each region, as far as its chromosome reaches."""
    length = pl.col("chrom").replace_strict(track.lengths, default=0, return_dtype=pl.Int64)
    wide = centred(regions, BACKGROUND_WIDTH).with_columns(pl.col("start", "end").clip(0, length))
    return mean_signal([track], wide)
