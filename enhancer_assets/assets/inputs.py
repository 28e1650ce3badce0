"""Annotation that both papers share, and what came of reading the files."""

from typing import Annotated

import polars as pl

from enhancer_assets.assets.keys import NeededFasta, Tables
from enhancer_assets.assets.steps import Group, Key
from enhancer_assets.genome.genes import distinct_genes
from enhancer_assets.motifs.library import library
from enhancer_assets.storage.inputs import Reading
from enhancer_assets.storage.schemas import inputs as tables

annotation, quality = Group("annotation"), Group("data_quality")
WARNING_SHARE = 0.1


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


@quality.asset(tables.InputFiles)
def input_files(readings: list[Reading]) -> pl.DataFrame:
    """One row per input file: what it was taken to be, and how many rows it kept."""
    return pl.DataFrame([reading.summary for reading in readings], infer_schema_length=None).unique(maintain_order=True)


def few_rejected(input_files: pl.DataFrame) -> tuple[bool, str]:
    share = pl.col("rejected") / (pl.col("rejected") + pl.col("kept"))
    # Lists of gaps and artefacts are rightly full of unplaced contigs.
    worst = (
        input_files.filter(pl.col("rejected") > 0, pl.col("kind") != "regions")
        .with_columns(share=share)
        .sort("share")
        .tail(1)
    )
    if worst.is_empty():
        return True, "no input loses rows that an analysis would use"
    return (
        worst["share"][0] <= WARNING_SHARE,
        f"the largest share of rejected rows is {worst['share'][0]:.1%}, in {worst['source'][0]}",
    )


@quality.asset(tables.RejectedRows, check=few_rejected, headline=lambda table: {"rejected rows": table.height})
def rejected_rows(readings: list[Reading], gwas_seeds: pl.DataFrame | None) -> pl.DataFrame:
    """One row per line of an input that could not be used, with the reason."""
    parts = [reading.rejected for reading in readings]
    if gwas_seeds is not None:
        reason = pl.format("{} has no position here or in the LD panel", "seed")
        parts.append(gwas_seeds.filter(pl.col("pos").is_null()).select("line", "source", reason=reason))
    return pl.concat(parts, how="diagonal").unique().sort("source", "line", "reason")
