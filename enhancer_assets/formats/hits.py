"""Variants: the GWAS Catalog, a tool's association results, a list of names or positions, or a VCF's sites."""

from dataclasses import replace
from typing import Self

import polars as pl

from enhancer_assets.formats import variant_fields as fields
from enhancer_assets.formats.bed import regions_from
from enhancer_assets.formats.columns import Table
from enhancer_assets.formats.hit_columns import has_intervals, hits_table, written_hits
from enhancer_assets.formats.parsed import InputFile, Parsed

CATALOG = "the GWAS Catalog"
_SEVERAL = r"[^;,x ]+"  # `1;2` for a haplotype, `1 x 2` for an interaction
_GENOTYPE_TEST = r"^(ADD|DOM|REC|HET|HOM|DOMDEV|GENO|GENO_2DF|TREND|ALLELIC)(-|$)"
_AUTHORS_POSITION = "it is named only by a position on its authors' assembly, which the Catalog does not state"


class _CatalogRows(Parsed):
    def mostly_kept(self) -> Self:
        """The Catalog lists HLA types and authors' own positions too, so losing those shows no fault in the file."""
        return self if self.table.height else super().mostly_kept()


def read_hits(file: InputFile) -> Parsed:
    """One row a variant and association: the columns of `VARIANT` as far as they are known, `trait` and P."""
    file.format("catalog", "rsids", "tsv", "vcf", "bed")
    return _hits_from(hits_table(file), file)


def read_regions_to_score(file: InputFile) -> Parsed:
    """A BED's intervals, or else variants."""
    table = hits_table(file)
    return regions_from(table, file, keep_outside=True) if has_intervals(table) else _hits_from(table, file)


def _one_row_a_variant(written: pl.DataFrame, is_catalog: bool) -> pl.DataFrame:
    """Several rsIDs on a line are several variants, unless the line gives one position: then they are aliases.

    The Catalog is the exception. It gives one position for a whole haplotype, so that position is not used.
    """
    rsids, spelled, chroms, positions = map(pl.col, ("rsids", "spelled", "chroms", "positions"))
    # Each id keeps separators of its own on both sides, for the pattern to match.
    ids = pl.concat_str("names", "positions", separator=";", ignore_nulls=True)
    ids = ids.str.replace_all(r",(\d{3})\b", "$1").str.replace_all(r"[\s;,]+", ";;")
    lists = written.with_columns(
        rsids=ids.str.replace_all("_", " ")
        .str.to_lowercase()
        .str.extract_all(fields.RSID)
        .list.unique(maintain_order=True),
        spelled=ids.str.extract_all(fields.POSITION_ID),
        chroms=chroms.str.replace(r"^x$", "X").str.extract_all(_SEVERAL),
        positions=pl.when(~positions.str.contains(":")).then(positions).str.extract_all(_SEVERAL),
    )
    in_columns = pl.when(chroms.list.len() == positions.list.len()).then(positions.list.len()).otherwise(0)
    places = in_columns if is_catalog else pl.when(in_columns > 0).then(in_columns).otherwise(spelled.list.len())
    count = pl.when((places == 1) & (not is_catalog)).then(1).otherwise(pl.max_horizontal(rsids.list.len(), places, 1))
    rows = lists.with_columns(count=count, places=places, in_columns=in_columns, at=pl.int_ranges(count)).explode("at")

    def own(values: pl.Expr, listed: pl.Expr) -> pl.Expr:
        return pl.when(listed == pl.col("count")).then(values.list.get("at", null_on_oob=True))

    alone, by_columns = pl.col("count") == 1, pl.col("in_columns") > 0
    in_id = fields.in_position_id(pl.when(not is_catalog).then(own(spelled, pl.col("places"))))
    has_alleles = alone & pl.col("allele1").is_not_null() & pl.col("allele2").is_not_null()
    rsid = rsids.list.get("at", null_on_oob=True)
    # An array's own name for a variant, such as `AX-123`, may be the panel's too.
    other = pl.col("names").str.extract(r";([^;\s]*[A-Za-z][^;\s]*)$")
    other = pl.when(alone, not is_catalog, ~other.str.contains(f"{fields.RSID}|{fields.POSITION_ID}")).then(other)
    merged = pl.when(pl.col("merged_into") != rsid).then("merged_into")
    aliases = pl.concat_list(rsids.list.slice(1), merged, other).list.drop_nulls().list.join(";")
    return rows.select(
        "line",
        "trait",
        "test",
        "p",
        "neg_log10_p",
        snp=rsid,
        aliases=pl.when(alone).then(aliases.replace("", None)),
        chrom=pl.when(by_columns).then(own(chroms, pl.col("places"))).otherwise(in_id["chrom"]),
        pos=pl.when(by_columns)
        .then(own(positions, pl.col("places")).cast(pl.Int64, strict=False))
        .otherwise(in_id["pos"]),
        **{name: pl.when(has_alleles).then(name).otherwise(in_id[name]) for name in ("allele1", "allele2")},
        spells_position=spelled.list.len() > 0,
    )


def _placed(parsed: Parsed, file: InputFile) -> Parsed:
    """A variant whose position is unusable stays if it has a name, by which the LD panel may still place it."""
    rows, place = parsed.table.with_row_index("row"), ["chrom", "pos", "allele1", "allele2"]
    located = fields.place_variants(Parsed("", rows.drop_nulls(["chrom", "pos"])), file)
    rows = rows.drop(place).join(located.table.select("row", *place), "row", "left", maintain_order="left")
    name = pl.coalesce("snp", fields.NAME_BY_POSITION, "aliases")
    parsed, nameless = parsed.having(rows.drop("row").with_columns(snp=name)), pl.col("snp").is_null()
    for reason, lines in located.rejected.group_by("reason", maintain_order=True).agg("line").iter_rows():
        unplaced = pl.col("line").is_in(lines) & pl.col("pos").is_null()
        parsed = parsed.reject(nameless & unplaced, reason)
        if (kept := parsed.table.filter(unplaced)).height:
            parsed = parsed.warn(
                f"{kept.height:,} hits keep only their names, first on line {kept['line'][0]}, "
                f"for their positions are unusable: {reason}"
            )
    return parsed.reject(nameless & pl.col("spells_position"), _AUTHORS_POSITION).reject(
        nameless, "it has no rsID and no usable position"
    )


def _hits_from(table: Table, file: InputFile) -> Parsed:
    is_catalog = table.find("diseasetrait") is not None and table.find("snps") is not None
    written, warnings = written_hits(table, file)
    variants = _one_row_a_variant(written, is_catalog).with_columns(from_catalog=is_catalog)
    if table.has("chrom") != table.has("pos") and variants["pos"].is_null().all():
        found, lacking = ("chrom", "pos") if table.has("chrom") else ("pos", "chrom")
        warnings.append(
            f"it has a `{found}` column but no `{lacking}`, so no position is read. {table.how_to_name(lacking)}"
        )
    parsed = replace(table.parsed(CATALOG if is_catalog else "a list of variants", variants), warnings=(*warnings,))
    if is_catalog:
        parsed = _CatalogRows(**vars(parsed))
    # PLINK gives each covariate a row under the variant's name, with the covariate's own P-value.
    if variants["test"].str.contains(_GENOTYPE_TEST).any():
        parsed = parsed.pass_over(~pl.col("test").str.contains(_GENOTYPE_TEST), "tests of a covariate")
    parsed = _placed(parsed, file)
    return parsed.having(parsed.table.drop("test", "spells_position"))
