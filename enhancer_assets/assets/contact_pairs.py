"""From loops and enhancers to the pairs that contact models learn from."""

from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.keys import NeededFasta, Tables, Tracks
from enhancer_assets.assets.steps import CELL_LINE, SCHEME, Group, Key
from enhancer_assets.contacts.negatives import sample_negatives
from enhancer_assets.contacts.pairs import annotate, distinct_enhancers, distinct_loops
from enhancer_assets.contacts.windows import measure_signal
from enhancer_assets.genome.sequence import decode
from enhancer_assets.storage.schemas import contacts as tables
from enhancer_assets.storage.schemas.columns import Pair

group = Group("contacts_1_pairs")


@group.asset(tables.Enhancers)
def enhancers(files: Annotated[Tables, Key("contacts.enhancers", needed=True)]) -> pl.DataFrame:
    """One row per enhancer, as the 2 kb window on its middle."""
    return distinct_enhancers(files)


@group.asset(tables.EnhancerSequences)
def enhancer_sequences(enhancers: pl.DataFrame, fasta: NeededFasta) -> pl.DataFrame:
    """One row per enhancer, with its window's sequence."""
    return enhancers.with_columns(sequence=pl.Series(decode(fasta.codes(enhancers))))


@group.asset(tables.EnhancerSignal, by=CELL_LINE)
def enhancer_signal(
    enhancers: pl.DataFrame, tracks: Annotated[Tracks, Key("cell_lines.{cell_line}.tracks", needed=True)]
) -> pl.DataFrame:
    """One row per enhancer and track, with the signal at several scales."""
    return measure_signal(enhancers, tracks)


@group.asset(tables.Contacts, by=CELL_LINE)
def contacts(files: Annotated[Tables, Key("cell_lines.{cell_line}.loops", needed=True)]) -> pl.DataFrame:
    """One row per distinct loop within a chromosome."""
    return distinct_loops(files)


def _pair_counts(pairs: pl.DataFrame) -> dict[str, int]:
    return {f"{kind} pairs": pairs.filter(kind=kind).height for kind in ("1v1", "mvm")}


def _describe_pairs(enhancer_pairs: pl.DataFrame) -> str:
    return " and ".join(f"{count:,} {kind}" for kind, count in _pair_counts(enhancer_pairs).items())


@group.asset(tables.EnhancerPairs, by=CELL_LINE, headline=_pair_counts, screen=_describe_pairs)
def enhancer_pairs(enhancers: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    """One row per pair of enhancers that a loop holds, alone (1v1) or among other candidates (mvm)."""
    return annotate(enhancers, contacts)


@group.asset(Pair, by=SCHEME)
def negatives(
    enhancers: pl.DataFrame, enhancer_pairs: pl.DataFrame, scheme: str, rng: np.random.Generator
) -> pl.DataFrame:
    """One row per negative pair: as many as there are 1v1 pairs, and none that a loop holds."""
    return sample_negatives(enhancers, enhancer_pairs, scheme, rng)
