"""For each locus, the candidate variants and genes in order, with the evidence for each.

No set of known targets is large enough to train on, so the weights are stated assumptions.
"""

from collections.abc import Sequence

import polars as pl

from enhancer_assets.genome.genes import promoters
from enhancer_assets.genome.intervals import around, join_overlapping
from enhancer_assets.variants.contact_evidence import ContactEvidence
from enhancer_assets.variants.expression import nearest_genes, with_correlation

VARIANTS_A_LOCUS, GENES_A_VARIANT, GENE_REACH = 10, 10, 500_000
_SHORTEST_DISTANCE = 10_000  # contact falls as one over distance, but no faster than this allows
_DIRECT_LOOP_AS_NEAR_AS, _VIA_CONTACT_AS_NEAR_AS = 10_000, 100_000
_REGULATED_Z, _REGULATED_SPREAD, _REGULATED_SHARE = 0.7, 0.4, 0.5
_PROBABILITY_FLOOR = 0.02  # a causal variant need not be in an enhancer
_FLAGS = ("is_hub", "direct_loop", "via_contact")


def _correlation_weight() -> pl.Expr:
    """A likelihood ratio on Fisher's z: half of true targets follow their enhancer's DNase, at r near 0.6."""
    z = pl.col("correlation").clip(-0.99, 0.99).arctanh()
    noise = 1 / (pl.col("cell_types") - 3).clip(1)
    spread = noise + _REGULATED_SPREAD**2
    ratio = (noise / spread).sqrt() * (z**2 / (2 * noise) - (z - _REGULATED_Z) ** 2 / (2 * spread)).exp()
    # Sparse signal gives extreme correlations by chance far more often than the normal theory expects.
    return (1 - _REGULATED_SHARE + _REGULATED_SHARE * ratio.clip(upper_bound=40)).fill_null(1)


def _candidate_variants(scored: pl.DataFrame) -> pl.DataFrame:
    weight = pl.col("r2") ** 2 * (pl.col("probability") + _PROBABILITY_FLOOR)
    return (
        scored.with_columns(variant_share=(weight / weight.sum().over("seed")).round(12))
        .sort("seed", -pl.col("variant_share"), "snp")
        .with_columns(variant_rank=pl.int_range(1, pl.len() + 1).over("seed"))
        .filter(pl.col("variant_rank") <= VARIANTS_A_LOCUS)
        .rename({"probability": "enhancer_probability"})
    )


def _candidate_genes(snps: pl.DataFrame, genes: pl.DataFrame, contacts: ContactEvidence | None) -> pl.DataFrame:
    """Each variant with the genes within reach, its nearest, and any that contacts lead to."""
    keys, closest = ["snp", "gene_id"], nearest_genes(snps, genes).select("snp", "gene_id")
    pairs = pl.concat(
        [join_overlapping(around(snps, 2 * GENE_REACH), promoters(genes, 1)).select(keys), closest]
    ).unique()
    pairs = pairs.with_columns(in_reach=True)
    if contacts:
        pairs = pairs.join(contacts.of_pairs(snps, genes), on=keys, how="full", coalesce=True)
        pairs = pairs.join(contacts.of_variants(snps), on="snp", how="left")
    pairs = pairs.with_columns(
        pl.col(flag).fill_null(False) if flag in pairs.columns else pl.lit(False).alias(flag) for flag in _FLAGS
    )
    return (
        pairs.filter(pl.col("in_reach") | pl.col("direct_loop") | pl.col("via_contact"))
        .join(closest.with_columns(is_nearest=True), on=keys, how="left")
        .join(genes.select("gene_id", "gene", "tss"), on="gene_id")
        .join(snps.select("snp", "pos"), on="snp")
        .with_columns(pl.col("is_nearest").fill_null(False), distance=(pl.col("pos") - pl.col("tss")).abs())
        .drop("pos")
        .sort(keys)
    )


def rank_targets(
    scored: pl.DataFrame,
    genes: pl.DataFrame,
    contacts: ContactEvidence | None,
    profiles: pl.DataFrame | None,
    expression: pl.DataFrame | None,
) -> pl.DataFrame:
    """A row's score is its variant's share of the locus, times its gene's share of the variant."""
    variants = _candidate_variants(scored)
    snps = variants.select("snp", "chrom", "pos").unique("snp", keep="first", maintain_order=True)
    contact = (
        1 / (pl.col("distance") + _SHORTEST_DISTANCE)
        + pl.col("direct_loop") / _DIRECT_LOOP_AS_NEAR_AS
        + pl.col("via_contact") / _VIA_CONTACT_AS_NEAR_AS
    )
    weight = contact * _correlation_weight()
    linked = with_correlation(_candidate_genes(snps, genes, contacts), profiles, expression)
    linked = linked.with_columns(gene_share=weight / weight.sum().over("snp"))
    linked = linked.filter(pl.col("gene_share").rank("ordinal", descending=True).over("snp") <= GENES_A_VARIANT)
    rows = variants.join(linked, on="snp").with_columns(
        score=(pl.col("variant_share") * pl.col("gene_share")).round(12)
    )
    rows = rows.sort("chrom", "seed", -pl.col("score"), "snp", "gene_id").with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("seed")
    )
    return rows.with_columns(gene_rank=pl.col("rank").min().over("seed", "gene_id")).with_columns(
        pl.col("gene_rank").rank("dense").over("seed")
    )


def with_allele_effects(
    targets: pl.DataFrame, motifs: pl.DataFrame | None, contacts: pl.DataFrame | None, counted: Sequence[str]
) -> pl.DataFrame:
    """Adds what the alternative allele changes; a counted cell line's contact comes before any other's."""
    if motifs is not None:
        targets = targets.join(
            motifs.select("snp", "motifs_gained", "motifs_lost"), on="snp", how="left", maintain_order="left"
        )
    if contacts is not None:
        ordered = contacts.sort(~pl.col("cell_line").is_in(list(counted)), -pl.col("contact_change").abs(), "cell_line")
        largest = ordered.unique("snp", keep="first").select("snp", "contact_change", contact_change_in="cell_line")
        targets = targets.join(largest, on="snp", how="left", maintain_order="left")
    return targets
