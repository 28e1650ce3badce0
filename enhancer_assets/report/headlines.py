"""The two or three numbers that sum up each table and model."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.variants.snp_sets import BEST_PER_SEED

Headline = dict[str, int | float | str | None]
_OfTable = Callable[[pl.DataFrame], Mapping[str, Any]]


def _aurocs(table: pl.DataFrame) -> dict[str, Any]:
    first = table.unique("model", keep="first", maintain_order=True)
    return {f"{model} AUROC": auroc for model, auroc in first.select("model", "auroc").iter_rows()}


def _pair_counts(pairs: pl.DataFrame) -> dict[str, int]:
    return {f"{kind} pairs": pairs.filter(kind=kind).height for kind in ("1v1", "mvm")}


def _element_counts(elements: pl.DataFrame) -> dict[str, int]:
    counts = elements["status"].value_counts().sort("status")
    return {f"{status} elements": count for status, count in counts.iter_rows()}


def _set_size(name: str) -> _OfTable:
    return lambda table: {name: table.filter(rule=BEST_PER_SEED)["snp"].n_unique()}


def _first_ranked(table: pl.DataFrame) -> dict[str, int]:
    first = table.filter(rank=1)
    return {
        "loci with a target": first.height,
        "targets beyond the nearest gene": first.filter(~pl.col("is_nearest")).height,
    }


def _change_counts(table: pl.DataFrame) -> dict[str, int]:
    return {
        f"findings that {change}": count for change in ("came", "went") if (count := table.filter(change=change).height)
    }


_SUMMARISED: dict[str, _OfTable] = {
    "rejected_rows": lambda table: {"rejected rows": table.height},
    "enhancer_pairs": _pair_counts,
    "contact_accuracy": _aurocs,
    "prior_accuracy": _aurocs,
    "mvm_predictions": lambda table: {"predicted contacts": table["predicted"].sum()},
    "hub_enhancers": lambda table: {"hubs": table.height},
    "validation_accuracy": _aurocs,
    "tissue_elements": _element_counts,
    "tissue_accuracy": _aurocs,
    "gwas_seeds": lambda table: {"seeds": table.height, "seeds in the LD panel": table["panel_id"].count()},
    "ld_proxies": lambda table: {"seed-proxy pairs": table.height},
    "gsnps": _set_size("gSNPs"),
    "esnps": _set_size("eSNPs"),
    "psnps": _set_size("pSNPs"),
    "gene_expression": lambda table: {"expression rows with no gene": table["gene_id"].null_count()},
    "variant_targets": _first_ranked,
    "gwas_changes": _change_counts,
}
# The assets whose numbers `run` prints and the report lists. The others' are for the UI alone.
IN_SUMMARY = frozenset(_SUMMARISED)


def headline(name: str, value: pl.DataFrame | ModelFile) -> Headline:
    """The numbers of one partition of an asset, fit for JSON. An asset that is not known here has none."""
    if isinstance(value, ModelFile) or name not in _SUMMARISED:
        return {}
    return {
        label: None if isinstance(number, float) and not math.isfinite(number) else number
        for label, number in _SUMMARISED[name](value).items()
    }
