import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.genome import intervals, signal
from enhancer_assets.genome.signal import BigWigTrack, IntervalTrack, mean_signal

SCHEMA = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
spans = st.lists(
    st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 60), st.integers(1, 30)).map(
        lambda r: (r[0], r[1], r[1] + r[2])
    ),
    max_size=15,
)


def frame(rows):
    return pl.DataFrame(rows, SCHEMA, orient="row")


def bases(rows):
    return {(chrom, base) for chrom, start, end in rows for base in range(start, end)}


@given(spans, spans)
def test_overlaps_match_brute_force(left, right):
    expected = [(i, j) for i, one in enumerate(left) for j, other in enumerate(right) if bases([one]) & bases([other])]
    assert list(zip(*intervals.overlaps(frame(left), frame(right)), strict=True)) == expected
    assert np.flatnonzero(intervals.overlaps_any(frame(left), frame(right))).tolist() == sorted(
        {i for i, _ in expected}
    )


@given(spans)
def test_merging_covers_the_same_bases_once(rows):
    merged = intervals.merge(frame(rows)).rows()
    assert bases(merged) == bases(rows)
    assert sum(end - start for _, start, end in merged) == len(bases(rows))


def test_tiles_fit_inside_and_a_short_region_gets_one():
    tiled = intervals.tile(frame([("chr1", 1000, 3200), ("chr1", 5000, 5400)]), 1000, 500)
    assert tiled["start"].to_list() == [1000, 1500, 2000, 4700]


def test_random_regions_avoid_what_they_are_told_to():
    rng, avoid = np.random.default_rng(0), frame([("chr1", 0, 9000)])
    drawn = intervals.random_regions({"chr1": 10_000, "chr2": 500}, 200, 100, avoid, rng)
    assert drawn.unique().height == 200
    assert drawn.filter(chrom="chr1")["start"].min() >= 9000 and drawn.filter(chrom="chr2")["end"].max() <= 500
    with pytest.raises(InputError, match="no room"):
        intervals.random_regions({"chr1": 9000}, 5, 100, avoid, rng)


@given(spans.filter(len), spans.filter(len))
def test_overlapping_peaks_add_up_and_uncovered_bases_are_zero(peaks, regions):
    values = np.arange(1, len(peaks) + 1) / 3
    expected = [
        sum(value * len(bases([peak]) & bases([region])) for peak, value in zip(peaks, values, strict=True))
        / (region[2] - region[1])
        for region in regions
    ]
    np.testing.assert_allclose(
        mean_signal([IntervalTrack(frame(peaks).with_columns(value=values))], frame(regions)), expected, atol=1e-9
    )


def test_a_bigwig_with_gaps_nan_and_no_chry_gives_exact_means(tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "_READ_BASES", 7000)
    rng, start = np.random.default_rng(0), np.arange(0, 200_000, 50)
    steps = pl.DataFrame(
        {"chrom": "1", "start": start, "end": start + 30, "value": rng.random(len(start)).astype(np.float32)}
    )
    steps = steps.with_columns(value=pl.when(pl.col("start") % 1000 == 0).then(np.nan).otherwise("value"))
    write_bigwig(tmp_path / "a.bw", {"1": 200_000}, steps)
    dense = np.zeros(220_000)
    for _, first, stop, value in steps.fill_nan(0).iter_rows():
        dense[first:stop] = value
    regions = [
        ("chr1", at, at + width)
        for at, width in zip([*rng.integers(60_000, size=50), 199_000], rng.integers(1001, 20_000, 51), strict=True)
    ]
    found = mean_signal([BigWigTrack(tmp_path / "a.bw")], frame([*regions, ("chrY", 0, 10)]))
    np.testing.assert_allclose(found, [*(dense[first:stop].mean() for _, first, stop in regions), 0], atol=1e-9)
