"""Peaks and bedGraphs, as intervals with the height of their signal."""

import polars as pl

from enhancer_assets.formats import roles
from enhancer_assets.formats.bed import STRANDS, find_interval
from enhancer_assets.formats.columns import Table, read_table
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place

_WIDTH = pl.col("end") - pl.col("start")


def read_peaks(file: InputFile) -> Parsed:
    """Peaks or a bedGraph, each with its signal value, or its numeric fourth column, or 1."""
    given = file.format("bed", "bedgraph", "narrowpeak", "broadpeak", "gappedpeak", "seacr", "genrich", "bigwig")
    table = read_table(file, roles.PEAKS)
    interval, after = find_interval(table)
    kind, role, place_of_role = _signal(table, after, given, dict(file.source.columns))
    column = table.column(role, place_of_role)
    peaks = table.cells.select("line", *interval, value=pl.lit(1.0) if column is None else table.number(column))
    parsed = table.parsed("BED peaks, each with the value 1" if column is None else kind, peaks)
    if role == "area":
        parsed = parsed.having(peaks.with_columns(pl.col("value") / _WIDTH.clip(1)))
    elif "Peak" in kind and peaks["value"].is_in([-1.0, 0.0]).all():  # how callers write "not given"
        parsed = parsed.having(peaks.with_columns(value=1.0)).warn("it gives no signal, so each peak has the value 1")
    if column is None and table.header and any(map(table.is_numeric, _unclaimed(table, after))):
        parsed = parsed.warn(
            f"no column is known as its signal, so each peak has the value 1. {table.how_to_name(role)}"
        )
    return place(parsed.reject(~pl.col("value").is_finite().fill_null(False), "its value is not a number"), file)


def _unclaimed(table: Table, after: int) -> list[int]:
    return [at for at in range(after, table.width) if at not in table.named.values()]


def _signal(table: Table, after: int, given: str | None, chosen: dict[str, int | str]) -> tuple[str, str, int | None]:
    """The kind of file, whether it gives a `value` or an `area`, and in which column if none is named."""
    if table.has("value") or table.has("area"):
        return "peaks with a signal column", "value" if table.has("value") and "area" not in chosen else "area", None
    given = given or _recognised(table, after)
    return {
        "gappedpeak": ("gappedPeak", "value", after + 9),
        "narrowpeak": ("narrowPeak or broadPeak", "value", after + 3),
        "broadpeak": ("narrowPeak or broadPeak", "value", after + 3),
        "genrich": ("Genrich peaks", "area", after + 3),
        "seacr": ("SEACR peaks", "area", after),
        "bed": ("BED", "value", None),
    }.get(given, ("bedGraph", "value", after))


def _recognised(table: Table, after: int) -> str:
    start, end = (table.coordinate(table.taken.get(edge)) for edge in ("start", "end"))
    name, score, strand, seventh, eighth = range(after, after + 5)
    if not table.mostly(table.text(strand).is_in(STRANDS)):
        if table.is_numeric(name) and table.is_numeric(score) and table.holds_loci(strand):
            return "seacr"
        # Under a header, a number that is one of several could be anything.
        return "bedgraph" if table.is_numeric(name) and (not table.header or table.width == after + 1) else "bed"
    # Where a peak file has its signal, BED9 and BED12 have the ends of a thick part.
    thick = table.number(seventh).is_between(start, end) & table.number(eighth).is_between(table.number(seventh), end)
    blocks = table.text(after + 7).str.count_matches(r"\d+") == table.coordinate(after + 6)
    if table.mostly(blocks & table.text(after + 8).str.contains(r"^0(,|$)")):
        return "gappedpeak" if table.is_numeric(after + 9) else "bed"
    if table.is_numeric(seventh) and not table.mostly(thick):
        # Genrich writes an area as its signal, and that area a base as its score.
        per_base = (1000 * table.number(seventh) / (end - start)).clip(upper_bound=1000)
        agrees = table.text(name).str.contains(r"^peak_\d+$") & ((table.coordinate(score) - per_base).abs() <= 1)
        return "genrich" if table.cells.head(200).select(agrees.fill_null(False).all()).item() else "narrowpeak"
    numbered = table.mostly(table.coordinate(name).diff().fill_null(1) == 1)
    return "bedgraph" if table.is_numeric(name) and not numbered else "bed"
