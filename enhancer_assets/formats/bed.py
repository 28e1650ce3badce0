"""BED and its relatives: regions, enhancers, peaks, bedGraphs and chromosome sizes."""

from pathlib import Path

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.delimited import Rows, locus, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place
from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.intervals import INTERVAL, centred

ENHANCER_WIDTH = 2000


def find_interval(rows: Rows) -> tuple[list[pl.Expr], int]:
    """The interval's three columns, and the number of the column after them."""
    named = (
        rows.find("chrom", "chr", "chromosome", "seqnames", "seqname"),
        rows.find("chromstart", "start"),
        rows.find("chromend", "end", "stop"),
    )
    if None not in named:
        columns = [rows.text(named[0]), rows.coordinate(named[1]), rows.coordinate(named[2])]
        return [column.alias(name) for column, name in zip(columns, INTERVAL, strict=True)], (named[2] or 0) + 1
    if rows.mostly(rows.text(0).str.contains(r":\d+-\d+$")):
        return locus(rows.text(0)), 1
    # UCSC's tables and R's exports put one column before the interval.
    for first in (1, 0) if rows.is_numeric(0) and not rows.is_numeric(1) else (0,):
        if rows.is_numeric(first + 1) and rows.is_numeric(first + 2):
            return rows.interval(first), first + 3
    raise InputError(f"line {rows.cells['line'][0]} does not start with a chromosome, a start and an end, as BED does.")


def regions_from(rows: Rows, file: InputFile, keep_outside: bool = False) -> Parsed:
    interval, after = find_interval(rows)
    name = rows.find("name", "id")
    table = rows.cells.select("line", *interval, name=rows.text(after if name is None else name))
    return place(Parsed("BED", table), file, keep_outside=keep_outside)


def read_regions(file: InputFile) -> Parsed:
    file.format("bed")
    return regions_from(read_rows(file.path, file.source.sheet), file)


def coordinate_id(suffix: str = "") -> pl.Expr:
    return pl.format("{}:{}-{}", f"chrom{suffix}", f"start{suffix}", f"end{suffix}")


def read_enhancers(file: InputFile) -> Parsed:
    """Enhancers as 2 kb windows on their middles, identified by their original coordinates."""
    parsed = read_regions(file)
    windows = centred(parsed.table.with_columns(enhancer_id=coordinate_id()), ENHANCER_WIDTH)
    length = pl.col("chrom").replace_strict(file.genome.lengths, default=None, return_dtype=pl.Int64)
    overhangs = (pl.col("start") < 0) | (pl.col("end") > length)
    return parsed.having(windows).reject(overhangs, "its 2 kb window overhangs the chromosome's end")


def read_peaks(file: InputFile) -> Parsed:
    """Peaks or a bedGraph, each with its signal value, or its numeric fourth column, or 1."""
    given = file.format("bed", "bedgraph", "narrowpeak", "broadpeak", "gappedpeak", "bigwig")
    rows = read_rows(file.path, file.source.sheet)
    interval, after = find_interval(rows)
    stranded = rows.mostly(rows.text(after + 2).is_in([".", "+", "-", "*"]))
    named = rows.find("signalvalue", "signal", "foldenrichment", "value")
    if named is not None:
        kind, column = "peaks with a signal column", named
    elif given == "gappedpeak" or (stranded and rows.width == after + 12):
        kind, column = "gappedPeak", after + 9
    elif given in ("narrowpeak", "broadpeak") or (stranded and _holds_peak_statistics(rows, after)):
        kind, column = "narrowPeak or broadPeak", after + 3
    elif given == "bedgraph" or (given != "bed" and rows.is_numeric(after)):
        kind, column = "bedGraph", after
    else:
        kind, column = "BED peaks, each with the value 1", None
    value = pl.lit(1.0) if column is None else rows.number(column)
    parsed = Parsed(kind, rows.cells.select("line", *interval, value=value))
    if "Peak" in kind and (parsed.table["value"] == -1).all():  # ENCODE's mark for "not given"
        parsed = parsed.having(parsed.table.with_columns(value=1.0))
    return place(parsed.reject(~pl.col("value").is_finite().fill_null(False), "its value is not a number"), file)


def _holds_peak_statistics(rows: Rows, after: int) -> bool:
    # BED9 has a coordinate, thickStart, where a peak file has its signal.
    if rows.width - after not in (4, 5, 6, 7) or not rows.is_numeric(after + 3):
        return False
    return not rows.mostly(
        rows.number(after + 3).is_between(rows.coordinate(after - 2), rows.coordinate(after - 1))
        & (rows.number(after + 4) >= rows.number(after + 3))
    )


def read_chrom_sizes(path: Path) -> dict[str, int]:
    rows = read_rows(path)
    table = rows.cells.select("line", chrom=rows.text(0), length=rows.coordinate(1))
    if (faulty := table.filter(pl.col("chrom").is_null() | (pl.col("length").fill_null(0) < 1))).height:
        raise InputError(f"line {faulty['line'][0]} is not a chromosome's name followed by its length.")
    return {chromosome_name(name): length for _, name, length in table.iter_rows()}
