"""Genes and their promoters."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.genome.intervals import around

PROMOTER_WIDTH = 2000


def distinct_genes(files: list[pl.DataFrame]) -> pl.DataFrame:
    """One row a gene, with its 1-based `tss`. Of a file that marks protein-coding genes, only those."""
    table = pl.concat(map(_coding_if_marked, files), how="diagonal")
    if table.is_empty():
        raise InputError("genome.genes has no gene on the study's chromosomes. Check genome.chromosomes.")
    # X and Y share some genes; the copy on X stands for both.
    on_x = (pl.col("chrom") == "chrX").any()
    second_copy = (pl.col("chrom") == "chrY") & (on_x.over("gene") | on_x.over("gene_id"))
    # A gene that one file gives by its symbol alone may be in another with its id.
    by_symbol = pl.col("gene_id") == pl.col("gene")
    listed_twice = by_symbol & (~by_symbol).any().over("gene", "chrom", "strand")
    # One name in two places is two genes.
    placed_id = pl.format("{}@{}:{}", "gene_id", "chrom", "tss")
    return (
        table.filter(~second_copy & ~listed_twice)
        .sort("chrom", "start", "end", "gene")
        .group_by("gene_id", "chrom", "strand", maintain_order=True)
        .agg(pl.col("gene", "start").first(), pl.col("end").max())
        .with_columns(tss=pl.when(pl.col("strand") == "-").then("end").otherwise(pl.col("start") + 1))
        .with_columns(gene_id=pl.when(pl.col("gene_id").is_first_distinct()).then("gene_id").otherwise(placed_id))
        .sort("chrom", "tss", "gene_id")
    )


def _coding_if_marked(genes: pl.DataFrame) -> pl.DataFrame:
    coding = genes.filter(pl.col("gene_type").str.contains(r"(?i)^protein[-_ ]coding$"))
    return coding if coding.height else genes


def promoters(genes: pl.DataFrame, width: int = PROMOTER_WIDTH) -> pl.DataFrame:
    return around(genes, width, "tss").select("gene_id", "chrom", "start", "end")
