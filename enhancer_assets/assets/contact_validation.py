"""The mvm predictions against DNase profiles and independent loops."""

import polars as pl

from enhancer_assets.assets.declaration import cell_lines, table_asset
from enhancer_assets.assets.files import DnaseBigWigs, ValidationFiles
from enhancer_assets.assets.settings import ContactModelName, ResamplingSettings, Seed
from enhancer_assets.contacts import co_opening as opening
from enhancer_assets.contacts import validation
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.genome.signal import BigWigTrack
from enhancer_assets.storage.schemas import contacts as tables


@table_asset(tables.CoOpening, partitions_def=cell_lines, needs=[DnaseBigWigs])
def co_opening(enhancers: pl.DataFrame, enhancer_pairs: pl.DataFrame, dnase: DnaseBigWigs, seed: Seed) -> pl.DataFrame:
    """One row per mvm candidate: how alike its two enhancers' DNase profiles are."""
    if not (replicates := [track for track in dnase.read() if isinstance(track, BigWigTrack)]):
        return pl.DataFrame()
    return opening.co_opening(replicates, enhancers, enhancer_pairs, seed.stream("co_opening"))


@table_asset(tables.CoOpeningShares, partitions_def=cell_lines)
def co_opening_shares(co_opening: pl.DataFrame, mvm_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row each for positive and negative predictions: the share that is co-opening."""
    return opening.shares(co_opening, mvm_predictions)


@table_asset(tables.ValidationOverlap, partitions_def=cell_lines, needs=[ValidationFiles])
def validation_overlap(
    mvm_predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    genes: pl.DataFrame | None,
    validation_files: ValidationFiles,
    resampling: ResamplingSettings,
    seed: Seed,
) -> pl.DataFrame:
    """One row per kind of evidence and group of pairs: how many the validation loops support."""
    if not (loops := validation_files.read()):
        return pl.DataFrame()
    rng = seed.stream("validation_overlap")
    return validation.group_overlaps(mvm_predictions, enhancers, pl.concat(loops), genes, resampling.resamples, rng)


def candidates_beat_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return validation.verdict(table)


@table_asset(
    tables.ValidationAccuracy, partitions_def=cell_lines, needs=[ValidationFiles], check=candidates_beat_controls
)
def validation_accuracy(
    mvm_predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    validation_files: ValidationFiles,
    chosen: ContactModelName,
) -> pl.DataFrame:
    """One row per scorer: how well it finds the candidates that validation loops hold, pooled and within loops."""
    if not (loops := validation_files.read()):
        return pl.DataFrame()
    windows = Windows.of(enhancers, None, enhancer_signal)
    return validation.ranking_accuracy(mvm_predictions, chosen.model, windows, contacts, pl.concat(loops))
