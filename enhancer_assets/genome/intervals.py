"""Interval arithmetic on frames with `chrom`, `start` and `end`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from enhancer_assets.errors import InputError

INTERVAL = ["chrom", "start", "end"]
MIDDLE = (pl.col("start") + pl.col("end")) // 2
_CHROMOSOME_SPAN = 1 << 40


def centred(regions: pl.DataFrame, width: int) -> pl.DataFrame:
    return regions.with_columns(start=MIDDLE - width // 2, end=MIDDLE - width // 2 + width)


def around(points: pl.DataFrame, width: int, position: str = "pos") -> pl.DataFrame:
    """Windows centred on 1-based positions."""
    start = pl.col(position) - 1 - width // 2
    return points.with_columns(start=start, end=start + width)


def by_chromosome(regions: pl.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each chromosome with the numbers of its rows."""
    groups = regions.select("chrom").with_row_index("row").group_by("chrom").agg("row").sort("chrom")
    for chrom, rows in zip(groups["chrom"], groups["row"], strict=True):
        yield chrom, rows.to_numpy().astype(np.int64)


class Axis:
    """Chromosomes laid end to end, far apart, so that one sorted search covers the genome."""

    def __init__(self, *frames: pl.DataFrame) -> None:
        names = sorted({name for frame in frames for name in frame["chrom"].unique()})
        self._offsets = {name: (i + 1) * _CHROMOSOME_SPAN for i, name in enumerate(names)}

    def offset(self, chrom: pl.Series) -> np.ndarray:
        """Chromosomes that the axis lacks fall before all others."""
        if chrom.is_empty() or not self._offsets:
            return np.zeros(len(chrom), np.int64)
        return chrom.replace_strict(self._offsets, default=0, return_dtype=pl.Int64).to_numpy()

    def span(self, regions: pl.DataFrame, suffix: str = "") -> tuple[np.ndarray, np.ndarray]:
        offset = self.offset(regions[f"chrom{suffix}"])
        return offset + regions[f"start{suffix}"].to_numpy(), offset + regions[f"end{suffix}"].to_numpy()


def expand_ranges(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For ranges `[first, stop)`: the range that each member comes from, and the member."""
    counts = np.maximum(stop - first, 0)
    owner = np.repeat(np.arange(len(first)), counts)
    return owner, np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - first, counts)


def overlaps(left: pl.DataFrame, right: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Row numbers of every left and right interval that share a base, ordered by the left."""
    axis = Axis(left, right)
    (left_start, left_end), (right_start, right_end) = axis.span(left), axis.span(right)

    def starting_within(start: np.ndarray, end: np.ndarray, other: np.ndarray, shift: int) -> tuple:
        order = np.argsort(other, kind="stable")
        ordered = other[order]
        owner, member = expand_ranges(np.searchsorted(ordered, start + shift), np.searchsorted(ordered, end))
        return owner, order[member]

    # Of two intervals that overlap, one starts within the other; the shift counts equal starts once.
    left_a, right_a = starting_within(left_start, left_end, right_start, 0)
    right_b, left_b = starting_within(right_start, right_end, left_start, 1)
    left_rows, right_rows = np.concatenate([left_a, left_b]), np.concatenate([right_a, right_b])
    order = np.lexsort((right_rows, left_rows))
    return left_rows[order], right_rows[order]


def join_overlapping(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """The left's rows beside the other columns of each right row that they overlap."""
    left_rows, right_rows = overlaps(left, right)
    return left[left_rows].hstack(right.drop(INTERVAL)[right_rows])


def overlaps_any(left: pl.DataFrame, right: pl.DataFrame) -> np.ndarray:
    axis = Axis(left, right)
    (start, end), (right_start, right_end) = axis.span(left), axis.span(right)
    return np.searchsorted(np.sort(right_start), end) > np.searchsorted(np.sort(right_end), start, "right")


def merge(regions: pl.DataFrame, gap: int = 0) -> pl.DataFrame:
    """Unites intervals that overlap, touch, or lie within `gap` of each other."""
    reach = pl.col("end").cum_max().shift().over("chrom")
    return (
        regions.select(INTERVAL)
        .sort(INTERVAL)
        .with_columns(opens=(pl.col("start") > reach + gap).fill_null(True))
        .group_by(pl.col("opens").cum_sum(), maintain_order=True)
        .agg(pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max())
        .select(INTERVAL)
    )


def tile(regions: pl.DataFrame, width: int, step: int) -> pl.DataFrame:
    """The whole windows that fit in each region; a shorter region gives one window on its middle."""
    short = pl.col("end") - pl.col("start") < width
    first = pl.when(short).then((MIDDLE - width // 2).clip(0)).otherwise("start")
    count = ((regions["end"] - regions["start"] - width) // step + 1).clip(1).to_numpy()
    owner, number = expand_ranges(np.zeros_like(count), count)
    windows = regions.with_columns(start=first)[owner].with_columns(pl.col("start") + pl.Series(number * step))
    return windows.with_columns(end=pl.col("start") + width)


def whole_chromosomes(sizes: dict[str, int]) -> pl.DataFrame:
    return pl.DataFrame({"chrom": list(sizes), "start": [0] * len(sizes), "end": list(sizes.values())})


def random_regions(
    sizes: dict[str, int], count: int, width: int, avoid: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """Distinct windows drawn uniformly from the genome, none touching `avoid`."""
    names, room = pl.Series(list(sizes)), np.maximum(np.array(list(sizes.values())) - width + 1, 0)
    found = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})
    for _ in range(20 if room.sum() else 0):
        chrom = rng.choice(len(room), 2 * count, p=room / room.sum())
        start = rng.integers(room[chrom])
        drawn = pl.DataFrame({"chrom": names[chrom], "start": start, "end": start + width})
        found = pl.concat([found, drawn.filter(~overlaps_any(drawn, avoid))]).unique(maintain_order=True)
        if found.height >= count:
            return found.head(count)
    raise InputError(
        f"The genome has no room for {count:,} random regions: widen genome.chromosomes or narrow genome.no_background."
    )


def nearest(points: pl.DataFrame, targets: pl.DataFrame, position: str, target_position: str) -> pl.DataFrame:
    """Each point, in order, beside the nearest target on its chromosome, or nulls if there is none."""
    return (
        points.with_row_index("_row")
        .sort(position)
        .join_asof(
            targets.sort(target_position, maintain_order=True),
            left_on=position,
            right_on=target_position,
            by="chrom",
            strategy="nearest",
            check_sortedness=False,
        )
        .sort("_row")
        .drop("_row")
    )
