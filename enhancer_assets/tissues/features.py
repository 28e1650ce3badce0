"""The signal and sequence of 1 kb regions, as columns named `<what>@<width>`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from enhancer_assets.genome.intervals import centred
from enhancer_assets.genome.sequence import Fasta, composition
from enhancer_assets.genome.signal import Replicates, mean_signal, mean_signal_at_scales
from enhancer_assets.tissues.regions import WIDTH

SCALES = (WIDTH, 2_000, 4_000, 10_000, 20_000, 100_000)
OTHER_SCALES = (WIDTH, 4_000, 20_000)
OTHER, SEQUENCE = "other:", "dinucleotide:"
_SPARSE_SHARE = 0.25


def track_scales(tracks: Mapping[str, Replicates], random: pl.DataFrame) -> pl.DataFrame:
    """Each track's mean and spread over random regions, and the signal above which a window is a peak."""
    rows = []
    for name in sorted(tracks):
        signal = mean_signal(tracks[name], random)
        # A file of peaks is zero nearly everywhere; in continuous signal, the top 1% stands for the peaks.
        threshold = 0.0 if (signal != 0).mean() < _SPARSE_SHARE else np.quantile(signal, 0.99)
        rows.append({"track": name, "mean": signal.mean(), "sd": signal.std(), "peak_threshold": threshold})
    return pl.DataFrame(rows)


@dataclass(frozen=True)
class Evidence:
    """What is known along the genome."""

    tracks: Mapping[str, Replicates]
    other_tissues: Mapping[str, Replicates] = field(default_factory=dict)
    fasta: Fasta | None = None

    def measure(self, regions: pl.DataFrame) -> pl.DataFrame:
        """The regions, with the features of the 1 kb on each one's middle."""
        columns: dict[str, np.ndarray] = {}
        for prefix, tracks, widths in (("", self.tracks, SCALES), (OTHER, self.other_tissues, OTHER_SCALES)):
            for name in sorted(tracks):
                means = mean_signal_at_scales(tracks[name], regions, widths)
                columns |= {f"{prefix}{name}@{width}": means[:, at] for at, width in enumerate(widths)}
        if self.fasta:
            parts = [composition(self.fasta.codes(part)) for part in centred(regions, WIDTH).iter_slices(20_000)]
            shares = np.concatenate([np.zeros((0, 10)), *parts])
            columns |= {f"{SEQUENCE}{at}@{WIDTH}": share for at, share in enumerate(shares.T)}
        # Single precision drops the rounding that depends on which other regions were measured.
        return regions.with_columns(**{name: values.astype(np.float32) for name, values in columns.items()})


def feature_names(measured: pl.DataFrame) -> list[str]:
    return [name for name in measured.columns if "@" in name]


def own_signal(track: str) -> str:
    return f"{track}@{WIDTH}"


def z_scores(measured: pl.DataFrame, scales: pl.DataFrame) -> np.ndarray:
    """`(regions, tracks)` 1 kb signal, standardised on the random regions."""
    signal = measured.select(map(own_signal, scales["track"])).to_numpy()
    return (signal - scales["mean"].to_numpy()) / scales["sd"].replace(0, 1).to_numpy()


def is_peak(track: str, scales: pl.DataFrame) -> pl.Expr:
    return pl.col(own_signal(track)) > scales.filter(track=track)["peak_threshold"].item()
