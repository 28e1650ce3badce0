"""Whether two enhancers open alike, base by base, more than other pairs at their distance do."""

from collections.abc import Sequence

import numba
import numpy as np
import polars as pl
from scipy.special import betainc

from enhancer_assets.contacts.negatives import NOTHING, PairSpace, distance_strata
from enhancer_assets.contacts.pairs import EnhancerIndex, distinct
from enhancer_assets.formats.bed import ENHANCER_WIDTH
from enhancer_assets.genome.intervals import by_chromosome
from enhancer_assets.genome.signal import BigWigTrack, background_signal

ALPHA = 0.05
_NULL_BINS, _NULL_PAIRS = 10, 2000


def openness(replicates: Sequence[BigWigTrack], windows: pl.DataFrame) -> np.ndarray:
    """`(windows, bases)` signal over its mean in the surrounding 1 Mb, averaged over replicates."""
    total = np.zeros((windows.height, ENHANCER_WIDTH), np.float32)
    for track in replicates:
        places = windows.select("chrom", "start", "end").iter_rows()
        for row, (place, level) in enumerate(zip(places, background_signal(track, windows), strict=True)):
            if level > 0:
                total[row] += track.values(*place) / np.float32(level)
    return total / len(replicates)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dot_rows(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    products = np.empty(len(first))
    for pair in range(len(first)):
        one, other, total = vectors[first[pair]], vectors[second[pair]], np.float32(0)
        for base in range(len(one)):
            total += one[base] * other[base]
        products[pair] = total
    return products


def correlations(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r between pairs of rows; NaN where a row is constant."""
    varies = vectors.max(axis=1) > vectors.min(axis=1)
    unit = vectors - vectors.mean(axis=1, keepdims=True)
    unit /= np.where(varies, np.sqrt(np.einsum("ij,ij->i", unit, unit)), 1)[:, None]
    return np.where(varies[first] & varies[second], _dot_rows(unit, first, second).clip(-1, 1), np.nan)


def pearson_p(r: np.ndarray, observations: int) -> np.ndarray:
    return betainc((observations - 2) / 2, 0.5, 1 - r**2)


def co_opening(
    replicates: Sequence[BigWigTrack], enhancers: pl.DataFrame, pairs: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """Each mvm candidate's degree, the paper's P, and a P from unlooped pairs at a like distance."""
    index = EnhancerIndex(enhancers)
    known, keys = distinct(index.keys(pairs)), distinct(index.keys(pairs.filter(kind="mvm")))
    strata = [
        (members, PairSpace(index, low, high).sample(_NULL_PAIRS, known, rng))
        for low, high, members in distance_strata(index, keys, _NULL_BINS)
    ]
    measured = distinct(np.concatenate([NOTHING, keys, *(null for _, null in strata)]))
    degree, (first, second) = np.full(len(measured), np.nan), index.ends(measured)
    for _, rows in by_chromosome(enhancers):
        here = slice(*np.searchsorted(first, [rows[0], rows[-1] + 1]))
        if here.stop > here.start:
            profiles = openness(replicates, enhancers[rows])
            degree[here] = np.abs(correlations(profiles, first[here] - rows[0], second[here] - rows[0]))

    own, empirical = degree[np.searchsorted(measured, keys)], np.full(len(keys), np.nan)
    for members, null in strata:
        reference = np.sort(degree[np.searchsorted(measured, null)])
        reference, at = reference[~np.isnan(reference)], np.searchsorted(keys, members)
        empirical[at] = (1 + len(reference) - np.searchsorted(reference, own[at])) / (1 + len(reference))
    empirical[np.isnan(own)] = np.nan
    table = index.pairs(keys).with_columns(degree=own, paper_p=pearson_p(own, ENHANCER_WIDTH), empirical_p=empirical)
    return table.fill_nan(None).with_columns(co_opening=pl.col("empirical_p") < ALPHA)


def shares(co_opened: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The share co-opening among positive and negative predictions."""
    return (
        co_opened.drop_nulls("degree")
        .join(predictions.select("enhancer1", "enhancer2", "predicted"), on=["enhancer1", "enhancer2"])
        .group_by("predicted")
        .agg(pairs=pl.len(), share=pl.col("co_opening").mean(), share_by_paper_p=(pl.col("paper_p") < ALPHA).mean())
        .sort("predicted", descending=True)
    )
