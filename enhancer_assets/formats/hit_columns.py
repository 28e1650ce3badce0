"""Which columns of a hits file hold what: by the study's choice, by the header, or by what they hold."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import variant_fields as fields
from enhancer_assets.formats.columns import Table, read_table
from enhancer_assets.formats.p_values import p_values
from enhancer_assets.formats.parsed import InputFile
from enhancer_assets.formats.roles import HITS, POSITION

_CHROMOSOME = r"(?i)^(chr)?[0-9XY]{1,2}$"


def hits_table(file: InputFile) -> Table:
    table = read_table(file, HITS, header_has=("rsid", "variant", "pos"))
    # Beside an interval, a column such as `location` may hold a word like "intron".
    if table.has("start", "pos") and not table.is_numeric(table.named["pos"]):
        del table.named["pos"]
    return table


def has_intervals(table: Table) -> bool:
    if table.has("pos") or table.has("start"):
        return not table.has("pos")
    is_chromosome = ~table.text(0).str.contains(f"{fields.RSID}|{fields.POSITION_ID}")
    return table.width >= 3 and table.mostly(is_chromosome & (table.coordinate(1) < table.coordinate(2)))


def _name_columns(table: Table) -> list[int]:
    """The columns that name the variant: by their headers, or failing that, by what they hold."""
    if headed := [at for role in ("rsid", "variant") if (at := table.column(role)) is not None]:
        return headed
    either = f"{fields.RSID}|{fields.POSITION_ID}"
    holding = [at for at in range(table.width) if table.mostly(table.text(at).str.contains(either))]
    if not table.header and len(holding) == table.width:  # a list, with several names to a line
        table.column("variant", 0)
        return holding
    return [at for first in holding[:1] if (at := table.column("variant", first)) is not None]


def _place_columns(table: Table, file: InputFile, names: list[int]) -> tuple[pl.Expr, pl.Expr]:
    """The chromosome and the 1-based position, as text: a cell may hold several, or both as `1:1000`."""
    position, first = fields.position_column(table, file, POSITION), int(0 in names)
    if position is None and has_intervals(table):
        chrom = table.text(table.needed("chrom", 0))
        start = fields.whole_positions(table, table.needed("start", 1))
        width = table.coordinate(table.column("end", None if table.has("start") else 2)) - start
        if table.mostly(width.is_between(0, 1)):  # a start that equals its end is 1-based, as ANNOVAR writes it
            return chrom, (start + width.clip(0, 1)).cast(pl.String)
        if not names:
            raise InputError(
                f"its intervals are not one base wide, so they are not variants. {table.how_to_name('pos')}"
            )
    elif not table.header and table.mostly(table.text(first).str.contains(_CHROMOSOME)) and table.is_numeric(first + 1):
        table.named.setdefault("chrom", first)
        position = table.column("pos", first + 1)
    whole = fields.whole_positions(table, position).cast(pl.String)
    named = None if position is None else table.column("chrom")
    return pl.coalesce(table.coordinate(named).cast(pl.String), table.text(named)), pl.coalesce(
        whole, table.text(position)
    )


def written_hits(table: Table, file: InputFile) -> tuple[pl.DataFrame, list[str]]:
    """What each line says, before it is split into variants; and warnings."""
    names = _name_columns(table)
    chrom, position = _place_columns(table, file, names)
    if not names and "pos" not in table.taken and "start" not in table.taken:
        raise InputError(f"it has neither variants' names nor their positions. {table.how_to_name('variant')}")
    significance, warnings = p_values(table, set(dict(file.source.columns)))
    trait = table.column("trait")
    written = table.cells.select(
        "line",
        names=pl.concat_str(
            [pl.lit(""), *(fields.or_null(table.text(at)) for at in names)], separator=";", ignore_nulls=True
        ),
        merged_into="rs" + table.text(table.column("current_rsid")).str.extract(r"^(?:rs)?(\d+)(?:\.0)?$"),
        chroms=chrom,
        positions=position,
        allele1=fields.allele(table.text(table.column("ref"))),
        allele2=fields.allele(table.text(table.column("alt"))),
        trait=table.text(trait) if trait is None else table.text(trait).fill_null(""),
        test=table.text(table.column("test")),
    )
    if tag := written["names"].str.extract(r"[ACGT]_(b3[678])\b").drop_nulls().first():  # as GTEx writes its ids
        fields.refuse_other_assembly(file, str(tag), "the ending of its variants' ids")
    return written.hstack(significance), warnings
