"""The two or three numbers that sum up each table and model.

A whole number's label follows it ("120 hubs"), and any other number's comes first ("median degree 4.5").
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from enhancer_assets.contacts.network import PROMOTER
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report.model_figures import Card, best_epoch
from enhancer_assets.report.quantities import LOOP_LENGTH
from enhancer_assets.variants.snp_sets import BEST_PER_SEED, EVEN_ODDS

Headline = dict[str, int | float | str | None]
_OfTable = Callable[[pl.DataFrame], Mapping[str, Any]]
_ROWS = pl.len()
_SIGNIFICANT = 0.05


def _numbers(labelled: Mapping[str, pl.Expr], where: pl.Expr | None = None) -> _OfTable:
    def of(table: pl.DataFrame) -> dict[str, Any]:
        rows = table.lazy() if where is None else table.lazy().filter(where)
        return rows.select(**labelled).collect().row(0, named=True)

    return of


def _count(column: str, value: object) -> pl.Expr:
    return pl.col(column).eq(value).sum()


def _distinct(column: str, where: pl.Expr | None = None) -> pl.Expr:
    return (pl.col(column) if where is None else pl.col(column).filter(where)).drop_nulls().n_unique()


def _significant(column: str) -> pl.Expr:
    return (pl.col(column) <= _SIGNIFICANT).sum()


def _at_best(label: str | pl.Expr, rank: pl.Expr) -> pl.Expr:
    """The label of the row that is lowest by `rank`."""
    labels = pl.col(label) if isinstance(label, str) else label
    return labels.filter(rank == rank.min()).first()


def _median_kb(bases: pl.Expr) -> pl.Expr:
    return bases.median() / 1000


def _aurocs(table: pl.DataFrame) -> dict[str, Any]:
    first = table.unique("model", keep="first", maintain_order=True)
    return {f"{model} AUROC": auroc for model, auroc in first.select("model", "auroc").iter_rows()}


def _element_counts(elements: pl.DataFrame) -> dict[str, int]:
    counts = elements["status"].value_counts().sort("status")
    return {f"{status} elements": count for status, count in counts.iter_rows()}


def _snp_set(name: str, score: str) -> _OfTable:
    return _numbers(
        {name: _distinct("snp"), f"median {score}": pl.col("score").median()}, pl.col("rule") == BEST_PER_SEED
    )


def _means_by(group: str | pl.Expr, value: str, label: str, where: pl.Expr | None = None) -> _OfTable:
    """The mean of a column in each group, under `label` with the group's name in its braces."""

    def of(table: pl.DataFrame) -> dict[str, Any]:
        rows = table if where is None else table.filter(where)
        means = rows.group_by(group, maintain_order=True).agg(pl.col(value).mean())
        return {label.format(str(name).replace("_", " ")): mean for name, mean in means.iter_rows()}

    return of


def _as_first(*columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(column) == pl.col(column).first() for column in columns)


_PAIR_KINDS = {f"{kind} pairs": _count("kind", kind) for kind in ("1v1", "mvm")}
_MEDIAN_DISTANCE = {"median distance (kb)": _median_kb(pl.col("distance"))}
_HELD_OUT_PAIRS = _numbers(
    {
        "pairs tested": _ROWS,
        "mean probability of 1v1 pairs": pl.col("probability").filter(label=1).mean(),
        "mean probability of negatives": pl.col("probability").filter(label=0).mean(),
    },
    _as_first("model", "split"),
)
_P_VALUE, _PREDICTED = pl.col("p_value"), pl.col("predicted")
_TESTS = {"tests": _P_VALUE.count(), "with P ≤ 0.05": _significant("p_value"), "lowest P": _P_VALUE.min()}
_AFTER_CORRECTION = {"tests with q ≤ 0.05": _significant("q_value"), "lowest q": pl.col("q_value").min()}

