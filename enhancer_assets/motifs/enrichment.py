"""Motifs more common in one set of sequences than in another of the same GC content."""

import numpy as np
import polars as pl

from enhancer_assets.genome.sequence import gc_share
from enhancer_assets.motifs.sites import has_site
from enhancer_assets.stats import MIN_OBSERVATIONS, fisher_greater, q_values, too_few

_GC_BIN = 0.05


def gc_matched(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Equally many sequences of each set from every bin of GC content."""
    bins = [(gc_share(codes) / _GC_BIN + 1e-9).astype(int) for codes in (first, second)]
    rows: tuple[list[int], list[int]] = ([], [])
    for level in np.intersect1d(*bins):
        members = [np.flatnonzero(binned == level) for binned in bins]
        for chosen, among in zip(rows, members, strict=True):
            chosen.extend(rng.choice(among, min(map(len, members)), replace=False))
    return first[rows[0]], second[rows[1]]


def enrichment(
    foreground: np.ndarray, background: np.ndarray, motifs: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """Fisher's one-sided test for each motif, on the number of sequences with a site."""
    foreground, background = gc_matched(foreground, background, rng)
    if (size := len(foreground)) < MIN_OBSERVATIONS:
        return pl.DataFrame([{"sequences": size} | too_few(size, "GC-matched flanks")])
    hits, other_hits = (has_site(codes, motifs).sum(axis=0) for codes in (foreground, background))
    p_values = fisher_greater(hits, size, other_hits, size)
    return (
        motifs.select("motif_id", "tf", "family")
        .with_columns(
            sequences=size,
            with_site=hits,
            background_with_site=other_hits,
            p_value=p_values,
            q_value=q_values(p_values),
        )
        .sort("p_value", "motif_id")
    )
