"""How files write a variant: its names, position and alleles, and the one form that every reader gives them."""

import re

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.columns import Table
from enhancer_assets.formats.delimited import plain_name
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import DECLARE_ASSEMBLY, place_points
from enhancer_assets.formats.roles import Role
from enhancer_assets.genome.chromosomes import assembly_name

# `snp` is the name that results show, and `aliases` any others, joined by `;`. The alleles are in no known order.
VARIANT = pl.Schema(
    {
        "snp": pl.String,
        "aliases": pl.String,
        "chrom": pl.String,
        "pos": pl.Int64,
        "allele1": pl.String,
        "allele2": pl.String,
    }
)
RSID = r"(?i)\brs\d+"
# `1:1000`, `chr1_1000_G_A`, `1:1000_G/A`, `1-1000-G-A`; but neither `HLA-DRB1*15:01` nor the range `1:1000-2000`.
POSITION_ID = (
    r"(?i)(?:^|[\s;,])(?P<chrom>chr[0-9a-z]+|\d{1,2}|XY|[XY]|MT?)[:_-](?P<pos>\d+)"
    r"(?:[:_-](?P<allele1>[ACGT]+)[:_/>-](?P<allele2>[ACGT]+))?(?:[:_\[][^\s;,\d][^\s;,]*)?(?:$|[\s;,])"
)
NAME_BY_POSITION = pl.format("{}:{}", "chrom", "pos")
NO_VALUE = ["", ".", "-", "NA", "N/A", "#NA", "#N/A", "NAN", "NR", "NS", "NULL", "NONE"]
_ASSEMBLY = r"(?P<assembly>hg1[89]|hg38|mm(?:9|10|39)|grc[hm]3[6-9]|(?:gb|b|build)?3[678])"
_HUMAN_BUILDS = {"36": "hg18", "37": "hg19", "38": "hg38"}
_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}


def place_variants(parsed: Parsed, file: InputFile) -> Parsed:
    """Puts variants on the study's assembly. Where lifting turns one round, its alleles change strand too."""
    if not file.foreign_assembly:
        return place_points(parsed, file)
    placed = place_points(parsed.having(parsed.table.with_columns(strand=pl.lit("+"))), file)
    turned = (
        pl.when(strand="-").then(pl.col(name).replace_strict(_COMPLEMENT, default=None)).otherwise(name).alias(name)
        for name in ("allele1", "allele2")
    )
    return placed.having(placed.table.with_columns(turned).drop("strand"))


def named(variants: pl.DataFrame) -> pl.DataFrame:
    """Turns each `snp` as written into a name and `aliases`: the first rsID, or else the id, or else the position."""
    written = pl.col("snp").replace(".", None)
    name = pl.coalesce(written.str.extract(r"\b(rs\d+)"), written, NAME_BY_POSITION)
    return variants.with_columns(snp=name, aliases=pl.when(written != name).then(written))


def cells_of(table: Table, column: int | None) -> pl.Expr:
    """As `Table.text`, but an absent column has a null in every row, as Polars needs to take cells apart."""
    return pl.repeat(None, pl.len(), dtype=pl.String) if column is None else table.text(column)


def or_null(cell: pl.Expr) -> pl.Expr:
    """Null where a cell says that it has no value."""
    return pl.when(~cell.str.to_uppercase().is_in(NO_VALUE)).then(cell)


def allele(cell: pl.Expr) -> pl.Expr:
    """Bases in capitals, or `-` for none. Codes such as `1`, `I` and `D` say nothing of the sequence, and are null."""
    return cell.str.to_uppercase().str.extract(r"^((?:[ACGT]+|-)(?:,(?:[ACGT]+|-|\*))*)$")


def in_position_id(cell: pl.Expr) -> dict[str, pl.Expr]:
    """The `chrom`, `pos` and alleles that an id such as `1:1000:G:A` spells out."""
    parts = cell.str.extract_groups(POSITION_ID).struct
    alleles = {name: parts[name].str.to_uppercase() for name in ("allele1", "allele2")}
    return {"chrom": parts["chrom"], "pos": parts["pos"].cast(pl.Int64, strict=False)} | alleles


def _assembly_of(tag: str) -> str:
    return assembly_name(tag) if tag.startswith(("hg", "mm", "grcm")) else _HUMAN_BUILDS.get(tag[-2:], tag)


def refuse_other_assembly(file: InputFile, tag: str, where: str) -> None:
    stated, expected = _assembly_of(tag), file.foreign_assembly or file.genome.assembly
    if stated != expected:
        raise InputError(f"{where} says {stated}, so it is not on {expected}. {DECLARE_ASSEMBLY}")


def position_column(table: Table, file: InputFile, role: Role) -> int | None:
    """A role's column, where headers may state their assembly, as `Position (hg19)` and `pos_hg38` do."""
    stems = "|".join(plain_name(name) for name in role.headers.split())
    stated = {
        at: found["assembly"]
        for at, name in enumerate(map(plain_name, table.header))
        if (found := re.fullmatch(f"(?:{stems}){_ASSEMBLY}", name) or re.fullmatch(f"{_ASSEMBLY}(?:{stems})", name))
    }
    expected = file.foreign_assembly or file.genome.assembly
    if role.name not in dict(file.source.columns):
        fitting = [at for at, tag in stated.items() if _assembly_of(tag) == expected]
        if chosen := fitting or ([] if table.has(role.name) else list(stated)):
            table.named[role.name] = chosen[0]
    if (column := table.column(role.name)) in stated:
        refuse_other_assembly(file, stated[column], f"its column `{table.label(column)}`")
    return column


def whole_positions(table: Table, column: int | None) -> pl.Expr:
    """A column of positions, unless a spreadsheet has rounded them.

    R writes `1e+05` only for a number that is round already, and only where that is shorter.
    """
    cell = cells_of(table, column)
    parts = cell.str.extract_groups(r"^\d(?:[.,](\d+))?([eE])\+?(\d+)$").struct
    digits = parts[2].cast(pl.Int64, strict=False) + 1
    from_r = (parts[1] == "e") & (cell.str.len_chars() < digits)
    rounded = table.cells.filter(parts[0].fill_null("").str.len_chars() + 1 < digits, ~from_r)
    if rounded.height:
        raise InputError(
            f"line {rounded['line'][0]}: the position {rounded[str(column)][0]} has lost its digits, as happens in a "
            "spreadsheet. Format that column as whole numbers in the original, and save it again."
        )
    return table.coordinate(column)
