"""What came and went when the GWAS results were last rebuilt."""

import polars as pl

_KEYS = ["kind", "item"]


def findings(seeds: pl.DataFrame, esnps: pl.DataFrame, targets: pl.DataFrame | None) -> pl.DataFrame:
    items = {"seed": seeds["seed"], "esnp": esnps.filter(rule="best_per_seed")["snp"]}
    if targets is not None:
        items["target_gene"] = targets.filter(rank=1)["gene"]
    return pl.concat(
        pl.DataFrame({"item": names.unique()}).select(kind=pl.lit(kind), item="item") for kind, names in items.items()
    )


def since(now: pl.DataFrame, previous: pl.DataFrame | None) -> pl.DataFrame:
    """Each finding as `came`, `went` or `kept`. With nothing before it to compare, it is `kept`."""
    before = now if previous is None else previous.filter(pl.col("change") != "went").select(_KEYS)
    parts = {
        "came": now.join(before, _KEYS, "anti"),
        "went": before.join(now, _KEYS, "anti"),
        "kept": now.join(before, _KEYS, "semi"),
    }
    return pl.concat(table.sort(_KEYS).with_columns(change=pl.lit(change)) for change, table in parts.items())
