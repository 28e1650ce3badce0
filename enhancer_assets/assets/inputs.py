"""Annotation that both papers share, and what came of reading the files."""

from typing import Annotated

import polars as pl

from enhancer_assets.assets.keys import NeededFasta, Tables
from enhancer_assets.assets.steps import From, Group, Key
from enhancer_assets.formats.accounting import Reading
from enhancer_assets.genome.genes import distinct_genes
from enhancer_assets.motifs.library import library
from enhancer_assets.storage.schemas import annotation as tables

annotation, quality = Group("annotation"), Group("data_quality")
_WARNINGS_SHOWN = 3


@annotation.asset(tables.Genes)
def genes(files: Annotated[Tables, Key("genome.genes", needed=True)]) -> pl.DataFrame:
    """One row per gene: the protein-coding ones, where the annotation tells them apart."""
    return distinct_genes(files)


@annotation.asset(tables.Motifs)
def motifs(
    own: Annotated[Tables, Key("gwas.motifs")], _: NeededFasta, __: Annotated[object, Key("gwas.catalog", True)]
) -> pl.DataFrame:
    """One row per motif that variants are scanned for: JASPAR's, unless `gwas.motifs` names a file."""
    return library(own)


def final_readings(readings: list[Reading], gwas_seeds: pl.DataFrame | None) -> list[Reading]:
    """Each way that a file was read, once, with the hits that no LD panel could place among its rejected rows."""
    distinct = list({tuple(reading.summary.values()): reading for reading in readings}.values())
    if gwas_seeds is None:
        return distinct
    reason = pl.format("{} has no position here or in the LD panel", "seed")
    unplaced = gwas_seeds.filter(pl.col("pos").is_null()).select("source", "line", reason=reason).unique()
    return [reading.rejecting(unplaced.filter(source=reading.source.label)) for reading in distinct]


Readings = Annotated[list[Reading], From(final_readings)]


@quality.asset(tables.InputFiles)
def input_files(files: Readings) -> pl.DataFrame:
    """One row per input file: what it was taken to be, which columns were read, and how many rows it kept."""
    return pl.DataFrame([reading.summary for reading in files], infer_schema_length=None)


def few_rejected(input_files: pl.DataFrame) -> tuple[bool, str]:
    warned = input_files.drop_nulls("warnings").select(pl.format("{}: {}", "source", "warnings")).to_series()
    if warned.is_empty():
        return True, f"{input_files['rejected'].sum():,} rows are rejected in all, and no input has a warning"
    more = len(warned) - _WARNINGS_SHOWN
    return False, "; ".join(warned.head(_WARNINGS_SHOWN)) + f"; and {more:,} more, in `input_files`" * (more > 0)


@quality.asset(tables.RejectedRows, check=few_rejected, headline=lambda table: {"rejected rows": table.height})
def rejected_rows(files: Readings) -> pl.DataFrame:
    """One row per line of an input that could not be used, with the reason."""
    return pl.concat(reading.rejected for reading in files).sort("source", "kind", "line", "reason")
