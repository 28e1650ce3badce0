"""Manifests of ChIP-seq experiments: a plain table, or ENCODE's `metadata.tsv`."""

import posixpath
from pathlib import Path

import polars as pl

from enhancer_assets.formats.delimited import Rows, read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.genome.chromosomes import assembly_name
from enhancer_assets.study import Source, is_url

# Of an experiment's several peak files, the first of these kinds stands for it.
_OUTPUT_TYPES = ("optimal idr", "idr thresholded", "replicated", "pseudoreplicated", "stable", "peaks")


def read_experiments(file: InputFile) -> Parsed:
    """One row an experiment: `peaks`, `cell_type`, `target`, and optionally `signal`, `assembly` and `md5`."""
    rows = read_rows(file.path, file.source.sheet, header_has=["peaks", "fileaccession"])
    if rows.find("fileaccession") is not None:
        parsed = _from_encode(rows, file)
    else:
        table = rows.cells.select(
            "line",
            peaks=rows.text(rows.require("peaks")),
            target=rows.text(rows.require("target")),
            cell_type=rows.text(rows.find("celltype", "cellline")),
            signal=rows.text(rows.find("signal")),
            assembly=pl.coalesce(rows.text(rows.find("assembly")), pl.lit(file.source.assembly, pl.String)),
            md5=pl.lit(None, pl.String),
        )
        parsed = Parsed("a manifest of experiments", table)
    parsed = parsed.reject(pl.col("peaks").is_null() | pl.col("target").is_null(), "it names no peak file or no target")
    return parsed.set_aside(~pl.col("peaks").is_first_distinct(), "repeated")


def _from_encode(rows: Rows, file: InputFile) -> Parsed:
    table = rows.cells.select(
        "line",
        peaks=rows.text(rows.require("filedownloadurl")),
        target=rows.text(rows.require("experimenttarget")).str.replace(r"-(human|mouse)$", ""),
        cell_type=rows.text(rows.find("biosampletermname")),
        signal=pl.lit(None, pl.String),
        assembly=rows.text(rows.require("fileassembly", "assembly")),
        md5=rows.text(rows.find("md5sum")).str.extract(r"^([0-9a-f]{32})$"),
        experiment=rows.text(rows.require("experimentaccession", "fileaccession")),
        format=rows.text(rows.require("fileformat")),
        output=rows.text(rows.require("outputtype")).str.to_lowercase(),
        status=rows.text(rows.find("filestatus")),
    )
    assemblies = table["assembly"].drop_nulls().unique()
    own = [name for name in assemblies if assembly_name(name) == file.genome.assembly]
    liftable = [name for name in assemblies if name in own or file.chains(assembly_name(name))]
    preference = pl.coalesce(
        pl.when(pl.col("output").str.contains(kind)).then(rank) for rank, kind in enumerate(_OUTPUT_TYPES)
    )
    parsed = (
        Parsed("ENCODE metadata", table.sort(~pl.col("assembly").is_in(own), preference, "peaks", nulls_last=True))
        .set_aside(~pl.col("format").str.starts_with("bed") | preference.is_null(), "not BED peaks")
        .set_aside(pl.col("status") != "released", "not released")
        .set_aside(~pl.col("assembly").is_in(liftable).fill_null(False), "on an assembly with no chain")
        .set_aside(~pl.col("experiment").is_first_distinct(), "a further file of one experiment")
    )
    return parsed.having(parsed.table.drop("experiment", "format", "output", "status"))


def listed_file(manifest: Source, path: str, assembly: str | None, md5: str | None = None) -> Source:
    """A track that a manifest lists, relative to the manifest."""
    base = posixpath.dirname(manifest.location) if is_url(manifest.location) else str(Path(manifest.location).parent)
    return Source(path=path, base=base, kind="track", assembly=assembly, md5=md5)
