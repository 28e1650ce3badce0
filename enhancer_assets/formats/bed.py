"""BED and other tables of intervals: regions, enhancers and chromosome sizes."""

from pathlib import Path

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import roles
from enhancer_assets.formats.columns import Table, by_role, read_table
from enhancer_assets.formats.delimited import Rows, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place
from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.intervals import INTERVAL, centred

ENHANCER_WIDTH = 2000
STRANDS = (".", "+", "-", "*")
_ONE_BASED_STARTS = ("genestartbp", "startposition")  # BioMart's


def from_one(start: pl.Expr) -> pl.Expr:
    """A start that counts from 1, as one that counts from 0."""
    return (start - (start > 0).cast(pl.Int64)).name.keep()


def spans_both_ends(rows: Rows, start: int, end: int, width: int | None) -> bool:
    """Whether a column of lengths shows that starts count from 1, as R's and MACS's do."""
    return width is not None and rows.mostly(
        rows.coordinate(width) == rows.coordinate(end) - rows.coordinate(start) + 1
    )


def find_interval(table: Table, one_based: bool = False) -> tuple[list[pl.Expr], int]:
    """The interval, counted from 0, and the number of the column after it.

    Starts count from 1 if the caller knows so, or if the table shows it.
    """
    if not table.has(*INTERVAL) and table.holds_loci(at := table.named.get("locus", 0)):
        return table.locus(table.text(table.needed("locus", at))), at + 1
    first = 0 if table.has(*INTERVAL) else _first_of_interval(table)
    chrom, start, end = (table.needed(role, first + offset) for offset, role in enumerate(INTERVAL))
    # HOMER's peak files and featureCounts' SAF: a name, the interval, then a strand.
    like_homer = (chrom, start, end) == (1, 2, 3) and table.mostly(table.text(4).is_in(STRANDS))
    one_based = (
        one_based
        or table.heading("start") in _ONE_BASED_STARTS
        or table.heading("name").startswith("peakid")
        or (like_homer and (table.find("geneid") == 0 or not (table.header or table.is_numeric(0))))
        or spans_both_ends(table, start, end, table.column("width"))
    )
    first_base = table.coordinate(start)
    if one_based:
        table.notes["start"] = "counted from 1"
        first_base = from_one(first_base)
    columns = (table.text(chrom), first_base, table.coordinate(end))
    return [column.alias(name) for column, name in zip(columns, INTERVAL, strict=True)], end + 1


def _first_of_interval(table: Table) -> int:
    # UCSC's tables, R's exports and HOMER put one column before the interval.
    for first in (0,) if table.is_numeric(1) else (1,):
        if table.is_numeric(first + 1) and table.is_numeric(first + 2):
            return first
    raise InputError(
        f"line {table.cells['line'][0]} does not start with a chromosome, a start and an end, as BED does. "
        "Name its columns `chrom`, `start` and `end`, in its header or with `columns`."
    )


def regions_from(rows: Rows, file: InputFile, keep_outside: bool = False) -> Parsed:
    table = by_role(rows, roles.REGIONS, file)
    interval, after = find_interval(table)
    regions = table.cells.select("line", *interval, name=table.text(table.column("name", after)))
    return place(table.parsed("BED", regions), file, keep_outside=keep_outside)


def read_regions(file: InputFile) -> Parsed:
    file.format("bed")
    return regions_from(read_table(file, roles.REGIONS), file)


def coordinate_id(suffix: str = "") -> pl.Expr:
    return pl.format("{}:{}-{}", f"chrom{suffix}", f"start{suffix}", f"end{suffix}")


def read_enhancers(file: InputFile) -> Parsed:
    """Enhancers as 2 kb windows on their middles, identified by their original coordinates."""
    parsed = read_regions(file)
    windows = centred(parsed.table.with_columns(enhancer_id=coordinate_id()), ENHANCER_WIDTH)
    length = pl.col("chrom").replace_strict(file.genome.lengths, default=None, return_dtype=pl.Int64)
    overhangs = (pl.col("start") < 0) | (pl.col("end") > length)
    return parsed.having(windows).reject(overhangs, "its 2 kb window overhangs the chromosome's end")


def read_chrom_sizes(path: Path) -> dict[str, int]:
    rows = read_rows(path)
    table = rows.cells.select("line", chrom=rows.text(0), length=rows.coordinate(1))
    if (faulty := table.filter(pl.col("chrom").is_null() | (pl.col("length").fill_null(0) < 1))).height:
        raise InputError(f"line {faulty['line'][0]} is not a chromosome's name followed by its length.")
    return {chromosome_name(name): length for _, name, length in table.iter_rows()}
