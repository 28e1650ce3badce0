"""The HTML report: one file, with nothing fetched from anywhere."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
import polars.selectors as cs

from enhancer_assets.report import figures, tracks
from enhancer_assets.report.headlines import IN_SUMMARY
from enhancer_assets.report.locus import locus_figure

_MOST_ROWS = 5000
# Each searchable table: its title, its rows, and its columns.
_TABLES = {
    "variant_targets": (
        "Variants and genes: the first three rows of each locus",
        pl.col("rank") <= 3,
        [
            "tissue",
            "seed",
            "rank",
            "snp",
            "gene",
            "score",
            "r2",
            "enhancer_probability",
            "distance",
            "correlation",
            "direct_loop_in",
            "via_contact_in",
            "hub_in",
            "motifs_lost",
            "motifs_gained",
        ],
    ),
    "hub_enhancers": ("Hub enhancers", pl.lit(True), ["cell_line", "enhancer_id", "degree", "predicted_degree"]),
    "cell_line_tfs": (
        "Transcription factors that the contact models rely on",
        pl.lit(True),
        ["cell_line", "tf", "family", "effect", "q_value", "specific"],
    ),
    "hub_activity_tests": (
        "Are predicted hubs more active?",
        pl.lit(True),
        ["cell_line", "assay", "measure", "against", "hub_mean", "other_mean", "p_value", "note"],
    ),
    "gwas_changes": (
        "What came and went in the last refresh",
        pl.col("change") != "kept",
        ["tissue", "kind", "item", "change"],
    ),
    "input_files": (
        "Inputs",
        pl.lit(True),
        ["source", "format", "columns_read", "kept", "rejected", "set_aside", "warnings", "sha256"],
    ),
}
# Each table of accuracies: its title, its keys, and the prefix of its columns.
_ACCURACIES = (
    ("contact_accuracy", "1v1 pairs against negatives, with chromosomes held out", ["cell_line", "scheme"], ""),
    ("prior_accuracy", "The same pairs, by the score behind the hubs", ["cell_line", "scheme"], ""),
    ("validation_accuracy", "mvm candidates against independent loops, pooled over the genome", ["cell_line"], ""),
    ("validation_accuracy", "The same candidates, each against its rivals within a loop", ["cell_line"], "within_"),
    ("tissue_accuracy", "Tissue enhancers, with chromosomes held out", ["tissue", "against"], ""),
)


@dataclass(frozen=True)
class Results:
    settings: dict[str, Any]
    tables: Mapping[str, pl.LazyFrame]
    checks: Mapping[str, tuple[bool, str]]  # by task
    headlines: Mapping[str, dict[str, Any]]
    exports: list[str]
    left_out: Mapping[str, str]
    versions: Mapping[str, Mapping[str, str]]  # each task's files' checksums
    out_of_date: Mapping[str, str]  # the reason, by task

    def mark(self, asset: str, owner: str = "") -> str:
        """What follows the title of anything drawn from a result that is out of date."""
        stale = [task.split("/")[1:2] for task in self.out_of_date if task.split("/")[0] == asset]
        owners = sorted({name for names in stale for name in names})
        if not stale or (owner and owners and owner not in owners):
            return ""
        return f" (out of date for {', '.join(owners)})" if owners and not owner else " (out of date)"


def show(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def describe_numbers(headline: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{show(value)} {name}" if type(value) is int else f"{name} {show(value) or 'not measured'}"
        for name, value in headline.items()
    )


def _figures(results: Results) -> Iterator[tuple[str, str, str, bytes]]:
    """Each figure's section, file name, title and SVG."""
    simulated = results.settings["simulated"]
    for name, (title, _) in figures.FIGURES.items():
        if name in results.tables:
            table = results.tables[name].drop("loops", strict=False).collect()
            if name == "model_comparison":  # the split and the negatives that cannot flatter come first
                table = table.sort("cell_line", "split", pl.col("scheme") != "matched", maintain_order=True)
            for (owner,), part in table.partition_by(table.columns[0], as_dict=True).items():
                if figure := figures.draw(name, part, simulated):
                    figure.suptitle(
                        figure.get_suptitle() + results.mark(name, str(owner)), fontsize=10, fontweight="bold"
                    )
                    section = "Contacts" if table.columns[0] == "cell_line" else "Tissue enhancers and SNP sets"
                    yield f"{section}: {owner}", f"{name}.{owner}", title, figures.render(figure, "svg")
    if "locus_signal" in results.tables:
        for (tissue, seed), signal in (
            results.tables["locus_signal"].collect().partition_by("tissue", "seed", as_dict=True).items()
        ):
            title, figure = locus_figure(signal, results.tables)
            title += results.mark("variant_targets", tissue) or results.mark("locus_signal", tissue)
            file_name = f"locus.{tissue}.{re.sub(r'[^A-Za-z0-9]', '_', seed)}"
            yield (
                f"Top loci: {tissue}",
                file_name,
                title,
                figures.render(figures.titled(figure, title, simulated), "svg"),
            )


