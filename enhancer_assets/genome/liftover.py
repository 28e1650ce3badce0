"""Moving intervals to another assembly with a UCSC chain."""

from pathlib import Path

import polars as pl

from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.intervals import overlaps

MAX_LENGTH_CHANGE = 0.1
_FIELDS = 13  # of the line that opens a chain


def _read_blocks(path: Path) -> pl.DataFrame:
    """Each aligned block, with its chain's `score`, and where its first base goes: `to`, `origin` and `reversed`."""
    try:
        lines = pl.read_csv(path, has_header=False, separator="\0", quote_char=None, schema={"": pl.String}, glob=False)
        words = pl.col("").str.strip_chars().str.replace_all("\t", " ", literal=True).str.split_exact(" ", _FIELDS - 1)
        fields = lines.filter(pl.col("").str.contains(r"^\s*[^#\s]")).select(words).unnest("")
        field = [pl.col(name) for name in fields.columns]
        opens = field[0] == "chain"
        fields = fields.with_columns(chain=opens.cum_sum())
        chains = fields.filter(opens).select(
            "chain",
            score=field[1].cast(pl.Float64),
            chrom=field[2],
            start=field[5].cast(pl.Int64),
            last=field[6].cast(pl.Int64),
            to=field[7],
            length=field[8].cast(pl.Int64),
            reversed=field[9] == "-",
            origin=field[10].cast(pl.Int64),
        )
        size, gap, new_gap = (column.cast(pl.Int64).fill_null(0) for column in field[:3])
        blocks = fields.filter(~opens).select("chain", size=size, step=size + gap, new_step=size + new_gap)
    except pl.exceptions.PolarsError as error:
        raise ValueError(str(error).splitlines()[0]) from None
    for name in ("chrom", "to"):
        chains = chains.with_columns(
            pl.col(name).replace({old: chromosome_name(old) for old in chains[name].drop_nulls().unique()})
        )
    start, origin = (
        pl.col(edge) + (pl.col(step).cum_sum() - pl.col(step)).over("chain")
        for edge, step in (("start", "step"), ("origin", "new_step"))
    )
    blocks = blocks.join(chains, "chain", maintain_order="left").with_columns(
        start=start,
        end=start + pl.col("size"),
        # On the minus strand, a chain counts from the chromosome's far end.
        origin=pl.when("reversed").then(pl.col("length") - 1 - origin).otherwise(origin),
    )
    if blocks.is_empty():
        raise ValueError("it holds no alignments")
    if blocks.filter(pl.col("end") == pl.col("last"))["chain"].n_unique() < chains.height:
        raise ValueError("a chain stops before its end, so it is truncated")
    return blocks.select("chrom", "start", "end", "score", "to", "origin", "reversed")


class Chain:
    def __init__(self, path: Path) -> None:
        self._blocks = _read_blocks(path)

    def lift(self, regions: pl.DataFrame) -> pl.DataFrame:
        """Each interval's new `chrom`, `start` and `end`, in order, and whether it is now `reversed`.

        They are null unless both ends land on one chromosome and strand, and the length changes by at
        most a tenth. Where chains overlap, the one with the highest score is followed.
        """
        first, last = self._moved(regions, pl.col("start")), self._moved(regions, pl.col("end") - 1)
        ends = first.hstack(last.select(pl.all().name.prefix("last_")))
        start, end = pl.min_horizontal("at", "last_at"), pl.max_horizontal("at", "last_at") + 1
        length = pl.lit(regions["end"] - regions["start"])
        lifts = (
            (pl.col("to") == pl.col("last_to"))
            & (pl.col("reversed") == pl.col("last_reversed"))
            & ((end - start - length).abs() <= MAX_LENGTH_CHANGE * length)
        )
        lifted = {"chrom": pl.col("to"), "start": start, "end": end, "reversed": pl.col("reversed")}
        return ends.select(pl.when(lifts).then(value).alias(name) for name, value in lifted.items())

    def _moved(self, regions: pl.DataFrame, base: pl.Expr) -> pl.DataFrame:
        bases = regions.select("chrom", start=base, end=base + 1)
        rows, blocks = overlaps(bases, self._blocks)
        into_block = pl.lit(bases["start"].gather(rows)) - pl.col("start")
        at = pl.col("origin") + pl.when("reversed").then(-into_block).otherwise(into_block)
        landings = self._blocks[blocks].select("score", "to", "reversed", at=at, row=pl.Series(rows, dtype=pl.Int64))
        best = landings.sort("score", descending=True, maintain_order=True).unique("row", keep="first")
        every_row = pl.select(row=pl.int_range(regions.height))
        return every_row.join(best, "row", "left", maintain_order="left").select("to", "at", "reversed")
