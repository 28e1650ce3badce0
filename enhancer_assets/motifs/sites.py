"""Which sequences hold a binding site for which motifs."""

import numpy as np
import polars as pl

from enhancer_assets.genome.sequence import UNKNOWN
from enhancer_assets.motifs.convolution import both_strands, convolve_and_pool
from enhancer_assets.motifs.library import log_odds, matrices

SITE_THRESHOLD = 0.95  # of the way from a motif's worst score to its best


def best_matches(codes: np.ndarray, motifs: pl.DataFrame) -> np.ndarray:
    """`(sequences, motifs)` best scores on either strand, from 0 for the worst possible to 1 for the best."""
    weights = [log_odds(matrix) for matrix in matrices(motifs)]
    best = np.zeros((len(codes), len(weights)), np.float32)
    widths = np.array([-(-len(weight) // 8) * 8 for weight in weights])
    for width in np.unique(widths) if len(codes) else []:
        kernels = np.zeros((width, 4, (chosen := np.flatnonzero(widths == width)).size), np.float32)
        for column, at in enumerate(chosen):
            # With each position's worst base at 0, an unknown base scores as the worst.
            raised = weights[at] - weights[at].min(axis=1, keepdims=True)
            kernels[: len(raised), :, column] = raised / max(raised.max(axis=1).sum(), 1e-9)
        padded = np.pad(codes, ((0, 0), (width, width)), constant_values=UNKNOWN)
        pooled, _ = convolve_and_pool(padded, both_strands(kernels), padded.shape[1] - width + 1)
        best[:, chosen] = pooled.reshape(len(codes), 2, -1).max(axis=1)
    return best


def has_site(codes: np.ndarray, motifs: pl.DataFrame) -> np.ndarray:
    return best_matches(codes, motifs) >= SITE_THRESHOLD
