import numpy as np
import polars as pl
import pytest

from enhancer_assets.genome.sequence import encode, gc_share, one_hot, reverse_complement
from enhancer_assets.motifs.enrichment import enrichment, gc_matched
from enhancer_assets.motifs.kernels import activating_counts, kernel_matrices, match_known
from enhancer_assets.motifs.library import jaspar, library, log_odds, matrices
from enhancer_assets.motifs.sites import best_matches


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_best_matches_equal_a_plain_scan_of_both_strands(rng):
    motifs, codes = jaspar().gather_every(90), rng.integers(4, size=(3, 300), dtype=np.uint8)
    for column, weights in enumerate(map(log_odds, matrices(motifs))):
        low, high = weights.min(axis=1).sum(), weights.max(axis=1).sum()
        for row, sequence in enumerate(codes):
            windows = np.lib.stride_tricks.sliding_window_view(
                [sequence, reverse_complement(sequence)], len(weights), axis=1
            )
            best = (one_hot(windows) * weights).sum(axis=(2, 3)).max()
            assert best_matches(codes, motifs)[row, column] == pytest.approx((best - low) / (high - low), abs=1e-5)


def test_gc_matching_evens_out_two_sets(rng):
    rich, poor = (
        np.array([rng.choice(4, 200, p=[(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2]) for gc in rng.uniform(*span, 300)])
        for span in ((0.4, 0.7), (0.3, 0.5))
    )
    one, other = gc_matched(rich, poor, rng)
    assert len(one) == len(other) > 50 and abs(gc_share(one).mean() - gc_share(other).mean()) < 0.01


def test_a_planted_motif_is_the_most_enriched_and_few_flanks_are_not_tested(rng):
    motifs, (planted, plain) = (
        jaspar().filter(pl.col("tf").is_in(["CTCF", "HNF4A", "REST"])),
        rng.integers(4, size=(2, 60, 200), dtype=np.uint8),
    )
    site = matrices(motifs.filter(tf="REST"))[0].argmax(axis=1)
    planted[:40, 50 : 50 + len(site)] = site
    assert enrichment(planted, plain, motifs, rng).filter(pl.col("q_value") < 0.05)["tf"].to_list() == ["REST"]
    assert "too few" in enrichment(planted[:3], plain, motifs, rng)["note"].item()


def test_only_positions_above_half_the_maximum_are_counted():
    kernel = one_hot(encode(["ACGT"]))[0][:, :, None]
    counts = activating_counts(kernel, encode(["ACGTNNNACGANNNACTA"]))[0]
    assert counts.tolist() == (one_hot(encode(["ACGT", "ACGA"])).sum(axis=0)).tolist()


@pytest.mark.xdist_group("demo")  # which has compiled Tomtom by now
def test_a_kernel_made_from_a_motif_matches_it(rng):
    (matrix,) = matrices(jaspar().filter(tf="REST").head(1))
    found = match_known(kernel_matrices((matrix - 0.25)[:, :, None], rng.integers(4, size=(50, 2000))), jaspar())
    assert "REST" in found["tf"].head(3) and found["q_value"].max() < 0.1


def test_own_motifs_replace_jaspar_and_borrow_its_families():
    own = jaspar().filter(tf="GATA4").with_columns(tf=pl.lit("gata4"), family=pl.lit("gata4"))
    assert library([own])["family"].to_list() == jaspar().filter(tf="GATA4")["family"].to_list()
