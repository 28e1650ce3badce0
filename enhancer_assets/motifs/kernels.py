"""What a network's first-layer kernels have learned: matrices by the half-maximum rule, matched by Tomtom."""

import numpy as np
import polars as pl

from enhancer_assets.genome.sequence import one_hot
from enhancer_assets.motifs.library import matrices
from enhancer_assets.stats import q_values

MAX_Q = 0.1
_MIN_WIDTH = 5
_FLANK_INFORMATION = 0.1  # of the best position's


def activating_counts(kernels: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`(filters, width, 4)` base counts over positions that reach half of their sequence's best score."""
    width, _, filters = kernels.shape
    flat, counts = kernels.reshape(4 * width, filters), np.zeros((4 * width, filters))
    for sequence in codes:
        windows = np.lib.stride_tricks.sliding_window_view(one_hot(sequence).ravel(), 4 * width)[::4].copy()
        scores = windows @ flat
        counts += windows.T @ (scores > 0.5 * scores.max(axis=0).clip(0)).astype(np.float32)
    return counts.T.reshape(filters, width, 4)


def information(matrix: np.ndarray) -> np.ndarray:
    """Bits at each position."""
    return 2 + (matrix * np.log2(matrix.clip(1e-9))).sum(axis=1)


def kernel_matrices(kernels: np.ndarray, codes: np.ndarray) -> pl.DataFrame:
    """Each kernel that was ever activated, without its uninformative flanks."""
    rows = []
    for kernel, counts in enumerate(activating_counts(kernels, codes)):
        if sites := int(counts.sum(axis=1).max()):
            matrix = (counts + 0.25) / (counts + 0.25).sum(axis=1, keepdims=True)
            informative = np.flatnonzero((bits := information(matrix)) >= _FLANK_INFORMATION * bits.max())
            core = matrix[informative[0] : informative[-1] + 1]
            rows.append((kernel, sites, (core if len(core) >= _MIN_WIDTH else matrix).tolist()))
    return pl.DataFrame(
        rows, {"kernel": pl.Int64, "sites": pl.Int64, "matrix": pl.List(pl.List(pl.Float64))}, orient="row"
    )


def match_known(found: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Every known motif that matches a kernel's matrix at q < 0.1, best first."""
    from memelite import tomtom

    p_values = np.zeros((0, known.height))
    if found.height:
        p_values = tomtom(*([matrix.T for matrix in matrices(table)] for table in (found, known)))[0].clip(0, 1)
    adjusted = np.reshape([q_values(row) for row in p_values], p_values.shape)
    row, column = np.nonzero(adjusted < MAX_Q)
    matches = found.drop("matrix")[row].hstack(known.select("motif_id", "tf", "family")[column])
    return (
        matches.with_columns(p_value=p_values[row, column], q_value=adjusted[row, column])
        .sort("kernel", "p_value", "motif_id")
        .with_columns(match_rank=pl.int_range(1, pl.len() + 1).over("kernel"))
    )
