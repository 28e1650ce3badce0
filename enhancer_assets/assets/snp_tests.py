"""The cardiac paper's tests of the SNP sets."""

import polars as pl

from enhancer_assets.assets.declaration import table_asset, tissues
from enhancer_assets.assets.files import (
    CellTypeTracks,
    ExpressionFiles,
    FastaFiles,
    GeneSetFiles,
    GenomeFiles,
    NoBackgroundFiles,
)
from enhancer_assets.assets.settings import CellTypes, EnhancerCutoff, Seed
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.tissues import regions
from enhancer_assets.variants import expression, gene_sets, set_motifs, snp_sets


@table_asset(tables.SeedDistanceTest, partitions_def=tissues)
def seed_distance_test(ld_proxies: pl.DataFrame, snp_scores: pl.DataFrame, cutoff: EnhancerCutoff) -> pl.DataFrame:
    """One row: whether high-scoring SNPs lie closer to their seed than the other proxies do."""
    return snp_sets.seed_distance_test(snp_sets.with_scores(ld_proxies, snp_scores), cutoff.min_probability)


@table_asset(tables.MotifEnrichment, partitions_def=tissues, needs=[FastaFiles])
def motif_enrichment(
    gsnps: pl.DataFrame,
    esnps: pl.DataFrame,
    psnps: pl.DataFrame | None,
    motifs: pl.DataFrame,
    fasta: FastaFiles,
    seed: Seed,
) -> pl.DataFrame:
    """One row per pair of `top_n` sets, flank and motif: whether the first set holds it more often."""
    sets = snp_sets.by_rule(snp_sets.TOP_N, gsnps, esnps, psnps)
    return set_motifs.enrichment_between(sets, fasta.read(), motifs, seed.stream("motif_enrichment"))


@table_asset(tables.MotifFamilies, partitions_def=tissues)
def motif_families(motif_enrichment: pl.DataFrame) -> pl.DataFrame:
    """One row per pair of sets, flank and family of transcription factors."""
    return set_motifs.by_family(motif_enrichment)


def _gene_matches(table: pl.DataFrame) -> str:
    return f"{table.height:,} rows, of which {table['gene_id'].null_count():,} match no gene"


@table_asset(tables.GeneExpression, needs=[ExpressionFiles, CellTypeTracks], screen=_gene_matches)
def gene_expression(genes: pl.DataFrame, expression_files: ExpressionFiles, columns: CellTypes) -> pl.DataFrame:
    """One row per line of the expression table, with the gene that it names."""
    return expression.join_expression(expression_files.read()[0], genes, list(columns.cell_types))


@table_asset(tables.SnpDnase, partitions_def=tissues, needs=[CellTypeTracks])
def snp_dnase(
    snp_scores: pl.DataFrame,
    cell_type_tracks: CellTypeTracks,
    genome: GenomeFiles,
    no_background: NoBackgroundFiles,
    seed: Seed,
) -> pl.DataFrame:
    """One row per proxy, with its DNase signal across cell types, on one scale."""
    random = regions.background(genome.read(), regions.SCALING_RANDOM, no_background.read(), seed.stream("snp_dnase"))
    return expression.dnase_profiles(snp_scores, cell_type_tracks.read(), random)


@table_asset(tables.SnpGenes, partitions_def=tissues)
def snp_genes(
    snp_scores: pl.DataFrame, genes: pl.DataFrame, snp_dnase: pl.DataFrame | None, gene_expression: pl.DataFrame | None
) -> pl.DataFrame:
    """One row per proxy: its nearest promoter, and how its DNase follows that gene's expression."""
    return expression.with_correlation(expression.nearest_genes(snp_scores, genes), snp_dnase, gene_expression)


@table_asset(tables.ExpressionTests, partitions_def=tissues)
def expression_tests(
    gsnps: pl.DataFrame, esnps: pl.DataFrame, psnps: pl.DataFrame | None, snp_genes: pl.DataFrame
) -> pl.DataFrame:
    """One row per pair of `best_per_seed` sets and measure: DNase-expression correlation, or promoter distance."""
    return expression.compare_sets(snp_sets.by_rule(snp_sets.BEST_PER_SEED, gsnps, esnps, psnps), snp_genes)


@table_asset(tables.UniqueGenes, partitions_def=tissues)
def unique_genes(
    gsnps: pl.DataFrame, esnps: pl.DataFrame, psnps: pl.DataFrame | None, snp_genes: pl.DataFrame
) -> pl.DataFrame:
    """One row per gene that is nearest to a SNP of one `best_per_seed` set alone."""
    return gene_sets.unique_genes(snp_sets.by_rule(snp_sets.BEST_PER_SEED, gsnps, esnps, psnps), snp_genes)


@table_asset(tables.DiseaseEnrichment, partitions_def=tissues, needs=[GeneSetFiles])
def disease_enrichment(unique_genes: pl.DataFrame, genes: pl.DataFrame, gene_set_files: GeneSetFiles) -> pl.DataFrame:
    """One row per SNP set and disease term that shares a gene with its unique genes."""
    return gene_sets.disease_enrichment(unique_genes, ["eSNP", "gSNP", "pSNP"], pl.concat(gene_set_files.read()), genes)
