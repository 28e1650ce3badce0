"""Whether a SNP's DNase signal follows a gene's expression across cell types."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.errors import InputError
from enhancer_assets.genome.intervals import around, nearest
from enhancer_assets.genome.signal import Replicates, mean_signal
from enhancer_assets.tissues.regions import WIDTH
from enhancer_assets.variants.snp_sets import SET_PAIRS, SnpSets

MIN_CELL_TYPES = 4


def join_expression(table: pl.DataFrame, genes: pl.DataFrame, cell_types: list[str]) -> pl.DataFrame:
    """Each row of the table with the gene that its Ensembl id or symbol names, or a null `gene_id`."""
    cell_types = sorted(cell_types)
    if len(cell_types) < MIN_CELL_TYPES:
        raise InputError(f"expression.dnase has {len(cell_types)} cell types; a correlation needs {MIN_CELL_TYPES}.")
    if missing := [name for name in cell_types if f"value:{name}" not in table.columns]:
        columns = ", ".join(name.removeprefix("value:") for name in table.columns if name.startswith("value:"))
        raise InputError(
            f"expression.dnase.{missing[0]} is not a numeric column of expression.table, which has {columns[:400]}."
        )
    names = pl.concat(genes.select("gene_id", name=pl.col(column).str.to_uppercase()) for column in ("gene_id", "gene"))
    joined = table.select(
        "key",
        name=pl.col("key").str.to_uppercase(),
        expression=pl.concat_list(pl.col(f"value:{name}") for name in cell_types),
    )
    joined = joined.join(names.unique(maintain_order=True), on="name", how="left", maintain_order="left_right")
    if joined["gene_id"].is_null().all():
        raise InputError(
            f"expression.table shares no gene with genome.genes; its first is {table['key'][0]!r}. "
            "Key it by Ensembl id or symbol."
        )
    return joined


def dnase_profiles(snps: pl.DataFrame, dnase: Mapping[str, Replicates], random: pl.DataFrame) -> pl.DataFrame:
    """Each SNP's 1 kb signal in every cell type, over that track's mean in random regions."""
    regions = pl.concat([around(snps, WIDTH).select(random.columns), random])
    signal = np.column_stack([mean_signal(dnase[name], regions) for name in sorted(dnase)])
    level = signal[snps.height :].mean(axis=0)
    return snps.select(
        "snp", dnase=pl.Series(signal[: snps.height] / np.where(level > 0, level, 1)).arr.to_list()
    ).unique("snp", keep="first", maintain_order=True)


def with_correlation(
    pairs: pl.DataFrame, profiles: pl.DataFrame | None, expression: pl.DataFrame | None
) -> pl.DataFrame:
    """Adds Pearson's r for each `snp` and `gene_id`, null if either is constant or unknown, and its `cell_types`."""
    if profiles is None or expression is None:
        return pairs.with_columns(correlation=pl.lit(None, pl.Float64), cell_types=0)
    # A gene listed twice takes its more expressed row.
    levels = (
        expression.drop_nulls("gene_id").sort(pl.col("expression").list.sum(), "key").unique("gene_id", keep="last")
    )
    varies = (pl.col("dnase").n_unique() > 1) & (pl.col("expression").n_unique() > 1) & (pl.len() >= MIN_CELL_TYPES)
    found = (
        pairs.select("snp", "gene_id")
        .unique()
        .join(profiles.select("snp", "dnase"), on="snp")
        .join(levels.select("gene_id", "expression"), on="gene_id")
        .explode("dnase", "expression")
        .drop_nulls()
        .group_by("snp", "gene_id")
        .agg(correlation=pl.when(varies).then(pl.corr("dnase", "expression").clip(-1, 1).round(9)), cell_types=pl.len())
    )
    return pairs.join(found, on=["snp", "gene_id"], how="left", maintain_order="left").with_columns(
        pl.col("correlation").fill_nan(None)
    )


def nearest_genes(snps: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    found = nearest(snps.select("snp", "chrom", "pos"), genes.select("chrom", "tss", "gene_id", "gene"), "pos", "tss")
    return found.with_columns(distance=(pl.col("pos") - pl.col("tss")).abs()).drop_nulls("gene_id")


def compare_sets(sets: SnpSets, snp_genes: pl.DataFrame) -> pl.DataFrame:
    """Paired one-sided tests that the first set has the higher correlation, or lies nearer its promoter."""
    annotated = {
        name: table.select("seed", "snp", "chrom", "pos").join(
            snp_genes, on=["snp", "chrom", "pos"], maintain_order="left"
        )
        for name, table in sets.items()
    }
    rows = []
    for name, against in SET_PAIRS:
        one, other = annotated[name], annotated[against]
        by_gene = [
            table.unique("snp", maintain_order=True).group_by("gene_id").agg(value=pl.col("correlation").mean())
            for table in (one, other)
        ]
        by_seed = one.join(other, on="seed", maintain_order="left").group_by("gene_id_right")
        paired = {
            "correlation": (1, by_gene[0].join(by_gene[1], on="gene_id").drop_nulls()),
            # Seeds that share a nearest gene are one locus, and count once.
            "promoter_distance": (
                -1,
                by_seed.agg(value=pl.col("distance").mean(), value_right=pl.col("distance_right").mean()),
            ),
        }
        for measure, (better, table) in paired.items():
            differences = better * (table["value"] - table["value_right"]).to_numpy().round(9)
            medians = {"median": table["value"].median(), "against_median": table["value_right"].median()}
            rows.append(
                {"measure": measure, "snp_set": name, "against": against, "genes": table.height}
                | medians
                | stats.signed_rank_test(differences)
            )
    return pl.DataFrame(rows)
