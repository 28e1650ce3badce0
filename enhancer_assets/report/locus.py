"""A GWAS locus: LD, tracks, enhancer scores, contact arcs and genes on one axis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from enhancer_assets.report.charts import COLOURS, GREY, panels
from enhancer_assets.variants.loci import PROBABILITY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MB = 1e6
_MOST_ARCS = 60


def _arcs(axes: Any, ends: pl.DataFrame, colour: str, label: str, side: int) -> None:
    angle = np.linspace(0, np.pi, 24)
    for number, (left, right) in enumerate(ends.head(_MOST_ARCS).iter_rows()):
        x = ((left + right) / 2 + (right - left) / 2 * np.cos(angle)) / _MB
        axes.plot(
            x,
            side * np.sqrt(right - left) * np.sin(angle),
            color=colour,
            linewidth=0.7,
            alpha=0.6,
            label=None if number else label,
        )


def _contacts(axes: Any, tables: Mapping[str, pl.LazyFrame], chrom: str, low: int, high: int, focus: int) -> None:
    """Loops above the line, and enhancer contacts below it; those nearest the best variant first."""
    middles = (
        tables["enhancers"].filter(chrom=chrom).select("enhancer_id", middle=(pl.col("start") + pl.col("end")) // 2)
    )
    loops = (
        tables["contacts"]
        .filter(chrom1=chrom)
        .select(
            "cell_line", left=(pl.col("start1") + pl.col("end1")) // 2, right=(pl.col("start2") + pl.col("end2")) // 2
        )
    )
    contacts = (
        tables["contact_network"]
        .join(middles.select(enhancer1="enhancer_id", left="middle"), on="enhancer1")
        .join(middles.select(enhancer2="enhancer_id", right="middle"), on="enhancer2")
    )
    nearness = pl.min_horizontal((pl.col(end) - focus).abs() for end in ("left", "right"))
    names = tables["contacts"].select(pl.col("cell_line").unique().sort()).collect().to_series()
    for side, pairs in ((1, loops), (-1, contacts)):
        inside = (
            pairs.filter(pl.col("left") >= low, pl.col("right") <= high)
            .sort(nearness, "cell_line", "left", "right")
            .head(_MOST_ARCS)
            .collect()
        )
        for number, name in enumerate(names):
            _arcs(
                axes,
                inside.filter(cell_line=name).select("left", "right"),
                COLOURS[number % len(COLOURS)],
                name if side > 0 else "_",
                side,
            )
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.set(ylabel="loops /\ncontacts", yticks=[])
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _genes(axes: Any, genes: pl.DataFrame, target: str | None, low: int, high: int) -> None:
    for number, (gene, start, end, tss) in enumerate(genes.select("gene", "start", "end", "tss").iter_rows()):
        colour, row = COLOURS[5] if gene == target else GREY, number % 3
        axes.plot([start / _MB, end / _MB], [row, row], color=colour, linewidth=3)
        axes.plot(tss / _MB, row, "|", color="black")
        axes.text(
            np.clip(tss, low, high) / _MB,
            row + 0.2,
            gene,
            fontsize=7,
            ha="center",
            fontweight="bold" if gene == target else None,
            clip_on=True,
        )
    axes.set(ylabel="genes", yticks=[], ylim=(-0.4, 3))


def locus_figure(signal: pl.DataFrame, tables: Mapping[str, pl.LazyFrame]) -> tuple[str, "Figure"]:
    """`signal` is one seed's rows of `locus_signal`. Returns a title too."""
    tissue, seed, chrom = signal.select("tissue", "seed", "chrom").row(0)
    low, high = signal["start"][0], signal["end"][-1]
    proxies = tables["ld_proxies"].filter(tissue=tissue, seed=seed).collect()
    hit = proxies.filter(proxy=seed)["pos"][0]
    best = (
        tables["variant_targets"].filter(tissue=tissue, seed=seed, rank=1).collect().to_dicts()
        if "variant_targets" in tables
        else []
    )
    tracks, has_contacts = signal.partition_by("track", as_dict=True), "contact_network" in tables
    ratios = [2, *[1] * len(tracks), *[2] * has_contacts, *[1.4] * ("genes" in tables)]
    figure, rows = panels(1, len(ratios), 9, 0.42 * sum(ratios) / len(ratios) + 0.1, sharex=True, height_ratios=ratios)

    rows[0].scatter(proxies["pos"] / _MB, proxies["r2"], s=12, color=GREY)
    rows[0].scatter(hit / _MB, 1, marker="D", color="black", label="hit")
    for row in best:
        rows[0].scatter(row["pos"] / _MB, row["r2"], marker="*", s=110, color=COLOURS[5], label="best variant")
    rows[0].set(ylabel="r²", ylim=(0, 1.15), xlim=(low / _MB, high / _MB))
    rows[0].legend(loc="upper left", bbox_to_anchor=(1, 1))
    for axes, ((name,), track) in zip(rows[1:], tracks.items(), strict=False):
        axes.stairs(
            track["value"],
            np.append(track["start"], high) / _MB,
            fill=True,
            color=COLOURS[2 if name == PROBABILITY else 0],
        )
        axes.set(ylabel=name.replace(" ", "\n"), ylim=(0, 1) if name == PROBABILITY else (0, None))
    if has_contacts:
        _contacts(rows[1 + len(tracks)], tables, chrom, low, high, best[0]["pos"] if best else hit)
    if "genes" in tables:
        genes = tables["genes"].filter(pl.col("end") > low, pl.col("start") < high, chrom=chrom).collect()
        _genes(rows[-1], genes, best[0]["gene"] if best else None, low, high)
    for axes in rows:
        axes.yaxis.label.set(rotation=0, ha="right", va="center")
    rows[-1].set_xlabel(f"{chrom}, Mb")
    rows[-1].ticklabel_format(axis="x", useOffset=False)
    return f"{seed} in {tissue}" + "".join(f": {row['snp']} and {row['gene']} rank first" for row in best), figure
