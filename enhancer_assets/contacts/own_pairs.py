"""Scores any pairs of anchors, as the 2 kb windows on their middles."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.windows import Windows, measure_signal
from enhancer_assets.formats.bed import ENHANCER_WIDTH, coordinate_id
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.intervals import INTERVAL, centred
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.genome.signal import Replicates

_WINDOWS_AT_A_TIME = 100_000


def score_own_pairs(
    file: ModelFile,
    pairs: pl.DataFrame,
    fasta: Fasta | None,
    tracks: Mapping[str, Replicates],
    study_signal: pl.DataFrame | None,
) -> np.ndarray:
    """Each distinct window is read and encoded once, a stretch of the genome at a time."""
    model, probability = chosen_model.load(file), np.zeros(pairs.height)
    ends = pl.concat(
        centred(pairs.select(**{name: f"{name}{end}" for name in INTERVAL}), ENHANCER_WIDTH) for end in "12"
    )
    table = ends.unique().sort(INTERVAL).with_columns(enhancer_id=coordinate_id()).with_row_index("number")
    first, second = np.sort(
        ends.join(table, on=INTERVAL, maintain_order="left")["number"].to_numpy().reshape(2, -1), axis=0
    )
    for stretch in np.unique(first // _WINDOWS_AT_A_TIME):
        rows = np.flatnonzero(first // _WINDOWS_AT_A_TIME == stretch)
        used, places = np.unique([first[rows], second[rows]], return_inverse=True)
        windows = Windows.of(table[used], None, measure_signal(table[used], tracks), study_signal)
        probability[rows] = model.predict(replace(windows, codes=fasta.codes(table[used]) if fasta else None), *places)
    return probability
