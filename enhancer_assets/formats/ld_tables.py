"""LD that another tool has computed: PLINK's `.ld` and `.vcor`, SNAP, and LDproxy."""

from dataclasses import dataclass

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.delimited import Rows, read_rows
from enhancer_assets.formats.genotypes import VARIANT
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place_points

_R2 = ("r2", "rsquared", "unphasedr2", "phasedr2")


@dataclass(frozen=True)
class LdTable:
    label: str
    rows: pl.DataFrame

    def locate(self, hits: pl.DataFrame, slack: int) -> pl.DataFrame:
        return self.rows.join(hits.select("snp"), on="snp", how="semi").select(VARIANT.names())


def read_ld_table(file: InputFile) -> Parsed:
    """Rows of `seed`, `snp`, `r2`, and the latter variant's place and alleles."""
    rows = read_rows(file.path, file.source.sheet, header_has=_R2)
    if rows.find(*_R2) is None:
        raise InputError(
            "it is not genotypes (PLINK .bed or .pgen, or VCF), "
            "nor a table with an R2 column from PLINK, SNAP or LDproxy."
        )
    if rows.find("snpa", "ida") is not None:
        kind, table = "a PLINK LD table", _from_plink(rows)
    elif rows.find("rsnumber") is not None:
        kind, table = "an LDproxy table", _from_ldproxy(rows)
    else:
        kind, table = "a SNAP table", _from_snap(rows, file)
    alleles = {name: pl.lit(None, pl.String) for name in ("allele1", "allele2") if name not in table.columns}
    parsed = Parsed(kind, table.with_columns(**alleles))
    parsed = place_points(
        parsed.reject(~pl.col("r2").is_between(0, 1.001).fill_null(False), "its r2 is not between 0 and 1"), file
    )
    by_place = pl.format("{}:{}", "chrom", "pos")
    return parsed.having(
        parsed.table.with_columns(pl.col("r2").clip(0, 1), snp=pl.col("snp").replace(".", None).fill_null(by_place))
    )


def _from_plink(rows: Rows) -> pl.DataFrame:
    """PLINK lists a pair once, and either of its variants may be a seed."""

    def towards(own: str, other: str) -> pl.DataFrame:
        return rows.cells.select(
            "line",
            seed=rows.text(rows.require(f"snp{other}", f"id{other}")),
            snp=rows.text(rows.require(f"snp{own}", f"id{own}")),
            chrom=rows.text(rows.require(f"chr{own}", f"chrom{own}")),
            pos=rows.coordinate(rows.require(f"bp{own}", f"pos{own}")),
            r2=rows.number(rows.require(*_R2)),
        )

    return pl.concat([towards("b", "a"), towards("a", "b")])


def _from_ldproxy(rows: Rows) -> pl.DataFrame:
    snp, query = rows.text(rows.require("rsnumber")), rows.find("querysnp")
    place = rows.text(rows.require("coord")).str.extract_groups(r"^(.+):(\d+)$").struct
    alleles = rows.text(rows.find("alleles")).str.extract_groups(r"\((.+)/(.+)\)").struct
    own_row = rows.coordinate(rows.find("distance")) == 0
    return rows.cells.select(
        "line",
        seed=snp.filter(own_row).first() if query is None else rows.text(query),
        snp=snp,
        chrom=place[0],
        pos=place[1].cast(pl.Int64),
        r2=rows.number(rows.require(*_R2)),
        allele1=alleles[0],
        allele2=alleles[1],
    )


def _from_snap(rows: Rows, file: InputFile) -> pl.DataFrame:
    position = rows.require("coordinate", "coordinatehg18", "coordinatehg19", "pos")
    if position == rows.find("coordinatehg18") and (file.foreign_assembly or file.genome.assembly) != "hg18":
        raise InputError('its header says hg18. Declare that: { path = "...", assembly = "hg18" }, with a chain.')
    return rows.cells.select(
        "line",
        seed=rows.text(rows.require("snp", "seed")),
        snp=rows.text(rows.require("proxy")),
        chrom=rows.text(rows.require("chromosome", "chrom")),
        pos=rows.coordinate(position),
        r2=rows.number(rows.require(*_R2)),
    )
