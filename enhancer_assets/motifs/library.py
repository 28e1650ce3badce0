"""The built-in motifs, and motifs as convolution kernels."""

from functools import cache

import numpy as np
import polars as pl

from enhancer_assets.formats.motifs import counts_of, motif_table

JASPAR_RELEASE = "JASPAR2024"
_PSEUDO_SHARE = 0.01


@cache
def jaspar() -> pl.DataFrame:
    """JASPAR's CORE vertebrate motifs."""
    from pyjaspar import jaspardb

    found = jaspardb(release=JASPAR_RELEASE).fetch_motifs(collection="CORE", tax_group=["vertebrates"])
    families = (next(filter(None, [*motif.tf_family, *motif.tf_class, motif.name])).strip() for motif in found)
    table = motif_table((m.matrix_id, m.name, family, counts_of(m)) for m, family in zip(found, families, strict=True))
    return table.sort("motif_id")


def library(own: list[pl.DataFrame]) -> pl.DataFrame:
    """The user's motifs, with JASPAR's family for each TF that it knows; or else JASPAR."""
    if not own:
        return jaspar()
    families = {tf.upper(): family for tf, family in jaspar().select("tf", "family").iter_rows()}
    known = pl.col("tf").str.to_uppercase().replace_strict(families, default=pl.col("family"))
    return pl.concat(own).unique("motif_id", keep="first").with_columns(family=known).sort("motif_id")


def matrices(motifs: pl.DataFrame) -> list[np.ndarray]:
    """Each motif's `(width, 4)` probabilities."""
    return [np.array(matrix) for matrix in motifs["matrix"].to_list()]


def log_odds(matrix: np.ndarray) -> np.ndarray:
    return np.log2((matrix + _PSEUDO_SHARE) / (1 + 4 * _PSEUDO_SHARE) / 0.25)


def _centred(weights: np.ndarray, width: int) -> np.ndarray:
    """Pads a `(positions, 4)` motif to a width, or crops it to its most informative stretch."""
    if (spare := width - len(weights)) >= 0:
        return np.pad(weights, ((spare // 2, spare - spare // 2), (0, 0)))
    first = int(np.convolve(weights.max(axis=1), np.ones(width), "valid").argmax())
    return weights[first : first + width]


@cache
def starting_kernels(count: int, width: int) -> np.ndarray:
    """`(width, 4, count)` unit-length kernels: each stands for a group of alike JASPAR motifs, largest first."""
    shapes = np.stack([_centred(matrix - 0.25, width) for matrix in matrices(jaspar())])
    shapes /= np.linalg.norm(shapes, axis=(1, 2), keepdims=True)
    flat, likeness = shapes.reshape(len(shapes), -1), np.zeros((len(shapes),) * 2)
    for strand in (shapes, shapes[:, ::-1, ::-1]):
        padded = np.pad(strand, ((0, 0), (width // 2, width // 2), (0, 0)))
        for shift in range(2 * (width // 2) + 1):
            likeness = np.maximum(likeness, flat @ padded[:, shift : shift + width].reshape(len(shapes), -1).T)
    # Greedy cover: each pick is the motif that most improves how well the rest are represented.
    likeness, covered, picks = likeness.round(6) ** 3, np.zeros(len(shapes)), []
    for _ in range(count):
        picks.append(int((likeness - covered).clip(0).sum(axis=1).argmax()))
        covered = np.maximum(covered, likeness[picks[-1]])
    return shapes[picks].transpose(1, 2, 0).astype(np.float32)
