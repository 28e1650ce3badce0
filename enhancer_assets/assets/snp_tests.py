"""The cardiac paper's tests of the SNP sets."""

from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.keys import MinProbability, NeededFasta, NoBackground, Tables, Tracks
from enhancer_assets.assets.snp_sets import ScoredProxies
from enhancer_assets.assets.steps import TISSUE, From, Group, Key
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.tissues import regions
from enhancer_assets.variants import expression, gene_sets, set_motifs, snp_sets

group = Group("variants_2_tests")
_Dnase = Annotated[Tracks, Key("expression.dnase", needed=True)]


def _best_per_seed(gsnps: pl.DataFrame, esnps: pl.DataFrame, psnps: pl.DataFrame | None) -> snp_sets.SnpSets:
    return snp_sets.by_rule(snp_sets.BEST_PER_SEED, gsnps, esnps, psnps)


_Sets = Annotated[snp_sets.SnpSets, From(_best_per_seed)]


@group.asset(tables.SeedDistanceTest, by=TISSUE)
def seed_distance_test(scored: ScoredProxies, min_probability: MinProbability) -> pl.DataFrame:
    """One row: whether high-scoring SNPs lie closer to their seed than the other proxies do."""
    return snp_sets.seed_distance_test(scored, min_probability)


@group.asset(tables.MotifEnrichment, by=TISSUE)
def motif_enrichment(
    gsnps: pl.DataFrame,
    esnps: pl.DataFrame,
    psnps: pl.DataFrame | None,
    motifs: pl.DataFrame,
    fasta: NeededFasta,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per pair of `top_n` sets, flank and motif: whether the first set holds it more often."""
    return set_motifs.enrichment_between(snp_sets.by_rule(snp_sets.TOP_N, gsnps, esnps, psnps), fasta, motifs, rng)


@group.asset(tables.MotifFamilies, by=TISSUE)
def motif_families(motif_enrichment: pl.DataFrame) -> pl.DataFrame:
    """One row per pair of sets, flank and family of transcription factors."""
    return set_motifs.by_family(motif_enrichment)


def _gene_matches(table: pl.DataFrame) -> dict[str, int]:
    return {"expression rows with no gene": table["gene_id"].null_count()}


def _describe_expression(gene_expression: pl.DataFrame) -> str:
    return f"{gene_expression.height:,} rows, of which {gene_expression['gene_id'].null_count():,} match no gene"


@group.asset(tables.GeneExpression, headline=_gene_matches, screen=_describe_expression)
def gene_expression(
    files: Annotated[Tables, Key("expression.table", needed=True)],
    cell_types: Annotated[list[str], Key("expression.cell_types", True, "expression.dnase")],
    genes: pl.DataFrame,
) -> pl.DataFrame:
    """One row per line of the expression table, with the gene that it names."""
    return expression.join_expression(files[0], genes, cell_types)


@group.asset(tables.SnpDnase, by=TISSUE)
def snp_dnase(
    snp_scores: pl.DataFrame, dnase: _Dnase, genome: Genome, no_background: NoBackground, rng: np.random.Generator
) -> pl.DataFrame:
    """One row per proxy, with its DNase signal across cell types, on one scale."""
    return expression.dnase_profiles(
        snp_scores, dnase, regions.background(genome, regions.SCALING_RANDOM, no_background, rng)
    )


@group.asset(tables.SnpGenes, by=TISSUE)
def snp_genes(
    snp_scores: pl.DataFrame, genes: pl.DataFrame, snp_dnase: pl.DataFrame | None, gene_expression: pl.DataFrame | None
) -> pl.DataFrame:
    """One row per proxy: its nearest promoter, and how its DNase follows that gene's expression."""
    return expression.with_correlation(expression.nearest_genes(snp_scores, genes), snp_dnase, gene_expression)


@group.asset(tables.ExpressionTests, by=TISSUE)
def expression_tests(sets: _Sets, snp_genes: pl.DataFrame) -> pl.DataFrame:
    """One row per pair of `best_per_seed` sets and measure: DNase-expression correlation, or promoter distance."""
    return expression.compare_sets(sets, snp_genes)


@group.asset(tables.UniqueGenes, by=TISSUE)
def unique_genes(sets: _Sets, snp_genes: pl.DataFrame) -> pl.DataFrame:
    """One row per gene that is nearest to a SNP of one `best_per_seed` set alone."""
    return gene_sets.unique_genes(sets, snp_genes)


@group.asset(tables.DiseaseEnrichment, by=TISSUE)
def disease_enrichment(
    unique_genes: pl.DataFrame, genes: pl.DataFrame, terms: Annotated[Tables, Key("gwas.gene_sets", needed=True)]
) -> pl.DataFrame:
    """One row per SNP set and disease term that shares a gene with its unique genes."""
    return gene_sets.disease_enrichment(unique_genes, ["eSNP", "gSNP", "pSNP"], pl.concat(terms), genes)
