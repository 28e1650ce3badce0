"""The genes unique to each SNP set, and their enrichment in disease gene sets."""

import polars as pl

from enhancer_assets import stats
from enhancer_assets.variants.snp_sets import SnpSets


def unique_genes(sets: SnpSets, snp_genes: pl.DataFrame) -> pl.DataFrame:
    """Genes nearest to a SNP of one set and of no other."""
    nearest = pl.concat(table.select("snp", snp_set=pl.lit(name)) for name, table in sets.items()).join(
        snp_genes, on="snp"
    )
    return (
        nearest.select("snp_set", "gene_id", "gene")
        .unique()
        .filter(pl.len().over("gene_id") == 1)
        .sort("snp_set", "gene", "gene_id")
    )


def disease_enrichment(
    unique: pl.DataFrame, names: list[str], terms: pl.DataFrame, genes: pl.DataFrame
) -> pl.DataFrame:
    """Fisher's one-sided test of every term. The background is the study's genes that any term lists."""
    aliases = pl.concat(
        genes.select("gene_id", "gene", alias=pl.col(column).str.to_uppercase()) for column in ("gene", "gene_id")
    )
    listed = terms.explode("genes").select("term", alias=pl.col("genes").str.to_uppercase())
    members = listed.join(aliases, on="alias").select("term", "gene").unique()
    background, parts = members["gene"].n_unique(), []
    for name in names:
        own = unique.filter(snp_set=name).join(members, on="gene", how="semi")["gene"].unique()
        sizes = {"snp_set": name, "set_genes": len(own), "background_genes": background}
        if len(own) < stats.MIN_OBSERVATIONS:
            parts.append(pl.DataFrame([sizes | stats.too_few(len(own), "unique genes in any term")]))
            continue
        found = pl.col("gene").filter(pl.col("gene").is_in(own.implode()))
        counts = members.group_by("term").agg(
            term_genes=pl.len().cast(pl.Int64), overlap=found.len().cast(pl.Int64), genes=found.sort().str.join(", ")
        )
        overlap, size = counts["overlap"].to_numpy(), counts["term_genes"].to_numpy()
        p_values = stats.fisher_greater(overlap, len(own), size - overlap, background - len(own))
        tested = counts.with_columns(
            **{key: pl.lit(value) for key, value in sizes.items()}, p_value=p_values, q_value=stats.q_values(p_values)
        )
        parts.append(tested.filter(pl.col("overlap") > 0).sort("p_value", "term"))
    return pl.concat(parts, how="diagonal_relaxed")
