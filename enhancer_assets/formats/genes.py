"""Genes from GTF, GFF3 or BED."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import coordinate_id, find_interval
from enhancer_assets.formats.delimited import Rows, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place


def without_version(gene_id: pl.Expr) -> pl.Expr:
    return gene_id.str.replace(r"^(ENS[A-Z]*\d+)\.\d+(_\d+)?$", "${1}")


def read_genes(file: InputFile) -> Parsed:
    """Genes, or their transcripts: `gene_id`, `gene` (its symbol), `gene_type`, `strand` and a span."""
    file.format("gtf", "gff", "gff3", "bed")
    rows = read_rows(file.path, file.source.sheet, keep=_without_parts_of_transcripts)
    is_gtf = rows.width >= 9 and rows.is_numeric(3) and rows.is_numeric(4) and not rows.is_numeric(2)
    parsed = _from_gtf(rows) if is_gtf else _from_bed(rows)
    return place(parsed.reject(pl.col("gene_id").is_null(), "it has no gene_id"), file)


def _without_parts_of_transcripts(cells: pl.DataFrame) -> pl.DataFrame:
    """Full annotations are mostly exons, which are needed only where there are no gene or transcript lines."""
    if cells.width < 10 or not (cells["2"].is_in(["gene", "transcript"]).any()):
        return cells
    parts = r"(?i)^(exon|CDS|.*UTR|.*codon|Selenocysteine|intron)$"
    return cells.filter(~pl.col("2").str.contains(parts).fill_null(False))


def _from_gtf(rows: Rows) -> Parsed:
    # Saved with spaces or semicolons, the attributes spread over the remaining columns.
    attributes = pl.concat_str(
        [rows.text(at) for at in range(8, rows.width)],
        separator=";" if rows.separator == ";" else " ",
        ignore_nulls=True,
    )

    def attribute(names: str) -> pl.Expr:
        return attributes.str.extract(rf'(?:^|[; ])(?:{names})[ =]"*([^";\s]+)')

    cells = rows.cells.filter(pl.col("2") == "gene") if (rows.cells["2"] == "gene").any() else rows.cells
    table = cells.select(
        "line",
        chrom=rows.text(0),
        start=rows.coordinate(3) - 1,
        end=rows.coordinate(4),
        strand=rows.text(6),
        gene_id=without_version(pl.coalesce(attribute("gene_id"), attribute("ID"))),
        gene=pl.coalesce(attribute("gene_name|Name|gene"), attribute("gene_id")),
        gene_type=attribute("gene_type|gene_biotype|biotype"),
    )
    return Parsed("GTF", table)


def _from_bed(rows: Rows) -> Parsed:
    interval, after = find_interval(rows)
    strand = next((at for at in range(after, rows.width) if rows.mostly(rows.text(at).is_in(["+", "-"]))), None)
    table = rows.cells.select("line", *interval, strand=rows.text(strand), gene=rows.text(after))
    if strand is None and (table["end"] - table["start"] > 1).any():
        raise InputError("the genes have no strand column, so their promoters are unknown. Give BED6, or a GTF.")
    gene = pl.when(pl.col("gene") != ".").then("gene").otherwise(coordinate_id())
    return Parsed(
        "BED", table.with_columns(gene=gene, gene_id=without_version(gene), gene_type=pl.lit(None, pl.String))
    )
