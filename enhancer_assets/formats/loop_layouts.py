"""Where each caller puts a loop's two anchors, and its count, q-value and score."""

from dataclasses import dataclass, field, replace

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import from_one, spans_both_ends
from enhancer_assets.formats.columns import Table
from enhancer_assets.formats.parsed import InputFile

ANCHORS = ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]
FORMATS = ("bedpe", "fithichip", "hiccups", "hichipper", "mango", "chiapet2", "washu", "interact", "pairs")
_ROWS_JUDGED = 10_000
PAIRS = "pairs of enhancer names"
CHICAGO_SCORE = 5  # the threshold that its authors call significant
# Only round sizes are tried, since a few loops' middles would fit many others by chance.
_BIN_SIZES = (1_000_000, 500_000, 250_000, 200_000, 100_000, 50_000, 40_000, 25_000, 20_000, 15_000)
_FINE_BIN_SIZES = (10_000, 8000, 5000, 4000, 3000, 2500, 2000, 1500, 1000, 500, 200)


@dataclass(frozen=True)
class Layout:
    format: str
    anchors: pl.DataFrame
    places: dict[str, int] = field(default_factory=dict)  # of the `count`, `q` and `score` that no header names
    measures: dict[str, pl.Expr] = field(default_factory=dict)  # those that are not simply a column
    min_score: float | None = None  # the caller's own threshold
    warning: str = ""


def find_layout(table: Table, file: InputFile) -> Layout:
    given = file.format(*FORMATS)
    if table.has(*ANCHORS):
        return _two_intervals(table, file, given, 0)
    if table.has("middle1", "middle2"):
        return _middles(table, file)
    # R's row names may come first.
    for first in (0, 1):
        if all(table.holds_loci(table.named.get(f"anchor{end}", first + end - 1)) for end in (1, 2)):
            return _two_loci(table, file, given, first)
    if table.holds_loci(3, _without_score) and not table.is_numeric(9):
        score = table.text(3).str.extract(r",([^,]+)$").cast(pl.Float64, strict=False)
        anchors = [*_interval(table, "1", 0), *table.locus(_without_score(table.text(table.needed("anchor2", 3))), "2")]
        return _washu("WashU longrange", table.cells.select(anchors), score, file)
    if all(map(table.is_numeric, (9, 10, 14, 15))) and table.mostly(
        (table.text(0) == table.text(8)) | (table.text(0) == table.text(13))
    ):
        anchors = [*_interval(table, "1", 8), *_interval(table, "2", 13)]
        return Layout("UCSC interact", table.cells.select(anchors), {"count": 5, "score": 4})
    for first in (1, 0) if table.header[:1] == [""] else (0, 1):
        if all(table.is_numeric(first + at) for at in (1, 2, 4, 5)):
            return _two_intervals(table, file, given, first)
    if all(table.find(name) is not None for name in ("seqnames", "start", "end", "width", "value")):
        return _archr(table)
    raise InputError(
        f"line {table.cells['line'][0]} is not a loop. The first six columns should be two intervals "
        f"(chromosome, start, end), or `columns` should name them: {', '.join(ANCHORS)}."
    )


def _interval(table: Table, end: str, first: int) -> list[pl.Expr]:
    return [
        read(table.needed(name + end, first + at)).alias(name + end)
        for at, (name, read) in enumerate(
            (("chrom", table.text), ("start", table.coordinate), ("end", table.coordinate))
        )
    ]


def _without_score(cell: pl.Expr) -> pl.Expr:
    return cell.str.replace(r",[^,]*$", "")


def _two_loci(table: Table, file: InputFile, given: str | None, first: int) -> Layout:
    one, other = table.needed("anchor1", first), table.needed("anchor2", first + 1)
    anchors = table.cells.select(*table.locus(table.text(one), "1"), *table.locus(table.text(other), "2"))
    if table.heading("score") == "coaccess":
        return Layout("Cicero links", anchors, min_score=0)
    if given == "pairs" or table.width == first + 2:
        return Layout(PAIRS, anchors)
    if table.header:
        return Layout("pairs of intervals with a header", anchors)
    return _washu("WashU pairwise", anchors, table.number(first + 2), file)


def _washu(kind: str, anchors: pl.DataFrame, score: pl.Expr, file: InputFile) -> Layout:
    """FitHiChIP writes each bin as its middle and a base either side, and -log10 q as the score."""
    narrow = pl.all_horizontal(pl.col(f"end{end}") - pl.col(f"start{end}") == 2 for end in "12")
    if anchors.select(narrow.all()).item():
        middles = anchors.select("chrom1", "chrom2", middle1=pl.col("start1") + 1, middle2=pl.col("start2") + 1)
        if size := file.source.resolution or _bin_size(middles):
            measures = {"q": 10**-score, "score": score}
            return Layout(f"FitHiChIP's {kind} in {size:,} bp bins", _bins(middles, size), measures=measures)
    return Layout(kind, anchors, measures={"count": score, "score": score})


def _middles(table: Table, file: InputFile) -> Layout:
    middles = table.cells.select(
        **{f"chrom{end}": table.text(table.needed(f"chrom{end}")) for end in "12"},
        **{f"middle{end}": table.coordinate(table.needed(f"middle{end}")) for end in "12"},
    )
    if size := file.source.resolution or _bin_size(middles):
        return Layout(f"Fit-Hi-C in {size:,} bp bins", _bins(middles, size))
    warning = "its middles are not those of equal bins, so each anchor is one base. Give their width as `resolution`"
    return Layout("Fit-Hi-C", _bins(middles, 1), warning=warning)


