"""Each SNP's score, and the gSNP, eSNP and pSNP sets by the cardiac paper's two rules."""

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.genome.intervals import around, join_overlapping, merge
from enhancer_assets.tissues.features import Evidence, own_signal
from enhancer_assets.tissues.regions import WIDTH
from enhancer_assets.tissues.tissue_model import TissueModel

BEST_PER_SEED, TOP_N = "best_per_seed", "top_n"
SET_PAIRS = (("eSNP", "gSNP"), ("eSNP", "pSNP"), ("pSNP", "gSNP"))
EVEN_ODDS = 0.5  # below this probability, a window looks more like background than like an enhancer
SnpSets = dict[str, pl.DataFrame]


def score_snps(proxies: pl.DataFrame, model: TissueModel, evidence: Evidence, reference: str) -> pl.DataFrame:
    """The enhancer probability, and the reference track's signal, of the 1 kb around each SNP."""
    snps = proxies.select(snp="proxy", chrom="chrom", pos="pos").unique().sort("chrom", "pos", "snp")
    measured = evidence.measure(around(snps, WIDTH))
    signal = measured[own_signal(reference)] if reference in evidence.tracks else None
    return snps.with_columns(probability=model.score(measured), reference_signal=signal)


def with_scores(proxies: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    return proxies.rename({"proxy": "snp"}).join(scores, on=["snp", "chrom", "pos"], maintain_order="left")


def seed_set(scored: pl.DataFrame) -> pl.DataFrame:
    """The gSNPs are the seeds themselves, under either rule."""
    seeds = scored.filter(pl.col("snp") == pl.col("seed")).with_columns(score="probability")
    return pl.concat(seeds.with_columns(rule=pl.lit(rule)) for rule in (BEST_PER_SEED, TOP_N))


def best_set(scored: pl.DataFrame, column: str, minimum: float, top_n: int, floor: float = 0) -> pl.DataFrame:
    """Each seed's best proxy if it reaches `minimum`, and up to `top_n` of the best proxies overall.

    A set is never filled up with SNPs that nothing speaks for: a score of 0 is not taken, and `top_n` stops at
    `floor`, or at `minimum` if that is lower. Ties go to the stronger LD, then to the name.
    """
    score = pl.col("score")
    ranked = scored.with_columns(score=column).filter(score > 0).sort(-score, -pl.col("r2"), "snp", "seed")
    best = ranked.unique("seed", keep="first", maintain_order=True).filter(score >= minimum)
    top = ranked.unique("snp", keep="first", maintain_order=True).filter(score >= min(floor, minimum)).head(top_n)
    return pl.concat([best.with_columns(rule=pl.lit(BEST_PER_SEED)), top.with_columns(rule=pl.lit(TOP_N))])


def by_rule(rule: str, gsnps: pl.DataFrame, esnps: pl.DataFrame, psnps: pl.DataFrame | None) -> SnpSets:
    sets = {"gSNP": gsnps, "eSNP": esnps, "pSNP": gsnps.clear() if psnps is None else psnps}
    return {name: table.filter(rule=rule) for name, table in sets.items()}


def seed_distance_test(scored: pl.DataFrame, min_probability: float) -> pl.DataFrame:
    """Whether high-scoring proxies lie closer to their seed than its other proxies do.

    Neighbouring proxies share their score, so the test takes one value a locus. The paper's test, which
    pools all proxies, is given beside it.
    """
    own = pl.col("snp") == pl.col("seed")
    others = scored.with_columns(
        distance=(pl.col("pos") - pl.col("pos").filter(own).first().over("seed")).abs()
    ).filter(~own)
    others = others.with_columns(
        high=pl.col("probability") >= min_probability, place=(pl.col("distance").rank() / (pl.len() + 1)).over("seed")
    )
    spans = others.group_by("seed").agg(pl.col("chrom").first(), start=pl.col("pos").min() - 1, end=pl.col("pos").max())
    loci = join_overlapping(spans, merge(spans).with_row_index("locus")).select("seed", "locus")
    nearer = pl.col("place").filter(~pl.col("high")).mean() - pl.col("place").filter("high").mean()
    by_locus = (
        others.group_by("seed")
        .agg(nearer=nearer)
        .join(loci, on="seed")
        .sort("seed")
        .drop_nulls("nearer")
        .group_by("locus")
        .agg(pl.col("nearer").mean().round(9))
    )
    high, rest = (others.filter(high=side)["distance"].to_numpy() for side in (True, False))
    row = {
        "high_scoring": len(high),
        "others": len(rest),
        "loci": by_locus.height,
        "high_median_distance": np.median(high) if len(high) else None,
        "other_median_distance": np.median(rest) if len(rest) else None,
        "paper_p_value": stats.rank_sum_test(high, rest, "less")["p_value"],
    }
    return pl.DataFrame([row | stats.signed_rank_test(by_locus["nearer"].to_numpy())])
