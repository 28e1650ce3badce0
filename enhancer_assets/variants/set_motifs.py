"""Motif enrichment between the flanks of each pair of SNP sets."""

import numpy as np
import polars as pl

from enhancer_assets.genome.intervals import around, overlaps_any
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.motifs.enrichment import enrichment
from enhancer_assets.variants.snp_sets import SET_PAIRS, SnpSets

FLANKS = (1000, 20)
ALPHA = 0.05


def separate_flanks(snps: pl.DataFrame, width: int) -> pl.DataFrame:
    """Flanks that share no base: of any that overlap, the best-scoring SNP's."""
    flanks, kept = around(snps.sort(-pl.col("score"), "snp"), width), []
    taken: dict[tuple[str, int], float] = {}
    for chrom, start in flanks.select("chrom", "start").iter_rows():
        cell = start // width
        clear = all(abs(taken.get((chrom, near), -np.inf) - start) >= width for near in (cell - 1, cell, cell + 1))
        if clear:
            taken[chrom, cell] = start
        kept.append(clear)
    return flanks.filter(pl.Series(kept, dtype=pl.Boolean))


def enrichment_between(sets: SnpSets, fasta: Fasta, motifs: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    parts = []
    for width in FLANKS:
        flanks = {name: separate_flanks(snps, width) for name, snps in sets.items()}
        for name, against in SET_PAIRS:
            # Sequence in both sets is counted once, for the first.
            background = flanks[against].filter(~overlaps_any(flanks[against], flanks[name]))
            tested = enrichment(fasta.codes(flanks[name]), fasta.codes(background), motifs, rng)
            parts.append(tested.with_columns(snp_set=pl.lit(name), against=pl.lit(against), flank=width))
    return pl.concat(parts, how="diagonal_relaxed")


def by_family(tested: pl.DataFrame) -> pl.DataFrame:
    return (
        tested.drop_nulls("p_value")
        .sort("p_value", "motif_id")
        .group_by("snp_set", "against", "flank", "family", maintain_order=True)
        .agg(
            motifs=pl.len(),
            enriched=(pl.col("q_value") <= ALPHA).sum(),
            best_tf=pl.col("tf").first(),
            p_value=pl.col("p_value").first(),
            q_value=pl.col("q_value").min(),
        )
    )
