"""Signal along the strongest GWAS loci, for their plots."""

import polars as pl

from enhancer_assets.genome.intervals import tile
from enhancer_assets.tissues.features import Evidence, own_signal
from enhancer_assets.tissues.regions import WIDTH
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants.set_motifs import separate_flanks

TOP_LOCI, LOCUS_WIDTH = 8, 400_000
PROBABILITY = "enhancer probability"


def locus_signal(seeds: pl.DataFrame, proxies: pl.DataFrame, model: TissueModel, evidence: Evidence) -> pl.DataFrame:
    """Each track, and the model, in 1 kb windows around the best separate hits; those with proxies first."""
    linked = pl.col("seed").is_in(proxies.filter(pl.col("proxy") != pl.col("seed"))["seed"].implode())
    ranked = seeds.drop_nulls("pos").sort(~linked, "p_value", "seed", nulls_last=True)
    top = separate_flanks(ranked.with_columns(snp="seed", score=-pl.int_range(pl.len())), LOCUS_WIDTH).head(TOP_LOCI)
    measured = evidence.measure(tile(top.select("seed", "chrom", pl.col("start").clip(0), "end"), WIDTH, WIDTH))
    columns = {name: own_signal(name) for name in evidence.tracks}
    wide = measured.select(
        "seed", "chrom", "start", "end", **{f":{name}": pl.col(column) for name, column in columns.items()}
    )
    wide = wide.with_columns(pl.Series(f":{PROBABILITY}", model.score(measured)))
    long = wide.unpivot(index=["seed", "chrom", "start", "end"], variable_name="track")
    return long.with_columns(pl.col("track").str.strip_prefix(":"))
