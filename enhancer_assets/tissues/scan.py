"""Scores for any regions, or for every 1 kb window of the genome."""

import numpy as np
import polars as pl

from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import INTERVAL, tile, whole_chromosomes
from enhancer_assets.tissues.features import Evidence
from enhancer_assets.tissues.regions import STEP, WIDTH
from enhancer_assets.tissues.tissue_model import TissueModel

_WINDOWS_AT_A_TIME = 250_000


def score_windows(model: TissueModel, evidence: Evidence, windows: pl.DataFrame) -> pl.Series:
    parts = [model.score(evidence.measure(part)) for part in windows.select(INTERVAL).iter_slices(_WINDOWS_AT_A_TIME)]
    return pl.Series("score", np.concatenate([np.zeros(0), *parts]))


def score_regions(model: TissueModel, evidence: Evidence, regions: pl.DataFrame) -> pl.Series:
    """A region scores as its best 1 kb window, as a validated element does."""
    windows = tile(regions.select(INTERVAL).with_row_index("region"), WIDTH, STEP)
    scored = windows.with_columns(score_windows(model, evidence, windows))
    return scored.group_by("region", maintain_order=True).agg(pl.col("score").max())["score"]


def scan_genome(model: TissueModel, evidence: Evidence, genome: Genome) -> pl.DataFrame:
    sizes = {chrom: size for chrom, size in genome.sizes.items() if size >= WIDTH}
    windows = tile(whole_chromosomes(sizes), WIDTH, WIDTH)
    return windows.with_columns(score_windows(model, evidence, windows))


def predicted_enhancers(scan: pl.DataFrame, min_probability: float) -> pl.DataFrame:
    """Runs of neighbouring windows that reach the probability, each with its best score."""
    opens = ((pl.col("start") != pl.col("end").shift()) | (pl.col("chrom") != pl.col("chrom").shift())).fill_null(True)
    return (
        scan.filter(pl.col("score") >= min_probability)
        .group_by(run=opens.cum_sum(), maintain_order=True)
        .agg(pl.col("chrom", "start").first(), pl.col("end").last(), pl.col("score").max())
        .drop("run")
    )
