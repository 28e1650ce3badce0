"""Scores a user's own pairs or regions with a study's models, building those first if they are stale."""

import os
from pathlib import Path

import polars as pl

from enhancer_assets.assets.files import CellTypeTracks, FastaFiles, TissueTracks
from enhancer_assets.assets.tissue_models import read_evidence
from enhancer_assets.contacts.own_pairs import score_own_pairs
from enhancer_assets.formats import readers
from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets.formats.parsed import Parsed
from enhancer_assets.genome.intervals import around
from enhancer_assets.runtime.build import build
from enhancer_assets.runtime.dispatch import Say
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.inputs.loading import Inputs
from enhancer_assets.storage.inputs.locating import naming
from enhancer_assets.study import Source
from enhancer_assets.tissues.regions import WIDTH
from enhancer_assets.tissues.scan import score_regions as score_with_model
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants import alleles, seeds

_OUTSIDE = "not on the study's chromosomes"


def _read(inputs: Inputs, path: Path, kind: str, assembly: str | None) -> Parsed:
    source = Source(path=str(path), kind=kind, assembly=assembly)
    with naming(source):
        return readers.read(inputs.parser.file(source))


def _in_input_order(parsed: Parsed, scored: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Every row of the file, with a `note` in place of a probability where it has none."""
    rows = pl.concat(
        [
            parsed.table.join(scored.select("row", "probability"), on="row", how="left"),
            parsed.rejected.rename({"reason": "note"}),
        ],
        how="diagonal",
    )
    return rows.sort("line", "row").select(*columns, "probability", "line", "note")


def score_pairs(
    project: Project, path: Path, cell_line: str, model_from: str, assembly: str | None, say: Say
) -> pl.DataFrame:
    graph, inputs = project.graph, Inputs(project.study, project.folder)
    tasks = graph.select(["contact_model"], cell_line=model_from)
    tasks += graph.select(
        ["enhancer_signal" if "enhancer_signal" in graph.declared else "enhancers"], cell_line=cell_line
    )
    parsed = _read(inputs, path, "pairs_to_score", assembly)
    build(project, [task for task in graph.tasks if task in tasks], say, report=False)

    # The scorer gives each core its own pairs, and the libraries' threads would only get in its way.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    model = project.records.load(f"contact_model/{model_from}")
    note = (
        pl.when(pl.col("chrom1") != pl.col("chrom2"))
        .then(pl.lit("joins two chromosomes"))
        .when(~pl.col("chrom1").is_in(inputs.reference.genome.chromosomes))
        .then(pl.lit(_OUTSIDE))
    )
    parsed = parsed.having(parsed.table.with_row_index("row").with_columns(note=note))
    scorable, reads = parsed.table.filter(pl.col("note").is_null()), model.card["inputs"]
    files = project.study.cell_lines[cell_line].tracks if "tracks" in reads else {}
    tracks = {name: [inputs.load(source) for source in sources] for name, sources in files.items()}
    own_signal = project.records.load(f"enhancer_signal/{cell_line}") if tracks else None
    probability = score_own_pairs(
        model, scorable, inputs.reference.fasta if "sequence" in reads else None, tracks, own_signal
    )
    return _in_input_order(parsed, scorable.with_columns(probability=probability), ANCHORS)


def score_regions(project: Project, path: Path, tissue: str, assembly: str | None, say: Say) -> pl.DataFrame:
    planner, tasks = Planner(project), project.graph.select(["tissue_model"], tissue=tissue)
    parsed = _read(planner.inputs, path, "regions_to_score", assembly)
    build(project, tasks, say, report=False)

    inputs, table, columns = planner.inputs, parsed.table, ["chrom", "start", "end", "name"]
    if "snp" in table.columns:
        if project.study.genome.fasta:
            alleles.check_reference(table.drop_nulls("pos"), inputs.reference.fasta, str(path))
        panels = [inputs.load(source) for source in project.study.gwas.ld]
        table = around(
            seeds.locate(table.with_columns(source=pl.lit(str(path))), panels, inputs.reference.genome), WIDTH
        )
        columns = ["snp", "chrom", "pos"]
    note = (
        pl.when(pl.col("chrom").is_null())
        .then(pl.lit("has no position here or in the LD panel"))
        .when(~pl.col("chrom").is_in(inputs.reference.genome.chromosomes))
        .then(pl.lit(_OUTSIDE))
    )
    parsed = parsed.having(table.with_row_index("row").with_columns(note=note))
    scorable, scope = parsed.table.filter(pl.col("note").is_null()), planner.scope(tissue)
    evidence = read_evidence(TissueTracks.of(scope), CellTypeTracks.of(scope), FastaFiles.of(scope))
    scores = score_with_model(TissueModel.load(project.records.load(f"tissue_model/{tissue}")), evidence, scorable)
    return _in_input_order(parsed, scorable.with_columns(probability=scores), columns)
