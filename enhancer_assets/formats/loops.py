"""Loop lists from any caller, as `chrom1, start1, end1, chrom2, start2, end2`."""

import re
from dataclasses import dataclass

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.delimited import Rows, locus, plain_name, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place

DEFAULT_MAX_Q = 0.05
ANCHORS = ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]
FORMATS = ("bedpe", "fithichip", "hiccups", "hichipper", "mango", "chiapet2", "washu", "interact", "pairs")
_PAIRS = "pairs of enhancer names"
_LOCUS = r"^[^:,\s]+[:,]\d+[-,]\d+"
_COUNT_NAMES = (
    "cc",
    "cab",
    "count",
    "counts",
    "pets",
    "petcount",
    "pet",
    "observed",
    "o",
    "contactcount",
    "iab",
    "rab",
)
_Q_NAME = re.compile(r"(minus|neg)?(log10)?(q|qval(ue)?s?(bias)?|fdr|padj|adjp(val(ue)?)?|padjust(ed)?)")


@dataclass(frozen=True)
class _Layout:
    format: str
    anchors: list[pl.Expr]
    count: pl.Expr | None = None
    q: pl.Expr | None = None


def read_loops(file: InputFile) -> Parsed:
    layout, rows = _layout_and_rows(file)
    parsed = Parsed(layout.format, rows.cells.select("line", *layout.anchors, **_measures(layout)))
    source = file.source
    if source.min_count is not None:
        if layout.count is None:
            raise InputError(f"`min_count` is set, but as {layout.format} it has no count column. Name one `count`.")
        parsed = parsed.reject(pl.col("count").is_null(), "its count is not a number")
        parsed = parsed.set_aside(pl.col("count") < source.min_count, f"count below {source.min_count:g}")
    max_q = DEFAULT_MAX_Q if source.max_q is None else source.max_q
    if layout.q is not None and max_q < 1:
        parsed = parsed.reject(~pl.col("q").is_between(0, 1).fill_null(False), "its q-value is not between 0 and 1")
        parsed = parsed.set_aside(pl.col("q") > max_q, f"q above {max_q:g}")
    elif source.max_q is not None and max_q < 1:
        raise InputError(f"`max_q` is set, but as {layout.format} it has no q-value column. Name one `fdr`.")
    return as_contacts(parsed, file)


def read_pairs_to_score(file: InputFile) -> Parsed:
    """Every row's two anchors as written, with no cut on their strength."""
    layout, rows = _layout_and_rows(file)
    return place(Parsed(layout.format, rows.cells.select("line", *layout.anchors)), file, ("1", "2"), keep_outside=True)


def as_contacts(parsed: Parsed, file: InputFile) -> Parsed:
    """Placed loops within one chromosome, the earlier anchor first."""
    parsed = place(parsed, file, ("1", "2")).reject(pl.col("chrom1") != pl.col("chrom2"), "joins two chromosomes")
    start1, end1, start2, end2 = (pl.col(name) for name in ("start1", "end1", "start2", "end2"))
    swapped = (start1 > start2) | ((start1 == start2) & (end1 > end2))
    ordered = parsed.table.with_columns(
        pl.when(swapped).then(f"{edge}{other}").otherwise(f"{edge}{own}").alias(f"{edge}{own}")
        for edge in ("start", "end")
        for own, other in ("12", "21")
    )
    return parsed.having(ordered.select("line", *ANCHORS, named=pl.lit(parsed.format == _PAIRS)))


def _measures(layout: _Layout) -> dict[str, pl.Expr]:
    return {name: value for name, value in (("count", layout.count), ("q", layout.q)) if value is not None}