def _bin_size(middles: pl.DataFrame) -> int | None:
    """The widest bins that these could be the middles of. A chromosome's last bin may be short."""
    positions = pl.concat([middles["middle1"], middles["middle2"]]).drop_nulls().unique()
    fitting = (
        size for size in _BIN_SIZES + _FINE_BIN_SIZES if (positions % size == size // 2).sum() > 0.9 * len(positions)
    )
    return next(fitting, None)


def _bins(middles: pl.DataFrame, size: int) -> pl.DataFrame:
    starts = {f"start{end}": pl.col(f"middle{end}") - size // 2 for end in "12"}
    ends = {f"end{end}": starts[f"start{end}"] + size for end in "12"}
    return middles.with_columns(**starts, **ends).select(ANCHORS)


def _archr(table: Table) -> Layout:
    """ArchR writes a link as one range, from the middle of one peak to that of the other."""
    chrom = table.text(table.needed("chrom1", table.find("seqnames")))
    one, other = (
        table.coordinate(table.needed(f"middle{n}", table.find(name))) for n, name in ((1, "start"), (2, "end"))
    )
    anchors = table.cells.select(chrom1=chrom, start1=one, end1=one, chrom2=chrom, start2=other, end2=other)
    return Layout("ArchR links", anchors, {"score": table.require("value")})


def _two_intervals(table: Table, file: InputFile, given: str | None, first: int) -> Layout:
    anchors = table.cells.select(*_interval(table, "1", first), *_interval(table, "2", first + 3))
    chicago = table.heading("chrom1") == "baitchr"
    if chicago or spans_both_ends(table, table.taken["start1"], table.taken["end1"], table.find("width1")):
        table.notes.update(dict.fromkeys(("start1", "start2"), "counted from 1"))
        anchors = anchors.with_columns(from_one(pl.col(f"start{end}")) for end in "12")
    if chicago:
        return Layout("CHiCAGO", anchors, _cell_type(table), min_score=CHICAGO_SCORE)
    if table.header and given is None:
        return Layout("BEDPE with a header", anchors)
    return _by_position(table, Layout("BEDPE", anchors), given or _caller_in_name(file), first + 6)


def _cell_type(table: Table) -> dict[str, int]:
    """A peak matrix has a column of scores for each cell type, after the distance."""
    if table.has("score"):
        return {}
    scores = range(table.require("dist") + 1, table.width)
    if len(scores) != 1:
        raise InputError(
            f"it is a CHiCAGO peak matrix, with scores for {', '.join(map(table.label, scores))}. "
            f'Choose one, as in {{ path = "...", columns = {{ score = "{table.label(scores.start)}" }} }}.'
        )
    return {"score": scores[0]}


def _caller_in_name(file: InputFile) -> str | None:
    """Mango, hichipper and ChIA-PET2 write no header, but give their files an ending of their own."""
    endings = file.source.label.lower().rsplit("/", 1)[-1].split(".")[1:]
    return "mango" if "mango" in endings else "chiapet2" if "micc" in endings else None


def _by_position(table: Table, layout: Layout, caller: str | None, after: int) -> Layout:
    """Unnamed columns. Only a caller that the study or the file's name states is trusted for its q-value."""
    last = table.width - 1
    if caller in ("mango", "hichipper") and table.is_numeric(after):
        return replace(layout, format="Mango", places={"count": after, "q": after + 1})
    if caller == "chiapet2":
        return replace(layout, format="ChIA-PET2", places={"count": after + 4, "q": after + 6})
    if caller == "hiccups":
        return replace(layout, format="HiCCUPS", places={"count": last - 12, "q": last - 6})
    if caller == "fithichip":
        # Its merged loops have the q-value third; its full table, last.
        return replace(
            layout, format="FitHiChIP", places={"count": after, "q": after + 2 if last == after + 8 else last}
        )

    def every(condition: pl.Expr) -> bool:
        return table.cells.head(_ROWS_JUDGED).select(condition.any() & condition.all()).item()

    numeric = [at for at in range(after, table.width) if table.is_numeric(at)]
    scores = [at for at in numeric if at <= after + 1]  # BEDPE's is the eighth column, after a name
    places = {"score": scores[-1]} if scores else {}
    # A count is the only column of whole numbers. With two, a name or a score could be taken for it.
    counts = [at for at in numeric if every(table.number(at) % 1 == 0)]
    if len(counts) == 1:
        places["count"] = counts[0]
    elif table.width == after + 5 and numeric[-3:] == [after + 2, after + 3, after + 4]:
        places["count"] = last  # ChIA-PET2, before its test: the reads in each peak, then those that join them
    shares = [at for at in numeric if at not in counts and every(table.number(at).is_between(0, 1))]
    if caller or not shares or table.has("q"):
        return replace(layout, places=places)
    warning = (
        f"{table.label(shares[-1])} lies between 0 and 1, but nothing says that it is a q-value, so no loop is cut "
        f'by it. If it is one, add `columns = {{ q = {shares[-1] + 1} }}`; if not, `format = "bedpe"`'
    )
    return replace(layout, places=places, warning=warning)
