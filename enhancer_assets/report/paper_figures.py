"""One figure for each table that has one. The UI and the report show the same."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.motifs.kernels import information
from enhancer_assets.report.charts import COLOURS, bars, boxes, facets, panels, render
from enhancer_assets.study import CONTROLS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["FIGURES", "draw", "render"]
_CONTROLS = (*CONTROLS, "track_sum")
_TOP = 10


def _accuracy(*by: str) -> Callable[[pl.DataFrame], "Figure"]:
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


def _distances(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels()
    for (kind,), pairs in sorted(table.partition_by("kind", as_dict=True).items()):
        axes.hist(
            np.log10(pairs["distance"].to_numpy() + 1),
            40,
            density=True,
            histtype="step",
            label=f"{kind} ({pairs.height:,})",
        )
    axes.set(xlabel="Distance, log10 bases", ylabel="Density of pairs")
    axes.legend()
    return figure


def _probabilities(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels()
    axes.hist(table["probability"], 40, (0, 1))
    axes.set(xlabel="Probability", ylabel="Count")
    return figure


def _degrees(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels()
    axes.bar(table["degree"], table["enhancers"])
    axes.set(xlabel="Degree", ylabel="Enhancers")
    return figure


def _logos(table: pl.DataFrame) -> "Figure":
    import logomaker
    import pandas as pd

    strongest = table.sort("effect", descending=True).head(4)
    figure, all_axes = panels(2, 2, 3.2, 1.3)
    for axes, row in zip(all_axes, strongest.iter_rows(named=True), strict=False):
        matrix = np.array(row["matrix"])
        heights = pd.DataFrame(matrix * information(matrix)[:, None], columns=list("ACGT"))
        logomaker.Logo(
            heights,
            ax=axes,
            color_scheme=dict(zip("ACGT", (COLOURS[2], COLOURS[0], COLOURS[1], COLOURS[5]), strict=True)),
        )
        axes.set(title=f"Kernel {row['kernel']}, effect {row['effect']:.2f}", xlabel="Position", ylabel="Bits")
    return figure


def _co_opening(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels(height=1.6)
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
    figure, (axes,) = panels()
    for (model,), curve in table.partition_by("model", as_dict=True).items():
        axes.plot(curve["false_positive_rate"], curve["true_positive_rate"], label=model)
    axes.plot([0, 1], [0, 1], ":", color="black")
    axes.set(xlabel="False-positive rate, random regions", ylabel="True-positive rate")
    axes.legend()
    return figure


def _sweep(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels()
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
    figure, (axes,) = panels(height=1.6)
    medians = table.select(**{"high-scoring": "high_median_distance", "others": "other_median_distance"}).unpivot()
    bars(
        axes,
        medians.with_columns(pl.col("value") / 1000),
        "variable",
        "value",
        "Median distance from the seed, kb",
        ["others"],
    )
    return figure


def _p_value_bars(axes: Any, table: pl.DataFrame, label: str, axis: str, **options: Any) -> None:
    """Bars as long as -log10 P, captioned with P itself: a small -log10 P would read as a small P."""
    tested = table.drop_nulls("p_value").with_columns(strength=-pl.col("p_value").clip(1e-300).log10())
    bars(axes, tested, label, "strength", axis, captions=[f"P = {p:.2g}" for p in tested["p_value"]], **options)


def _significance(label: str, *by: str) -> Callable[[pl.DataFrame], "Figure"]:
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


def _unique_genes(table: pl.DataFrame) -> "Figure":
    figure, (axes,) = panels(height=1.6)
    bars(axes, table.group_by("snp_set", maintain_order=True).len(), "snp_set", "len", "Genes unique to the set")
    return figure


# In the order of the papers, with each figure's title.
FIGURES: dict[str, tuple[str, Callable[[pl.DataFrame], "Figure"]]] = {
    "enhancer_pairs": ("Distances of enhancer pairs", _distances),
    "contact_accuracy": ("Held-out accuracy on 1v1 pairs", _accuracy("scheme", "split")),
    "prior_accuracy": ("Held-out accuracy of the score behind the hubs", _accuracy("scheme", "split")),
    "model_comparison": ("Comparison of contact models", _accuracy("scheme", "split")),
    "kernel_matrices": ("The kernels with the most effect", _logos),
    "mvm_predictions": ("Probabilities of mvm candidates", _probabilities),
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
    "snp_scores": ("Enhancer probabilities of proxies", _probabilities),
    "seed_distance_test": ("Distance of proxies from their seed", _seed_distance),
    "motif_families": ("Enriched motif families", _motif_families),
    "expression_tests": ("Tests of the nearest gene", _expression),
    "unique_genes": ("Genes unique to each SNP set", _unique_genes),
    "disease_enrichment": ("Disease terms of the unique genes", _significance("term", "snp_set")),
}


def titled(figure: "Figure", title: str, simulated: bool) -> "Figure":
    figure.suptitle(title + " (simulated data)" * simulated, fontsize=10, fontweight="bold")
    return figure


def draw(name: str, value: pl.DataFrame | ModelFile, simulated: bool) -> "Figure | None":
    """The figure of one cell line's or tissue's table or model."""
    if name not in FIGURES or isinstance(value, ModelFile) or value.is_empty():
        return None
    title, figure_of = FIGURES[name]
    return titled(figure_of(value), f"{title}: {value[0, 0]}", simulated)
