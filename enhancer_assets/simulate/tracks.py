"""Simulated signal, as peak files and bigWigs."""

import numpy as np
import polars as pl

from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.simulate.world import World

_BIN, _BINS, _BACKGROUND = 50, 40, 0.05


def spans(places: pl.DataFrame, half: int | np.ndarray) -> pl.DataFrame:
    middle = places["middle"].to_numpy()
    return places.select("chrom").with_columns(start=middle - half, end=middle + half)


def write_peaks(world: World, name: str, places: pl.DataFrame, height: np.ndarray, half: int) -> str:
    """A narrowPeak file of the places whose height is above 1."""
    peaks = spans(places, half).with_columns(
        name=pl.lit("."), score=0, strand=pl.lit("."), signal=height, p=-1, q=-1, summit=half
    )
    return world.write(name, peaks.filter(height > 1).sort("chrom", "start"))


def write_profiles(
    world: World, name: str, places: pl.DataFrame, height: np.ndarray, summit: np.ndarray, rng: np.random.Generator
) -> str:
    """A bigWig with a noisy bump in the 2 kb around each place, its summit at an offset, on a low background."""
    offset = (np.arange(_BINS) - _BINS // 2) * _BIN
    bump = height[:, None] * np.exp(-(((offset - summit[:, None]) / 250) ** 2))
    start = (places["middle"].to_numpy()[:, None] + offset).ravel()
    value = ((bump + 0.3) * rng.gamma(3, 1 / 3, bump.shape)).ravel()
    bins = places.select("chrom")[np.repeat(np.arange(places.height), _BINS)].with_columns(
        start=start, end=start + _BIN, value=value
    )
    bins = bins.sort("chrom", "start")
    between = bins.select(
        "chrom", start=pl.col("end").shift(fill_value=0).over("chrom"), end="start", value=_BACKGROUND
    )
    write_bigwig(
        world.folder / name,
        world.sizes,
        pl.concat([bins, between.filter(pl.col("start") < pl.col("end"))]).sort("chrom", "start"),
    )
    return name