def _layout_and_rows(file: InputFile) -> tuple[_Layout, Rows]:
    given = file.format(*FORMATS)
    rows = read_rows(file.path, file.source.sheet)
    if rows.mostly(rows.text(0).str.contains(_LOCUS) & rows.text(1).str.contains(_LOCUS)):
        anchors = [*locus(rows.text(0), "1"), *locus(rows.text(1), "2")]
        if given == "pairs" or rows.width == 2:
            return _Layout(_PAIRS, anchors), rows
        return _Layout("WashU pairwise", anchors, rows.number(2)), rows
    if rows.mostly(rows.text(3).str.contains(_LOCUS)) and not rows.is_numeric(9):
        score = rows.text(3).str.extract(r",([^,]+)$").cast(pl.Float64, strict=False)
        return _Layout("WashU longrange", [*rows.interval(0, "1"), *locus(rows.text(3), "2")], score), rows
    if all(map(rows.is_numeric, (9, 10, 14, 15))) and rows.mostly(
        (rows.text(0) == rows.text(8)) | (rows.text(0) == rows.text(13))
    ):
        return _Layout("UCSC interact", [*rows.interval(8, "1"), *rows.interval(13, "2")], rows.number(5)), rows
    return _two_intervals(rows, given), rows


def _two_intervals(rows: Rows, given: str | None) -> _Layout:
    hiccups = ("chr1", "x1", "x2", "chr2", "y1", "y2")
    named = [rows.find(*names) for names in zip(ANCHORS, hiccups, strict=True)]
    if None not in named:
        first = 0
        anchors = [
            (rows.text if name.startswith("chrom") else rows.coordinate)(column).alias(name)
            for name, column in zip(ANCHORS, named, strict=True)
        ]
    else:
        # An id or R's row names may come first.
        first = int(not all(map(rows.is_numeric, (1, 2, 4, 5))) or (rows.header[:1] == [""]))
        if not all(rows.is_numeric(first + at) for at in (1, 2, 4, 5)):
            raise InputError(
                f"line {rows.cells['line'][0]} is not a loop. The first six columns should be two intervals "
                "(chromosome, start, end), or the file should be in WashU or UCSC interact form."
            )
        anchors = [*rows.interval(first, "1"), *rows.interval(first + 3, "2")]
    count, q = rows.find(*_COUNT_NAMES), _named_q(rows)
    if q is not None or count is not None:
        return _Layout("BEDPE with a header", anchors, None if count is None else rows.number(count), q)
    kind, count, q_column = _unnamed_columns(rows, first + 6, given)
    return _Layout(kind, anchors, *(None if at is None else rows.number(at) for at in (count, q_column)))


def _named_q(rows: Rows) -> pl.Expr | None:
    # Of HiCCUPS's four local FDRs, the donut's is the one that defines a loop.
    if (donut := rows.find("fdrdonut")) is not None:
        return rows.number(donut)
    for column, name in enumerate(map(plain_name, rows.header)):
        if _Q_NAME.fullmatch(name):
            return 10 ** -rows.number(column).abs() if "log10" in name else rows.number(column)
    return None


def _unnamed_columns(rows: Rows, after: int, given: str | None) -> tuple[str, int | None, int | None]:
    """The caller, and its count and q-value columns, judged by the columns after the anchors."""

    def is_q(column: int) -> bool:
        return rows.is_numeric(column) and rows.cells.select(rows.number(column).is_between(0, 1).all()).item()

    extra, guess = rows.width - after, given is None and not rows.header
    # A BEDPE's seventh column may be a numeric name, but then it does not repeat as counts do.
    counts = rows.is_numeric(after) and (rows.cells.height < 3 or rows.cells[str(after)].is_duplicated().any())
    if given == "mango" or (guess and extra == 2 and counts and is_q(after + 1)):
        return "Mango", after, after + 1
    if given == "chiapet2" or (guess and extra in (5, 7) and all(rows.is_numeric(after + at) for at in (2, 3, 4))):
        return "ChIA-PET2", after + 4, after + 6 if extra == 7 else None
    if given == "hiccups" or (guess and extra in (14, 18) and is_q(rows.width - 7)):
        return "HiCCUPS", rows.width - 13, rows.width - 7
    if given == "fithichip" or (guess and extra == 20 and is_q(rows.width - 1)):
        return "FitHiChIP", after, rows.width - 1
    if extra == 1 and rows.is_numeric(after):
        return "ChIA-PET clusters", after, None
    return "BEDPE", after + 1 if rows.is_numeric(after + 1) else None, None
