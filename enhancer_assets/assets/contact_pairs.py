"""From loops and enhancers to the pairs that contact models learn from."""

import polars as pl

from enhancer_assets.assets.declaration import cell_lines, cell_lines_and_schemes, table_asset
from enhancer_assets.assets.files import CellLineTracks, EnhancerFiles, FastaFiles, LoopFiles
from enhancer_assets.assets.settings import Scheme, Seed
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.pairs import annotate, distinct_enhancers, distinct_loops
from enhancer_assets.contacts.windows import measure_signal
from enhancer_assets.genome.sequence import decode
from enhancer_assets.storage.schemas import contacts as tables
from enhancer_assets.storage.schemas.columns import Pair


@table_asset(tables.Enhancers, needs=[EnhancerFiles])
def enhancers(enhancer_files: EnhancerFiles) -> pl.DataFrame:
    """One row per enhancer, as the 2 kb window on its middle."""
    return distinct_enhancers(enhancer_files.read())


@table_asset(tables.EnhancerSequences, needs=[FastaFiles])
def enhancer_sequences(enhancers: pl.DataFrame, fasta: FastaFiles) -> pl.DataFrame:
    """One row per enhancer, with its window's sequence."""
    return enhancers.with_columns(sequence=pl.Series(decode(fasta.read().codes(enhancers))))


@table_asset(tables.EnhancerSignal, partitions_def=cell_lines, needs=[CellLineTracks])
def enhancer_signal(enhancers: pl.DataFrame, cell_line_tracks: CellLineTracks) -> pl.DataFrame:
    """One row per enhancer and track, with the signal at several scales."""
    return measure_signal(enhancers, cell_line_tracks.read())


@table_asset(tables.Contacts, partitions_def=cell_lines, needs=[LoopFiles])
def contacts(loop_files: LoopFiles) -> pl.DataFrame:
    """One row per distinct loop within a chromosome."""
    return distinct_loops(loop_files.read())


def _pair_counts(pairs: pl.DataFrame) -> str:
    return " and ".join(f"{pairs.filter(kind=kind).height:,} {kind} pairs" for kind in ("1v1", "mvm"))


@table_asset(tables.EnhancerPairs, partitions_def=cell_lines, screen=_pair_counts)
def enhancer_pairs(enhancers: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """One row per pair of enhancers that a loop holds, alone (1v1) or among other candidates (mvm)."""
    return annotate(enhancers, contacts)


@table_asset(Pair, partitions_def=cell_lines_and_schemes)
def negatives(enhancers: pl.DataFrame, enhancer_pairs: pl.DataFrame, scheme: Scheme, seed: Seed) -> pl.DataFrame:
    """One row per negative pair: as many as there are 1v1 pairs, and none that a loop holds."""
    return sample_negatives(enhancers, enhancer_pairs, scheme.scheme, seed.stream("negatives", scheme.scheme))