_SUMMARISED: dict[str, _OfTable] = {
    "rejected_rows": _numbers({"rejected rows": _ROWS, "files with any": _distinct("source")}),
    "enhancer_pairs": _numbers(_PAIR_KINDS),
    "contact_accuracy": _aurocs,
    "prior_accuracy": _aurocs,
    "mvm_predictions": _numbers({"predicted contacts": _PREDICTED.sum(), "candidates": _ROWS}),
    "hub_enhancers": _numbers(
        {
            "hubs": _ROWS,
            "median degree": pl.col("degree").median(),
            "highest degree": pl.col("degree").max().cast(pl.Float64),
        }
    ),
    "validation_accuracy": _aurocs,
    "tissue_elements": _element_counts,
    "tissue_accuracy": _aurocs,
    "ld_proxies": _numbers({"seed-proxy pairs": _ROWS, "distinct variants": _distinct("proxy")}),
    "gsnps": _snp_set("gSNPs", "enhancer probability"),
    "esnps": _snp_set("eSNPs", "enhancer probability"),
    "psnps": _snp_set("pSNPs", "signal"),
    "gene_expression": _numbers(
        {"genes with expression": _distinct("gene_id"), "expression rows with no gene": pl.col("gene_id").null_count()}
    ),
    "variant_targets": _numbers(
        {"loci with a target": _ROWS, "targets beyond the nearest gene": _count("is_nearest", False)},
        pl.col("rank") == 1,
    ),
    "gwas_changes": _numbers(
        {
            f"findings that {said}": _count("change", change)
            for change, said in (("came", "came"), ("went", "went"), ("kept", "stayed"))
        }
    ),
}
_FINDING = _numbers({"passed": pl.col("passed").first().cast(pl.String), "finding": pl.col("finding").first()})
_IN_UI_ALONE: dict[str, _OfTable] = {
    "gwas_seeds": _numbers({"seeds": _ROWS, "seeds in the LD panel": pl.col("panel_id").count()}),
    "training_data": _FINDING,
    "seed_summary": _FINDING,
    "genes": _numbers({"genes": _ROWS, "chromosomes": _distinct("chrom")}),
    "motifs": _numbers({"motifs": _ROWS, "factors": _distinct("tf"), "families": _distinct("family")}),
    "input_files": _numbers(
        {
            "files": _distinct("source"),
            "rows kept": pl.col("kept").sum(),
            "files with a warning": _distinct("source", pl.col("warnings").is_not_null()),
        }
    ),
    "enhancers": _numbers({"enhancers": _ROWS, "chromosomes": _distinct("chrom")}),
    "enhancer_sequences": _numbers(
        {"sequences": _ROWS, "with unknown bases": pl.col("sequence").str.contains("N", literal=True).sum()}
    ),
    "enhancer_signal": _numbers({"enhancers": _as_first("track").sum(), "tracks": _distinct("track")}),
    "contacts": _numbers(
        {
            "loops": _ROWS,
            "median length (kb)": _median_kb(LOOP_LENGTH),
            "median anchor (kb)": _median_kb(pl.col("end1") - pl.col("start1")),
        }
    ),
    "negatives": _numbers({"negative pairs": _ROWS} | _MEDIAN_DISTANCE),
    "contact_heldout": _HELD_OUT_PAIRS,
    "heldout_predictions": _numbers(
        {"models and controls": _distinct("model"), "pairs tested": _as_first("model", "split").sum()}
    ),
    "model_comparison": _aurocs,
    "network_nodes": _numbers(
        {"enhancers": _ROWS, "at a promoter": _count("kind", PROMOTER), "elements": _distinct("element")}
    ),
    "contact_network": _numbers({"contacts": _ROWS} | _PAIR_KINDS),
    "degree_distribution": _numbers(
        {
            "elements with a predicted contact": pl.col("enhancers").sum(),
            "mean degree": (pl.col("degree") * pl.col("enhancers")).sum() / pl.col("enhancers").sum(),
        }
    ),
    "experiment_scores": _numbers({"experiments": _ROWS, "marks and factors": _distinct("target")}),
    "enhancer_activity": _means_by("assay", "experiments", "mean active {} experiments"),
    "hub_activity": _means_by(
        pl.format("{} experiments, {}", "assay", "group"),
        "experiments",
        "mean active {}",
        pl.col("group").is_in(["predicted_hubs", "density_matched_non_hubs"]),
    ),
    "hub_activity_tests": _numbers(_TESTS),
    "kernel_matrices": _numbers({"kernels": _ROWS, "influential kernels": pl.col("influential").sum()}),
    "kernel_motifs": _numbers(
        {"kernels with a match": _distinct("kernel"), "strongest kernel's factor": _at_best("tf", -pl.col("effect"))},
        pl.col("match_rank") == 1,
    ),
    "cell_line_tfs": _numbers(
        {"factors": _distinct("tf"), "in one cell line alone": _distinct("tf", pl.col("specific"))}
    ),
    "co_opening": _numbers(
        {"pairs with signal": pl.col("degree").count(), "co-opening pairs": pl.col("co_opening").sum()}
    ),
    "co_opening_shares": _numbers(
        {
            "share of predicted pairs": pl.col("share").filter(_PREDICTED).mean(),
            "share of the others": pl.col("share").filter(~_PREDICTED).mean(),
        }
    ),
    "validation_overlap": _means_by(
        "group", "supported", "pairs in validation loops, {}", pl.col("evidence") == "chia_pet"
    ),
    "track_scales": _numbers({"tracks": _ROWS, "flat tracks": _count("sd", 0)}),
    "tissue_regions": _numbers({"windows": _ROWS, "in the tissue's enhancers": _count("status", "positive")}),
    "heldout_regions": _means_by("status", "score", "mean probability, {}", _as_first("model")),
    "tissue_roc": _numbers(
        {
            f"share found at {rate:.0%} false positives": pl.col("true_positive_rate")
            .filter(pl.col("false_positive_rate") <= rate)
            .max()
            for rate in (0.01, 0.05)
        },
        _as_first("model"),
    ),
    "window_fold_accuracy": _aurocs,
    "promoter_sweep": _numbers(
        {
            f"enhancers found with {name} promoters": _at_best("positive_accuracy", sign * pl.col("promoter_share"))
            for name, sign in (("fewest", 1), ("most", -1))
        }
    ),
    "bound_negatives": _means_by("status", "share_rejected", "share rejected, bound {} elements", _as_first("model")),
    "enhancer_recovery": _means_by("method", "recovered", "mean recovered by {}", _as_first("coverage_of")),
    "genome_scan": _numbers(
        {"windows": _ROWS, f"with a probability over {EVEN_ODDS}": (pl.col("score") > EVEN_ODDS).sum()}
    ),
    "snp_scores": _numbers(
        {"variants": _ROWS, f"with a probability over {EVEN_ODDS}": (pl.col("probability") > EVEN_ODDS).sum()}
    ),
    "seed_distance_test": _numbers(
        {
            "high-scoring proxies' distance (kb)": _median_kb(pl.col("high_median_distance")),
            "other proxies' distance (kb)": _median_kb(pl.col("other_median_distance")),
            "P": _P_VALUE.min(),
        }
    ),
    "motif_enrichment": _numbers(_AFTER_CORRECTION | {"best factor": _at_best("tf", _P_VALUE)}),
    "motif_families": _numbers(
        {"enriched families": _distinct("family", pl.col("enriched") > 0), "best family": _at_best("family", _P_VALUE)}
    ),
    "snp_dnase": _numbers({"variants": _ROWS, "cell types": pl.col("dnase").list.len().max()}),
    "snp_genes": _numbers(
        {"nearest genes": _distinct("gene_id"), "median correlation": pl.col("correlation").median()} | _MEDIAN_DISTANCE
    ),
    "expression_tests": _numbers(_TESTS),
    "unique_genes": _numbers({f"genes of {name}s alone": _count("snp_set", name) for name in ("gSNP", "eSNP", "pSNP")}),
    "disease_enrichment": _numbers(_AFTER_CORRECTION | {"best term": _at_best("term", _P_VALUE)}),
    "allele_motifs": _numbers(
        {
            "variants": _ROWS,
            "that gain a motif": pl.col("motifs_gained").count(),
            "that lose one": pl.col("motifs_lost").count(),
        }
    ),
    "allele_contacts": _numbers(
        {"variants in looped enhancers": _distinct("snp"), "largest change": pl.col("contact_change").abs().max()}
    ),
    "locus_signal": _numbers({"loci": _distinct("seed"), "tracks": _distinct("track")}),
}
_OF_TABLES = _SUMMARISED | _IN_UI_ALONE
# The assets whose numbers `run` prints and the report lists.
IN_SUMMARY = frozenset(_SUMMARISED)


def _of_model(card: Card) -> dict[str, Any]:
    reads = card["inputs"] or [scale["track"] for scale in card.get("scales", ())]
    numbers = {"model": card["model"], "reads": ", ".join(reads)}
    if card.get("losses"):
        kept = best_epoch(card)
        numbers |= {"epochs to the best": kept, "validation loss": card["losses"]["validation"][kept - 1]}
    for entry, label in (("kmers", "strongest k-mer"), ("importance", "relies most on")):
        if card.get(entry):
            numbers[label] = next(iter(card[entry]))
    return numbers


def headline(name: str, value: pl.DataFrame | ModelFile) -> Headline:
    """The numbers of one partition of an asset, fit for JSON. A table that is not known here has none."""
    if isinstance(value, ModelFile):
        numbers: Mapping[str, Any] = _of_model(value.card)
    else:
        numbers = _OF_TABLES[name](value) if name in _OF_TABLES else {}
    return {
        label: None if isinstance(number, float) and not math.isfinite(number) else number
        for label, number in numbers.items()
    }