def _table(title: str, rows: pl.DataFrame) -> dict[str, Any]:
    filled = [name for name in rows.columns if rows[name].null_count() < rows.height]
    shown = rows.select(filled).head(_MOST_ROWS)
    return {
        "title": title,
        "columns": filled,
        "rows": [list(map(show, row)) for row in shown.iter_rows()],
        "total": rows.height,
    }


def _trust(results: Results) -> Iterator[dict[str, Any]]:
    for name, title, keys, prefix in _ACCURACIES:
        if name in results.tables:
            rows = results.tables[name].collect()

            def interval(figure: str, rows: pl.DataFrame = rows) -> pl.Series:
                bounds = rows.select(figure, f"{figure}_low", f"{figure}_high").iter_rows()
                shown = [None if row[0] is None else "{:.2f} ({:.2f} to {:.2f})".format(*row) for row in bounds]
                return pl.Series(shown, dtype=pl.String)

            columns: dict[str, pl.Series | str] = {
                "AUROC": interval(f"{prefix}auroc"),
                "average precision": f"{prefix}auprc",
                "gain": interval(f"{prefix}gain"),
                "over": f"{prefix}control",
                "note": "note",
            }
            yield _table(title + results.mark(name), rows.select(*keys, "model", **columns))


def report_files(results: Results) -> dict[str, bytes]:
    import jinja2

    files, sections = {}, defaultdict(list)
    for section, name, title, svg in _figures(results):
        files[f"figures/{name}.svg"] = svg
        sections[section].append((title, base64.b64encode(svg).decode()))
    findings = defaultdict(list)
    for task, headline in results.headlines.items():
        asset, _, owner = task.partition("/")
        if asset in IN_SUMMARY and headline and not any("AUROC" in name for name in headline):
            findings[owner or "Study"].append(describe_numbers(headline) + results.mark(asset, owner))
    tables = (
        _table(
            title + results.mark(name),
            results.tables[name].filter(rows).select(cs.by_name(columns, require_all=False)).collect(),
        )
        for name, (title, rows, columns) in _TABLES.items()
        if name in results.tables
    )
    template = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True).get_template(
        "report.html.jinja"
    )
    page = template.render(
        study=results.settings,
        settings=json.dumps(results.settings, indent=2, ensure_ascii=False),
        findings=findings,
        checks=[
            (task.partition("/")[2] or "Study", passed, said + " (out of date)" * (task in results.out_of_date))
            for task, (passed, said) in results.checks.items()
        ],
        out_of_date=results.out_of_date,
        trust=[table for table in _trust(results) if table["rows"]],
        sections=sections,
        tables=[table for table in tables if table["rows"]],
        left_out=results.left_out,
    )
    return {
        "report.html": page.encode(),
        tracks.IGV_SESSION: tracks.igv_session(results.exports, results.settings["genome"]["assembly"]),
    } | files
