"""Moving intervals to another assembly with a UCSC chain."""

from pathlib import Path

import polars as pl
from liftover import ChainFile

from enhancer_assets.genome.chromosomes import chromosome_name

MAX_LENGTH_CHANGE = 0.1
_LIFTED = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "reversed": pl.Boolean}


class Chain:
    def __init__(self, path: Path) -> None:
        self._chain = ChainFile(str(path), one_based=False)
        self._names = {chromosome_name(name): name for name in self._chain.keys()}  # noqa: SIM118
        if not self._names:
            raise ValueError("it holds no alignments")

    def lift(self, regions: pl.DataFrame) -> pl.DataFrame:
        """Each interval's new `chrom`, `start` and `end`, in order, and whether it is now `reversed`.

        They are null unless both ends land on one chromosome and strand, and the length changes by at
        most a tenth.
        """
        lifted = [self._lift(*row) for row in regions.select("chrom", "start", "end").iter_rows()]
        table = pl.DataFrame(lifted, _LIFTED, orient="row")
        names = {name: chromosome_name(name) for name in table["chrom"].drop_nulls().unique()}
        return table.with_columns(pl.col("chrom").replace(names))

    def _lift(self, chrom: str, start: int, end: int) -> tuple[str, int, int, bool] | tuple[None, ...]:
        if chrom in self._names:
            target = self._chain[self._names[chrom]]
            first, last = target[start], target[end - 1]
            if first and last and (first[0][0], first[0][2]) == (last[0][0], last[0][2]):
                low, high = sorted((first[0][1], last[0][1]))
                if abs(high + 1 - low - (end - start)) <= MAX_LENGTH_CHANGE * (end - start):
                    return first[0][0], low, high + 1, first[0][2] == "-"
        return (None,) * 4
