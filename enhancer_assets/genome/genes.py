"""Genes and their promoters."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.genome.intervals import around

PROMOTER_WIDTH = 2000


def distinct_genes(files: list[pl.DataFrame]) -> pl.DataFrame:
    """One row a gene, with its 1-based `tss`. Where the annotation marks protein-coding genes, only those."""
    table = pl.concat(files, how="diagonal")
    if table.is_empty():
        raise InputError("genome.genes has no gene on the study's chromosomes. Check genome.chromosomes.")
    if (coding := table.filter(gene_type="protein_coding")).height:
        table = coding
    return (
        table.sort("chrom", "start", "end", "gene")
        .group_by("gene_id", maintain_order=True)
        .agg(
            pl.col("gene", "chrom", "strand", "start").first(),
            # X and Y share some genes; the first copy stands for both.
            pl.col("end").filter(pl.col("chrom") == pl.col("chrom").first()).max(),
        )
        .with_columns(tss=pl.when(pl.col("strand") == "-").then("end").otherwise(pl.col("start") + 1))
        .sort("chrom", "tss", "gene_id")
    )


def promoters(genes: pl.DataFrame, width: int = PROMOTER_WIDTH) -> pl.DataFrame:
    return around(genes, width, "tss").select("gene_id", "chrom", "start", "end")
