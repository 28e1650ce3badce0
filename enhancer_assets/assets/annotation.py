"""Annotation that both papers share."""

import polars as pl

from enhancer_assets.assets.declaration import table_asset
from enhancer_assets.assets.files import FastaFiles, GeneFiles, HitFiles, MotifFiles
from enhancer_assets.genome.genes import distinct_genes
from enhancer_assets.motifs.library import library
from enhancer_assets.storage.schemas import annotation as tables


@table_asset(tables.Genes, needs=[GeneFiles])
def genes(gene_files: GeneFiles) -> pl.DataFrame:
    """One row per gene: the protein-coding ones, where the annotation tells them apart."""
    return distinct_genes(gene_files.read())


@table_asset(tables.Motifs, needs=[FastaFiles, HitFiles])
def motifs(motif_files: MotifFiles) -> pl.DataFrame:
    """One row per motif that variants are scanned for: JASPAR's, unless `gwas.motifs` names a file."""
    return library(motif_files.read())
