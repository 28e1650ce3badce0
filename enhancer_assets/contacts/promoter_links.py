"""The promoters that loops reach from a set of regions."""

import polars as pl

from enhancer_assets.genome.genes import promoters
from enhancer_assets.genome.intervals import INTERVAL, join_overlapping


def looped_promoters(regions: pl.DataFrame, key: str, loops: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """Distinct rows of `key` and `gene_id`: the region is in one anchor, and the promoter in the other."""
    one, other = (loops.select(**{name: f"{name}{end}" for name in INTERVAL}).with_row_index("loop") for end in "12")
    links = []
    for near, far in ((one, other), (other, one)):
        touched = join_overlapping(near, regions.select(*INTERVAL, key)).select("loop", key)
        reached = join_overlapping(far[touched["loop"].unique()], promoters(genes)).select("loop", "gene_id")
        links.append(touched.join(reached, on="loop").select(key, "gene_id"))
    return pl.concat(links).unique().sort(key, "gene_id")
