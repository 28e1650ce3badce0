"""The mvm predictions against DNase profiles and independent loops."""

from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.contact_models import aurocs
from enhancer_assets.assets.keys import Tables
from enhancer_assets.assets.steps import CELL_LINE, Group, Key
from enhancer_assets.contacts import co_opening as opening
from enhancer_assets.contacts import validation
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.genome.signal import BigWigTrack, Track
from enhancer_assets.storage.schemas import contacts as tables

group = Group("contacts_5_validation")
_Loops = Annotated[Tables, Key("cell_lines.{cell_line}.validation", needed=True)]
_Dnase = Annotated[
    list[Track], Key("cell_lines.{cell_line}.dnase_bigwigs", True, "cell_lines.<name>.tracks.DNase, as bigWig")
]


@group.asset(tables.CoOpening, by=CELL_LINE)
def co_opening(
    dnase: _Dnase, enhancers: pl.DataFrame, enhancer_pairs: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """One row per mvm candidate: how alike its two enhancers' DNase profiles are."""
    replicates = [track for track in dnase if isinstance(track, BigWigTrack)]
    return opening.co_opening(replicates, enhancers, enhancer_pairs, rng) if replicates else pl.DataFrame()


@group.asset(tables.CoOpeningShares, by=CELL_LINE)
def co_opening_shares(co_opening: pl.DataFrame, mvm_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row each for positive and negative predictions: the share that is co-opening."""
    return opening.shares(co_opening, mvm_predictions)


@group.asset(tables.ValidationOverlap, by=CELL_LINE)
def validation_overlap(
    mvm_predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    genes: pl.DataFrame | None,
    loops: _Loops,
    groups: Annotated[int, Key("contacts.resamples")],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per kind of evidence and group of pairs: how many the validation loops support."""
    return validation.group_overlaps(mvm_predictions, enhancers, pl.concat(loops), genes, groups, rng)


def candidates_beat_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return validation.verdict(table)


@group.asset(tables.ValidationAccuracy, by=CELL_LINE, headline=aurocs, check=candidates_beat_controls)
def validation_accuracy(
    mvm_predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    loops: _Loops,
    model: Annotated[str, Key("contacts.model")],
) -> pl.DataFrame:
    """One row per scorer: how well it finds the candidates that validation loops hold, pooled and within loops."""
    windows = Windows.of(enhancers, None, enhancer_signal)
    return validation.ranking_accuracy(mvm_predictions, model, windows, contacts, pl.concat(loops))
