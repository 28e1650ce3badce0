"""What the contact models know of each 2 kb window."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.errors import InputError
from enhancer_assets.genome.intervals import INTERVAL, MIDDLE, centred
from enhancer_assets.genome.sequence import encode
from enhancer_assets.genome.signal import Replicates, mean_signal

SCALES = (500, 2_000, 5_000, 10_000, 25_000, 100_000, 500_000)
OWN_SCALE = SCALES.index(2_000)


def measure_signal(windows: pl.DataFrame, tracks: Mapping[str, Replicates]) -> pl.DataFrame:
    """For each track and window: its `means` at `SCALES`, and its `running_sum` along the chromosome."""
    places = windows.select(INTERVAL)
    so_far = places.with_columns(start=pl.lit(0, pl.Int64), end=MIDDLE)
    regions = pl.concat([*(centred(places, width) for width in SCALES), so_far])
    measured = [
        pl.DataFrame(
            schema={
                "enhancer_id": pl.String,
                "track": pl.String,
                "means": pl.List(pl.Float64),
                "running_sum": pl.Float64,
            }
        )
    ]
    for name in sorted(tracks):
        means = mean_signal(tracks[name], regions).reshape(len(SCALES) + 1, -1).T
        measured.append(
            windows.select(
                "enhancer_id",
                track=pl.lit(name),
                means=pl.Series(means[:, :-1]).arr.to_list(),
                running_sum=pl.Series(means[:, -1]) * MIDDLE,
            )
        )
    return pl.concat(measured)


@dataclass(frozen=True)
class Windows:
    index: EnhancerIndex
    codes: np.ndarray | None  # (windows, 2000)
    tracks: tuple[str, ...]
    means: np.ndarray  # (windows, tracks, scales)
    running_sum: np.ndarray  # (windows, tracks)
    typical: np.ndarray  # (tracks,): the mean size of the signal over the study's enhancers

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        sequences: pl.DataFrame | None,
        signal: pl.DataFrame | None,
        study_signal: pl.DataFrame | None = None,
    ) -> "Windows":
        """`study_signal` sets the tracks' scale when the windows are not the study's own enhancers."""
        codes = None if sequences is None else encode(sequences["sequence"].to_list())
        if signal is None or signal.is_empty():
            empty = np.zeros((table.height, 0))
            return cls(EnhancerIndex(table), codes, (), np.zeros((table.height, 0, len(SCALES))), empty, np.ones(0))
        tracks = tuple(signal["track"].unique(maintain_order=True))
        means = signal["means"].list.to_array(len(SCALES)).to_numpy().reshape(len(tracks), table.height, -1)
        running = signal["running_sum"].to_numpy().reshape(len(tracks), -1)
        own = (signal if study_signal is None else study_signal)["means"].list.get(OWN_SCALE).abs().to_numpy()
        typical = own.reshape(len(tracks), -1).mean(axis=1)
        return cls(
            EnhancerIndex(table), codes, tracks, means.transpose(1, 0, 2), running.T, np.where(typical > 0, typical, 1)
        )

    @property
    def available(self) -> set[str]:
        return {name for name, held in (("sequence", self.codes is not None), ("tracks", self.tracks)) if held}

    @property
    def sequence(self) -> np.ndarray:
        if self.codes is None:
            raise InputError("This model reads sequence. Add genome.fasta to the study.")
        return self.codes

    def with_tracks(self, names: tuple[str, ...]) -> "Windows":
        if missing := [name for name in names if name not in self.tracks]:
            raise InputError(f"The model reads the track {missing[0]}, which this cell line lacks.")
        at = [self.tracks.index(name) for name in names]
        return replace(
            self, tracks=names, means=self.means[:, at], running_sum=self.running_sum[:, at], typical=self.typical[at]
        )

    def log_activity(self, width: int = SCALES[OWN_SCALE]) -> np.ndarray:
        """Each window's signal on a log scale, summed over tracks. Dividing by `typical` removes their units."""
        return np.log1p(self.means[:, :, SCALES.index(width)].clip(0) / self.typical).sum(axis=1)
