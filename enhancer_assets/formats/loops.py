"""Loop lists from any caller, as `chrom1, start1, end1, chrom2, start2, end2`."""

import polars as pl

from enhancer_assets.formats import roles
from enhancer_assets.formats.columns import Table, read_table
from enhancer_assets.formats.loop_layouts import ANCHORS, PAIRS, Layout, find_layout
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place
from enhancer_assets.study import Source

DEFAULT_MAX_Q = 0.05


def max_q_of(source: Source) -> float:
    return DEFAULT_MAX_Q if source.max_q is None else source.max_q


def read_loops(file: InputFile) -> Parsed:
    """The loops that pass the study's cuts, and the default ones on a q-value or a caller's own score."""
    source, table = file.source, read_table(file, roles.LOOPS)
    layout, max_q = find_layout(table, file), max_q_of(source)
    min_score = layout.min_score if source.min_score is None else source.min_score
    measures = {
        "count": _measure(table, layout, "count", "min_count", source.min_count, source.min_count is not None),
        "q": _measure(table, layout, "q", "max_q", source.max_q, max_q < 1),
        "score": _measure(table, layout, "score", "min_score", min_score, min_score is not None),
    }
    used = {role: measure for role, measure in measures.items() if measure is not None}
    parsed = table.parsed(layout.format, table.cells.select("line", **used).hstack(layout.anchors))
    if layout.warning and source.max_q != 1:
        parsed = parsed.warn(layout.warning)
    if "count" in used:
        parsed = parsed.reject(pl.col("count").is_null(), "its count is not a number")
        parsed = parsed.set_aside(pl.col("count") < source.min_count, f"count below {source.min_count:g}")
    if "q" in used:
        parsed = parsed.reject(~pl.col("q").is_between(0, 1).fill_null(False), "its q-value is not between 0 and 1")
        parsed = parsed.set_aside(pl.col("q") > max_q, f"q above {max_q:g}")
    if "score" in used:
        parsed = parsed.set_aside(pl.col("score").is_null(), "with no score")
        # A score of exactly 0 is no evidence of a link.
        weak = pl.col("score") < min_score if min_score else pl.col("score") <= 0
        parsed = parsed.set_aside(weak, f"score below {min_score:g}" if min_score else "score of 0 or less")
    return as_contacts(parsed, file)


def _measure(table: Table, layout: Layout, role: str, key: str, asked: float | None, cuts: bool) -> pl.Expr | None:
    """A column to cut on, if it `cuts`. Where the cut was `asked` for, the lack of one is an error."""
    if not cuts:
        table.column(role)  # so that `check` shows what the cut would read
        return None
    if role in layout.measures and not table.has(role):
        return layout.measures[role]
    place_of_role = layout.places.get(role)
    column = (
        table.column(role, place_of_role) if asked is None else table.needed(role, place_of_role, f"`{key}` is set")
    )
    if column is None:
        return None
    return 10 ** -table.number(column).abs() if role == "q" and "log10" in table.heading(role) else table.number(column)


def read_pairs_to_score(file: InputFile) -> Parsed:
    """Every row's two anchors as written, with no cut on their strength."""
    table = read_table(file, roles.LOOPS)
    layout = find_layout(table, file)
    parsed = table.parsed(layout.format, table.cells.select("line").hstack(layout.anchors))
    return place(parsed, file, ("1", "2"), keep_outside=True, points=True)


def as_contacts(parsed: Parsed, file: InputFile) -> Parsed:
    """Placed loops within one chromosome, the earlier anchor first."""
    parsed = place(parsed, file, ("1", "2"), points=True).reject(
        pl.col("chrom1") != pl.col("chrom2"), "joins two chromosomes"
    )
    start1, end1, start2, end2 = (pl.col(name) for name in ("start1", "end1", "start2", "end2"))
    swapped = (start1 > start2) | ((start1 == start2) & (end1 > end2))
    ordered = parsed.table.with_columns(
        pl.when(swapped).then(f"{edge}{other}").otherwise(f"{edge}{own}").alias(f"{edge}{own}")
        for edge in ("start", "end")
        for own, other in ("12", "21")
    )
    return parsed.having(ordered.select("line", *ANCHORS, named=pl.lit(parsed.format == PAIRS)))
