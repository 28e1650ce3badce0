"""The figures of the report, most of them after a figure of one of the papers. The UI shows them too."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from enhancer_assets.motifs.kernels import information
from enhancer_assets.report.charts import bars, boxes, facets, logo, lone_panel, panels
from enhancer_assets.report.quantities import P_STRENGTH, log_bases
from enhancer_assets.report.quick_charts import Chart, counts, histogram, labelled_bars
from enhancer_assets.study import CONTROLS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONTROLS = (*CONTROLS, "track_sum")
_TOP = 10
_DISTANCES = histogram(log_bases(pl.col("distance")), "Distance, log10 bases", "pairs", "kind")


def _accuracy(*by: str) -> Chart:
    def figure_of(table: pl.DataFrame) -> "Figure":
        figure, parts = facets(table, *by, height=1.2 + 0.22 * table["model"].n_unique())
        for axes, part in parts:
            bars(axes, part, "model", "auroc", "AUROC, 95% interval (controls in grey)", _CONTROLS, line=0.5)
            axes.set_xlim(0, 1)
        return figure

    return figure_of


def _validation(table: pl.DataFrame) -> "Figure":
    figure, both = panels(2, width=3.8, height=1.2 + 0.22 * table.height)
    for axes, title, value in zip(
        both, ("Pooled over the genome", "Within loops"), ("auroc", "within_auroc"), strict=True
    ):
        bars(axes, table, "model", value, "AUROC, 95% interval (controls in grey)", _CONTROLS, line=0.5)
        axes.set(title=title, xlim=(0, 1))
    return figure


def _degrees(table: pl.DataFrame) -> "Figure":
    figure, axes = lone_panel()
    axes.bar(table["degree"], table["enhancers"])
    axes.set(xlabel="Degree", ylabel="Enhancers")
    return figure


def _logos(table: pl.DataFrame) -> "Figure":
    strongest = table.drop_nulls("effect").sort("effect", descending=True).head(4)
    figure, all_axes = panels(2, 2, 3.2, 1.3)
    for axes, row in zip(all_axes, strongest.iter_rows(named=True), strict=False):
        matrix = np.array(row["matrix"])
        logo(axes, matrix * information(matrix)[:, None])
        axes.set(title=f"Kernel {row['kernel']}, effect {row['effect']:.2f}", xlabel="Position", ylabel="Bits")
    return figure


def _co_opening(table: pl.DataFrame) -> "Figure":
    figure, axes = lone_panel(height=1.9, left=1.1)
    named = table.with_columns(group=pl.when("predicted").then(pl.lit("predicted")).otherwise(pl.lit("not predicted")))
    bars(axes, named, "group", "share", "Share co-opening (dotted: chance)", ["not predicted"], line=0.05)
    return figure


def _overlap(table: pl.DataFrame) -> "Figure":
    figure, parts = facets(table, "evidence", height=1.8)
    for axes, part in parts:
        bars(axes, part, "group", "supported", "Pairs supported", ["candidate", "distance_matched"])
    return figure


def _hub_activity(table: pl.DataFrame) -> "Figure":
    figure, parts = facets(table, "assay", height=2.0)
    for axes, part in parts:
        boxes(axes, part, "group", "experiments", "Active experiments")
    return figure


def _roc(table: pl.DataFrame) -> "Figure":
    figure, axes = lone_panel()
    for (model,), curve in table.partition_by("model", as_dict=True).items():
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], label=model)
    axes.plot([0, 1], [0, 1], ":", color="black")
    axes.set(xlabel="False-positive rate, random regions", ylabel="True-positive rate")
    axes.legend()
    return figure


def _sweep(table: pl.DataFrame) -> "Figure":
    figure, axes = lone_panel()
    for column, label, marker in (
        ("positive_accuracy", "Enhancers", "o"),
        ("negative_accuracy", "Random regions", "s"),
    ):
        axes.plot(table["promoter_share"], table[column], marker=marker, label=label)
    axes.set(xlabel="Share of promoters among the negatives", ylabel="Accuracy", ylim=(0, 1.02))
    axes.legend()
    return figure


def _bound(table: pl.DataFrame) -> "Figure":
    figure, parts = facets(table, "model", height=1.6)
    for axes, part in parts:
        bars(axes, part, "status", "share_rejected", "Share of bound elements rejected", ["positive"])
    return figure


def _recovery(table: pl.DataFrame) -> "Figure":
    figure, parts = facets(table, "coverage_of", height=2.0)
    for axes, part in parts:
        boxes(axes, part, "method", "recovered", f"Recovered, of {part['tested'][0]} (ten splits)")
    return figure


def _seed_distance(table: pl.DataFrame) -> "Figure":
    medians = table.select(**{"high-scoring": "high_median_distance", "others": "other_median_distance"}) / 1000
    return labelled_bars(medians.row(0, named=True), "Median distance from the seed, kb", grey=["others"])


def _p_value_bars(axes: Any, table: pl.DataFrame, label: str, axis: str, **options: Any) -> None:
    """Bars as long as -log10 P, captioned with P itself: a small -log10 P would read as a small P."""
    tested = table.drop_nulls("p_value").with_columns(strength=P_STRENGTH)
    bars(axes, tested, label, "strength", axis, captions=[f"P = {p:.2g}" for p in tested["p_value"]], **options)


def _significance(label: str, *by: str) -> Chart:
    def figure_of(table: pl.DataFrame) -> "Figure":
        figure, parts = facets(table, *by)
        for axes, part in parts:
            best = (
                part.sort("p_value", nulls_last=True, maintain_order=True)
                .head(_TOP)
                .with_columns(name=pl.col(label).str.slice(0, 28))
            )
            weak = best.filter(pl.col("q_value") > 0.05)["name"].to_list()
            _p_value_bars(axes, best, "name", "-log10 P (grey: q > 0.05)", grey=weak)
        return figure

    return figure_of


def _motif_families(table: pl.DataFrame) -> "Figure":
    sets = pl.format("{} vs {}", "snp_set", "against")
    return _significance("family", "sets", "flank")(table.with_columns(sets=sets))


def _expression(table: pl.DataFrame) -> "Figure":
    figure, parts = facets(table, "measure", height=1.8)
    for axes, part in parts:
        named = part.with_columns(sets=pl.format("{} vs {} ({} genes)", "snp_set", "against", "genes"))
        _p_value_bars(axes, named, "sets", "-log10 P (dotted: 0.05)", line=-np.log10(0.05))
    return figure


# In the order of the papers, with each figure's title.
FIGURES: dict[str, tuple[str, Chart]] = {
    "enhancer_pairs": ("Distances of enhancer pairs", _DISTANCES),
    "contact_accuracy": ("Held-out accuracy on 1v1 pairs", _accuracy("scheme", "split")),
    "prior_accuracy": ("Held-out accuracy of the score behind the hubs", _accuracy("scheme", "split")),
    "model_comparison": ("Comparison of contact models", _accuracy("scheme", "split")),
    "kernel_matrices": ("The kernels with the most effect", _logos),
    "mvm_predictions": (
        "Probabilities of mvm candidates",
        histogram("probability", "Probability", "candidates", span=(0, 1)),
    ),
    "co_opening_shares": ("Co-opening of predicted pairs", _co_opening),
    "validation_overlap": ("Support from validation loops", _overlap),
    "validation_accuracy": ("Ranking of candidates against validation loops", _validation),
    "degree_distribution": ("Degrees in the predicted network", _degrees),
    "hub_activity": ("Activity of hubs", _hub_activity),
    "tissue_accuracy": ("Held-out accuracy", _accuracy("against")),
    "tissue_roc": ("Held-out ROC curves", _roc),
    "window_fold_accuracy": ("Accuracy on the paper's window folds", _accuracy("tissue")),
    "promoter_sweep": ("Promoters among the negatives", _sweep),
    "bound_negatives": ("Elements that the reference track marks", _bound),
    "enhancer_recovery": ("Recovery of held-out enhancers", _recovery),
    "snp_scores": (
        "Enhancer probabilities of proxies",
        histogram("probability", "Probability", "proxies", span=(0, 1)),
    ),
    "seed_distance_test": ("Distance of proxies from their seed", _seed_distance),
    "motif_families": ("Enriched motif families", _motif_families),
    "expression_tests": ("Tests of the nearest gene", _expression),
    "unique_genes": ("Genes unique to each SNP set", counts("snp_set", "Genes unique to the set")),
    "disease_enrichment": ("Disease terms of the unique genes", _significance("term", "snp_set")),
}
