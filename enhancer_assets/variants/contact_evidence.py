"""What the cell lines' loops and predicted contacts say of a variant and a gene."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from enhancer_assets.contacts.promoter_links import looped_promoters
from enhancer_assets.genome.genes import promoters
from enhancer_assets.genome.intervals import INTERVAL, MIDDLE, around, join_overlapping
from enhancer_assets.tissues.regions import WIDTH


@dataclass(frozen=True)
class ContactEvidence:
    """Every table but `enhancers` has a `cell_line` column. Only the `counted` cell lines affect a rank."""

    enhancers: pl.DataFrame
    loops: pl.DataFrame
    network: pl.DataFrame
    hubs: pl.DataFrame
    counted: Sequence[str]

    def _labelled(self, found: pl.DataFrame, keys: list[str], flag: str, names: str) -> pl.DataFrame:
        cell_line = pl.col("cell_line")
        return found.group_by(keys).agg(
            cell_line.is_in(list(self.counted)).any().alias(flag), cell_line.unique().sort().str.join(", ").alias(names)
        )

    def of_variants(self, snps: pl.DataFrame) -> pl.DataFrame:
        """The enhancer whose window holds each variant (the closest, of several), and where it is a hub."""
        held = join_overlapping(around(snps, 1), self.enhancers.select(*INTERVAL, "enhancer_id", middle=MIDDLE))
        closest = held.sort((pl.col("pos") - pl.col("middle")).abs(), "enhancer_id").unique("snp", keep="first")
        members = self.hubs.select("cell_line", enhancer_id="enhancers").explode("enhancer_id")
        hubs = self._labelled(members, ["enhancer_id"], "is_hub", "hub_in")
        return closest.select("snp", "enhancer_id").join(hubs, on="enhancer_id", how="left")

    def of_pairs(self, snps: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
        """The promoters that each variant reaches by a loop, or through one enhancer contact."""
        hosts = self.of_variants(snps).select("snp", "enhancer_id")
        direct, indirect = [], []
        for (cell_line,), loops in self.loops.group_by("cell_line", maintain_order=True):
            edges = self.network.filter(cell_line=cell_line)
            both_ways = pl.concat(
                edges.select(enhancer_id=f"enhancer{a}", partner=f"enhancer{b}") for a, b in ("12", "21")
            )
            partners = hosts.join(both_ways, on="enhancer_id")
            windows = self.enhancers.select(*INTERVAL, partner="enhancer_id").join(partners, on="partner", how="semi")
            at_promoter = join_overlapping(windows, promoters(genes)).select("partner", "gene_id")
            onward = pl.concat([looped_promoters(windows, "partner", loops, genes), at_promoter])
            label = pl.lit(cell_line).alias("cell_line")
            direct.append(looped_promoters(around(snps, WIDTH), "snp", loops, genes).with_columns(label))
            indirect.append(partners.join(onward, on="partner").select("snp", "gene_id", label))
        keys = ["snp", "gene_id"]
        looped = self._labelled(pl.concat(direct), keys, "direct_loop", "direct_loop_in")
        return looped.join(
            self._labelled(pl.concat(indirect), keys, "via_contact", "via_contact_in"),
            on=keys,
            how="full",
            coalesce=True,
        )
