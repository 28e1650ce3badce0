"""Folds that keep whole chromosomes, or failing that whole blocks, together."""

import numpy as np
import polars as pl

from enhancer_assets.genome.intervals import MIDDLE, Axis, overlaps

NO_FOLD = -1


def genomic_folds(regions: pl.DataFrame, weight: np.ndarray, folds: int) -> np.ndarray:
    """Each region's fold, balanced by weight.

    With fewer weighted chromosomes than folds, the folds are contiguous blocks, and a region that overlaps
    one in another block is in no fold.
    """
    chromosomes = (
        regions.select("chrom", weight=pl.Series(weight, dtype=pl.Float64))
        .group_by("chrom")
        .agg(pl.col("weight").sum())
        .sort("weight", "chrom", descending=[True, False])
    )
    if (chromosomes["weight"] > 0).sum() >= folds:
        load, fold_of = np.zeros(folds), {}
        for chrom, total in chromosomes.iter_rows():
            fold_of[chrom] = int(load.argmin())
            load[fold_of[chrom]] += total or 1e-6
        return regions["chrom"].replace_strict(fold_of, return_dtype=pl.Int64).to_numpy()

    position = Axis(regions).offset(regions["chrom"]) + regions.select(MIDDLE).to_series().to_numpy()
    cuts = np.quantile(position, np.arange(1, folds) / folds, weights=weight + 1e-9, method="inverted_cdf")
    fold = np.searchsorted(cuts, position)
    one, other = overlaps(regions, regions)
    fold[one[fold[one] != fold[other]]] = NO_FOLD
    return fold
