"""The GWAS hits of a tissue's traits, each placed on the genome."""

import re
from collections.abc import Sequence

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.genotypes import VARIANT, Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.formats.placing import DECLARE_ASSEMBLY
from enhancer_assets.genome.chromosomes import Genome

_POSITION_SLACK = 50  # sources place one indel a few bases apart
_SEARCH_SLACK = 500_000


def _comparable(text: str) -> str:
    # The old Catalog is not UTF-8, so a letter such as ö cannot be told from any other accented one.
    return re.sub(r"[^\x00-\x7f]", "?", text.lower())


def select_hits(
    hits: pl.DataFrame, tissue: str, traits: Sequence[str], excluded: Sequence[str], max_p: float
) -> pl.DataFrame:
    """Hits with no trait are the user's own, and are all taken. A hit with no P-value passes `max_p`."""

    def naming(words: Sequence[str]) -> pl.Expr:
        wanted = [_comparable(word) for word in words]
        names = [
            name for name in hits["trait"].drop_nulls().unique() if any(word in _comparable(name) for word in wanted)
        ]
        return pl.col("trait").is_in(names)

    chosen = hits.filter(
        (naming(traits) & ~naming(excluded)).fill_null(True) | pl.col("trait").is_null(),
        pl.col("p").fill_null(0) <= max_p,
    )
    if chosen.is_empty() and traits:
        raise InputError(f"tissues.{tissue}.traits match no hit in gwas.catalog. Check their spelling, and gwas.max_p.")
    return chosen


def locate(hits: pl.DataFrame, sources: Sequence[Panel | LdTable], genome: Genome) -> pl.DataFrame:
    """The hits with each one's position taken from the LD source where it is there."""
    found = pl.concat([pl.DataFrame(schema=VARIANT), *(source.locate(hits, _SEARCH_SLACK) for source in sources)])
    found = found.sort("chrom", "pos").unique("snp", keep="first").select("snp", panel_chrom="chrom", panel_pos="pos")
    joined = hits.join(found, on="snp", how="left", maintain_order="left")
    differs = (pl.col("chrom") != pl.col("panel_chrom")) | (
        (pl.col("pos") - pl.col("panel_pos")).abs() > _POSITION_SLACK
    )
    for (source,), shared in (
        joined.drop_nulls(["pos", "panel_pos"]).unique(["source", "snp"], maintain_order=True).group_by("source")
    ):
        if 2 * (conflicts := shared.filter(differs)).height > shared.height:
            example = conflicts.row(0, named=True)
            panels = ", ".join(panel.label for panel in sources)
            raise InputError(
                f"{source} and the LD panel {panels} disagree on the positions of {conflicts.height} of "
                f"{shared.height} rsIDs ({example['snp']} is at {example['pos']:,} and at {example['panel_pos']:,}), "
                f"so one of them is not on {genome.assembly}. {DECLARE_ASSEMBLY}"
            )
    placed = joined.with_columns(chrom=pl.coalesce("panel_chrom", "chrom"), pos=pl.coalesce("panel_pos", "pos"))
    return placed.drop("panel_chrom", "panel_pos")


def distinct_seeds(located: pl.DataFrame, genome: Genome) -> pl.DataFrame:
    """One row a variant. Those with no position stay, to be reported; those off the study's chromosomes go."""
    return (
        located.sort(pl.col("pos").is_null(), "p", "source", "line", nulls_last=True)
        .group_by(seed="snp", maintain_order=True)
        .agg(
            pl.col("chrom", "pos", "source", "line").first(),
            p_value=pl.col("p").min(),
            traits=pl.col("trait").drop_nulls().unique().sort().str.join("; "),
        )
        .filter(pl.col("chrom").is_in(genome.chromosomes).fill_null(True))
        .sort("chrom", "pos", "seed", nulls_last=True)
    )
