"""Variants: the GWAS Catalog, a list of rsIDs, a table of positions, or a VCF's sites."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import regions_from
from enhancer_assets.formats.delimited import Rows, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place_points

_ID = ("snps", "rsid", "rsids", "snp", "snpid", "rsnumber", "markername", "variantid", "variant", "id")
_CHROM = ("chrid", "chrom", "chr", "chromosome")
_POSITION = ("chrpos", "pos", "bp", "position", "basepairlocation")
_P = ("pvalue", "p", "pval")
_TRAIT = ("diseasetrait", "trait", "phenotype")
_VARIANT = r"(?i)\brs\d+|\b(?:chr)?[0-9XY]{1,2}:\d+"
_SEVERAL = r"[^;,x ]+"  # `1;2` for a haplotype, `1 x 2` for an interaction


def read_hits(file: InputFile) -> Parsed:
    """One row a variant and association: `snp`, `trait`, `p`, and `chrom` and `pos` where they are known."""
    file.format("catalog", "rsids", "tsv", "vcf", "bed")
    return _hits_from(_rows(file), file)


def read_regions_to_score(file: InputFile) -> Parsed:
    """A BED's intervals, or else variants."""
    rows = _rows(file)
    return regions_from(rows, file, keep_outside=True) if _is_bed(rows) else _hits_from(rows, file)


def _rows(file: InputFile) -> Rows:
    return read_rows(file.path, file.source.sheet, header_has=(*_ID, *_POSITION))


def _is_bed(rows: Rows) -> bool:
    if rows.find(*_POSITION) is not None:
        return False
    ordered = rows.coordinate(1) < rows.coordinate(2)
    return rows.find("start", "chromstart") is not None or (rows.width >= 3 and rows.mostly(ordered))


def _columns(rows: Rows) -> tuple[int | None, int | None, int | None]:
    """The id, chromosome and position columns."""
    snp, chrom, position = rows.find(*_ID), rows.find(*_CHROM), rows.find(*_POSITION)
    if snp is None:
        holds_ids = (rows.mostly(rows.text(at).str.contains(_VARIANT)) for at in range(rows.width))
        snp = next((at for at, holds in enumerate(holds_ids) if holds), None)
    if chrom is None or position is None:
        chrom = position = None
        first = int(snp == 0)
        if _is_bed(rows):
            if not rows.mostly(rows.coordinate(2) - rows.coordinate(1) == 1):
                raise InputError("its intervals are wider than one base, so they are not variants.")
            chrom, position = 0, 2
        elif rows.mostly(rows.text(first).str.contains(r"(?i)^(chr)?[0-9XY]{1,2}$")) and rows.is_numeric(first + 1):
            chrom, position = first, first + 1
    if snp is None and chrom is None:
        raise InputError("it has neither rsIDs nor columns named `chrom` and `pos`.")
    return snp, chrom, position


def _hits_from(rows: Rows, file: InputFile) -> Parsed:
    snp, chrom, position = _columns(rows)
    trait, p = rows.find(*_TRAIT), rows.find(*_P)
    table = rows.cells.select(
        "line",
        snp=rows.text(snp).fill_null("").str.extract_all(_VARIANT),
        chroms=rows.text(chrom).str.replace(r"^x$", "X").str.extract_all(_SEVERAL),
        positions=pl.coalesce(rows.coordinate(position).cast(pl.String), rows.text(position)).str.extract_all(_SEVERAL),
        trait=rows.text(trait) if trait is None else rows.text(trait).fill_null(""),
        p=rows.number(p),
        ref=rows.text(rows.find("ref")),
    )
    named = pl.col("snp").list.len().clip(1)
    aligned = (pl.col("chroms").list.len() == named) & (pl.col("positions").list.len() == named)
    table = table.with_columns(aligned=aligned, at=pl.int_ranges(named)).explode("at")
    picked = {name: pl.col(name).list.get("at", null_on_oob=True) for name in ("snp", "chroms", "positions")}
    in_name = picked["snp"].str.extract_groups(r"^(.+):(\d+)$").struct
    table = table.select(
        "line",
        "trait",
        "p",
        "ref",
        snp=pl.when(in_name[0].is_null()).then(picked["snp"].str.to_lowercase()),
        chrom=pl.coalesce(pl.when("aligned").then(picked["chroms"]), in_name[0]),
        pos=pl.coalesce(pl.when("aligned").then(picked["positions"]), in_name[1]).cast(pl.Int64, strict=False),
    ).with_row_index("row")

    # A variant whose position is unusable may still be placed by its rsID.
    located = place_points(Parsed("", table.drop_nulls(["chrom", "pos"])), file).table
    table = table.drop("chrom", "pos").join(located.select("row", "chrom", "pos"), "row", "left", maintain_order="left")
    table = table.drop("row").with_columns(snp=pl.coalesce("snp", pl.format("{}:{}", "chrom", "pos")))
    kind = "the GWAS Catalog" if rows.find("diseasetrait") is not None else "a list of variants"
    return Parsed(kind, table).reject(pl.col("snp").is_null(), "it has no rsID and no usable position")
