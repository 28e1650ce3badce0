"""The figures that only the UI shows: a first look at each table that the report does not draw."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from enhancer_assets.contacts.windows import OWN_SCALE
from enhancer_assets.report.charts import GREY, lone_panel
from enhancer_assets.report.quantities import GC_SHARE, LOOP_LENGTH, P_STRENGTH, log_bases
from enhancer_assets.report.quick_charts import Chart, counts, histogram, labelled_bars, largest, scatter
from enhancer_assets.report.sampling import sample
from enhancer_assets.variants.loci import PROBABILITY
from enhancer_assets.variants.snp_sets import BEST_PER_SEED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHARE = (0, 1)
_DISTANCE, _PROBABILITY = "Distance, log10 bases", "Enhancer probability"
_SEQUENCES_READ = 2000
_CHOSEN_MODEL = pl.col("model") == pl.col("model").first()  # it comes before its controls
_BEST_PER_SEED = pl.col("rule") == BEST_PER_SEED


def _either(flag: pl.Expr, yes: str, no: str) -> pl.Expr:
    return pl.when(flag).then(pl.lit(yes)).otherwise(pl.lit(no))


def _snp_set(axis: str) -> Chart:
    return scatter("r2", "r² with the GWAS hit", "score", axis, where=_BEST_PER_SEED)


def _gc_content(table: pl.DataFrame) -> "Figure":
    some = table.gather_every(-(-table.height // _SEQUENCES_READ))
    return histogram(GC_SHARE, "G and C, as a share of the window", "enhancers read")(some)


def _hub_tests(table: pl.DataFrame) -> "Figure":
    tested = table.filter(measure="experiments").drop_nulls("p_value")
    names = tested.select(pl.format("{} vs {}", "assay", pl.col("against").str.replace_all("_", " "))).to_series()
    return labelled_bars(
        dict(zip(names, tested.select(P_STRENGTH).to_series(), strict=True)),
        "-log10 P (dotted: 0.05)",
        captions=[f"P = {p:.2g}" for p in tested["p_value"]],
        line=-np.log10(0.05),
    )


def _comparison(table: pl.DataFrame) -> "Figure":
    first_split = pl.col("split") == pl.col("split").first()
    rows, _ = sample(table, first_split, **{name: pl.col(name) for name in ("model", "label", "probability")})
    positive, negative = (pl.col("probability").filter(label=label).mean() for label in (1, 0))
    return largest("model", positive - negative, "Mean probability, 1v1 minus negatives")(rows)


def _motif_effects(table: pl.DataFrame) -> "Figure":
    gains, losses = (pl.col(f"motifs_{change}").is_not_null() for change in ("gained", "lost"))
    kinds = {
        "gain only": gains & ~losses,
        "lose only": losses & ~gains,
        "both": gains & losses,
        "neither": ~gains & ~losses,
    }
    return labelled_bars(table.select(**kinds).sum().row(0, named=True), "Variants")


def _first_locus(table: pl.DataFrame) -> "Figure":
    figure, axes = lone_panel()
    locus = table.filter(seed=table[0, "seed"], track=PROBABILITY).sort("start")
    axes.fill_between(locus["start"].to_numpy() / 1e6, locus["value"].to_numpy(), step="post", color=GREY)
    axes.ticklabel_format(useOffset=False)
    axes.set(xlabel=f"Mb on {table[0, 'chrom']}, around {table[0, 'seed']}", ylabel=_PROBABILITY, ylim=(0, 1.02))
    return figure


UI_FIGURES: dict[str, tuple[str, Chart]] = {
    "genes": (
        "Lengths of genes",
        histogram(log_bases(pl.col("end") - pl.col("start")), "Length, log10 bases", "genes"),
    ),
    "motifs": ("The largest families of motifs", counts("family", "Motifs")),
    "input_files": (
        "The inputs with the most rows",
        largest(pl.col("source").str.split("/").list.last(), pl.col("kept").max(), "Rows kept"),
    ),
    "rejected_rows": (
        "The inputs that lose the most rows",
        counts(pl.col("source").str.split("/").list.last(), "Rows rejected"),
    ),
    "enhancers": ("The chromosomes with the most enhancers", counts("chrom", "Enhancers")),
    "enhancer_sequences": ("GC content of enhancers", _gc_content),
    "enhancer_signal": (
        "Signal at enhancers",
        histogram(
            pl.col("means").list.get(OWN_SCALE).clip(0).log1p() / np.log(10),
            "Mean over 2 kb, log10 (1 + signal)",
            "enhancers",
            "track",
        ),
    ),
    "contacts": ("Lengths of loops", histogram(log_bases(LOOP_LENGTH), _DISTANCE, "loops")),
    "negatives": ("Distances of negative pairs", histogram(log_bases(pl.col("distance")), _DISTANCE, "pairs")),
    "contact_heldout": (
        "Held-out probabilities",
        histogram(
            "probability",
            "Probability",
            "pairs",
            _either(pl.col("label") == 1, "1v1", "negative"),
            _SHARE,
            _CHOSEN_MODEL,
        ),
    ),
    "heldout_predictions": ("Separation of held-out pairs", _comparison),
    "network_nodes": ("Promoters among the enhancers", counts("kind", "Enhancers")),
    "contact_network": (
        "Distances of contacts",
        histogram(log_bases(pl.col("distance")), _DISTANCE, "contacts", "kind"),
    ),
    "hub_enhancers": ("Degrees of hubs", histogram("degree", "Elements that the hub contacts", "hubs")),
    "experiment_scores": (
        "The most widespread ChIP-seq targets",
        largest("target", pl.col("enhancer_rows").list.len().mean(), "Enhancers with a peak, per experiment"),
    ),
    "enhancer_activity": (
        "Activity of enhancers",
        histogram("experiments", "Active experiments", "enhancers", "assay"),
    ),
    "hub_activity_tests": ("Tests of hub activity", _hub_tests),
    "kernel_motifs": (
        "Best matches of the kernels",
        largest("tf", pl.col("effect").filter(match_rank=1).max(), "Effect of the kernel"),
    ),
    "cell_line_tfs": (
        "Factors that the models rely on",
        largest(pl.format("{}: {}", "cell_line", "family"), pl.col("effect").max(), "Effect of the family's kernel"),
    ),
    "co_opening": (
        "Co-opening of mvm candidates",
        histogram("degree", "Correlation of DNase profiles, absolute", "pairs", span=_SHARE),
    ),
    "tissue_elements": ("Tested elements", counts("status", "Elements")),
    "track_scales": (
        "Spread of each track",
        largest("track", (pl.col("sd") / pl.col("mean").abs().replace(0, None)).max(), "Standard deviation over mean"),
    ),
    "tissue_regions": ("Windows to train and test on", counts("status", "1 kb windows")),
    "heldout_regions": (
        "Held-out scores",
        histogram("score", _PROBABILITY, "windows", "status", _SHARE, _CHOSEN_MODEL),
    ),
    "genome_scan": (
        "Scores across the genome",
        histogram("score", _PROBABILITY, "1 kb windows", span=_SHARE, log=True),
    ),
    "gwas_seeds": ("Significance of GWAS hits", histogram(P_STRENGTH, "-log10 P", "hits")),
    "ld_proxies": (
        "LD of proxies with their seed",
        histogram("r2", "r²", "proxies", where=pl.col("proxy") != pl.col("seed")),
    ),
    "gsnps": ("Scores of GWAS hits", histogram("score", _PROBABILITY, "hits", span=_SHARE, where=_BEST_PER_SEED)),
    "esnps": ("Each seed's eSNP", _snp_set(_PROBABILITY)),
    "psnps": ("Each seed's pSNP", _snp_set("Signal of the reference track")),
    "motif_enrichment": (
        "P-values of motifs",
        histogram("p_value", "P (flat or rising: no enrichment)", "tests", span=_SHARE),
    ),
    "gene_expression": (
        "Expression of genes",
        histogram(pl.col("expression").list.mean(), "Mean over cell types", "genes"),
    ),
    "snp_dnase": (
        "Openness of proxies",
        histogram(
            pl.col("dnase").list.max().clip(0).log1p() / np.log(10),
            "In the most open cell type, log10 (1 + signal)",
            "proxies",
        ),
    ),
    "snp_genes": ("Distance to the nearest promoter", histogram(log_bases(pl.col("distance")), _DISTANCE, "proxies")),
    "allele_motifs": ("Variants that change a motif", _motif_effects),
    "allele_contacts": (
        "Effects of alleles on contacts",
        scatter(
            "reference_probability",
            "Probability with the reference allele",
            "contact_change",
            "Change with the other allele",
            "cell_line",
        ),
    ),
    "variant_targets": (
        "Each locus's first target",
        scatter(
            log_bases(pl.col("distance")),
            "Variant to promoter, log10 bases",
            "score",
            "Score",
            _either(pl.col("is_nearest"), "nearest gene", "a farther gene"),
            pl.col("rank") == 1,
        ),
    ),
    "locus_signal": ("The first locus", _first_locus),
    "gwas_changes": ("Findings since the last change", counts(pl.format("{}: {}", "kind", "change"), "Findings")),
}
