"""Manifests of ChIP-seq experiments: a plain table, or ENCODE's `metadata.tsv`."""

import posixpath
from pathlib import Path
from typing import NamedTuple

import polars as pl

from enhancer_assets.formats import roles
from enhancer_assets.formats.columns import read_table
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.genome.chromosomes import assembly_name
from enhancer_assets.genome.signal import BigWigTrack
from enhancer_assets.study import Source, is_url

# ENCODE's kinds of peaks, best first. Within a tier, a file that needs no lifting comes before one that does.
# IDR's input and its ranked list are in no tier: most of their rows are noise.
_TIERS = (
    (
        "optimal idr thresholded peaks",
        "idr thresholded peaks",
        "conservative idr thresholded peaks",
        "replicated peaks",
    ),
    ("pseudoreplicated idr thresholded peaks", "pseudoreplicated peaks", "stable peaks"),
    ("peaks",),
)
_ENCODE_ONLY = ("experiment", "file_format", "output_type", "status")


class Experiment(NamedTuple):
    target: str
    peaks: pl.DataFrame
    signal: BigWigTrack | None


def read_experiments(file: InputFile) -> Parsed:
    """One row an experiment: `peaks`, `cell_type`, `target`, and optionally `signal`, `assembly` and `md5`."""
    table = read_table(file, roles.EXPERIMENTS, header_has=["peaks", "experiment"])
    encode = table.heading("peaks") == "filedownloadurl"
    needed = ("peaks", "target", *(("assembly", "experiment", "file_format", "output_type") if encode else ()))
    columns = {
        role.name: table.text(table.needed(role.name) if role.name in needed else table.column(role.name))
        for role in roles.EXPERIMENTS
    }
    listed = table.cells.select("line", **columns).with_columns(
        pl.col("assembly").fill_null(pl.lit(file.source.assembly, pl.String)),
        pl.col("md5").str.extract(r"^([0-9a-f]{32})$"),
    )
    parsed = table.parsed("ENCODE metadata" if encode else "a manifest of experiments", listed)
    if encode:
        parsed = _one_file_an_experiment(parsed, file)
    parsed = parsed.reject(pl.col("peaks").is_null() | pl.col("target").is_null(), "it names no peak file or no target")
    return parsed.having(parsed.table.drop(_ENCODE_ONLY)).pass_over(~pl.col("peaks").is_first_distinct(), "repeated")


def _one_file_an_experiment(parsed: Parsed, file: InputFile) -> Parsed:
    assemblies = parsed.table["assembly"].drop_nulls().unique()
    own = [name for name in assemblies if assembly_name(name) == file.genome.assembly]
    liftable = [name for name in assemblies if name in own or file.chains(assembly_name(name))]
    kind = pl.col("output_type").str.to_lowercase().str.replace("pseudo-", "pseudo")
    tier = kind.replace_strict({name: n for n, names in enumerate(_TIERS) for name in names}, default=None)
    rank = kind.replace_strict({name: n for names in _TIERS for n, name in enumerate(names)}, default=None)
    best_first = parsed.table.sort(tier, ~pl.col("assembly").is_in(own), rank, "peaks", nulls_last=True)
    peaks = (
        parsed.having(best_first.with_columns(pl.col("target").str.replace(r"-(human|mouse)$", "")))
        .pass_over(~pl.col("file_format").str.starts_with("bed") | tier.is_null(), "not thresholded BED peaks")
        .pass_over(pl.col("status") != "released", "not released")
    )
    chosen = peaks.pass_over(~pl.col("assembly").is_in(liftable).fill_null(False), "on an assembly with no chain")
    if (lost := peaks.table.join(chosen.table, "experiment", "anti")).height:
        chosen = chosen.warn(
            f"{lost['experiment'].n_unique():,} experiments are left out, since their peaks are only on "
            f"{lost['assembly'][0]}. Give a chain in genome.chains"
        )
    return chosen.pass_over(~pl.col("experiment").is_first_distinct(), "a further file of one experiment")


def listed_file(manifest: Source, path: str, assembly: str | None, md5: str | None = None) -> Source:
    """A track that a manifest lists, relative to the manifest."""
    base = posixpath.dirname(manifest.location) if is_url(manifest.location) else str(Path(manifest.location).parent)
    return Source(path=path, base=base, kind="track", assembly=assembly, md5=md5)
