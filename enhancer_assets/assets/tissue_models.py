"""The tissue model: its regions, its training, and the scan of the genome."""

from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.keys import MaybeFasta, MinProbability, NoBackground, Seed, Tables, TissueTracks, Tracks
from enhancer_assets.assets.steps import TISSUE, From, Group, Key
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.report import tracks as browser
from enhancer_assets.storage.schemas import tissues as tables
from enhancer_assets.study import Recipe
from enhancer_assets.tissues import features, regions, scan
from enhancer_assets.tissues.tissue_model import TissueModel

group = Group("tissues_1_model")


def gather_evidence(
    tracks: TissueTracks, other_tissues: Annotated[Tracks, Key("expression.dnase")], fasta: MaybeFasta
) -> features.Evidence:
    return features.Evidence(tracks, other_tissues, fasta)


Evidence = Annotated[features.Evidence, From(gather_evidence)]


def _element_counts(elements: pl.DataFrame) -> dict[str, int]:
    return {
        f"{status} elements": count for status, count in elements["status"].value_counts().sort("status").iter_rows()
    }


def _describe_elements(tissue_elements: pl.DataFrame) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in _element_counts(tissue_elements).items())


@group.asset(tables.TissueElements, by=TISSUE, headline=_element_counts, screen=_describe_elements)
def tissue_elements(
    files: Annotated[Tables, Key("tissues.{tissue}.validated", needed=True)],
    label: Annotated[str | None, Key("tissues.{tissue}.label")],
    tissue: str,
) -> pl.DataFrame:
    """One row per tested element: an enhancer of this tissue, of another, or of none."""
    return regions.elements_for(files, tissue, label)


@group.asset(tables.TrackScales, by=TISSUE)
def track_scales(
    tracks: TissueTracks, genome: Genome, no_background: NoBackground, rng: np.random.Generator
) -> pl.DataFrame:
    """One row per track: its mean and spread over 40,000 random regions."""
    return features.track_scales(tracks, regions.background(genome, regions.SCALING_RANDOM, no_background, rng))


@group.asset(tables.TissueRegions, by=TISSUE, more_columns="Mean signal or a sequence share, named `<what>@<width>`")
def tissue_regions(
    tissue_elements: pl.DataFrame,
    genes: pl.DataFrame | None,
    genome: Genome,
    no_background: NoBackground,
    evidence: Evidence,
    folds: Annotated[int, Key("tissues.{tissue}.folds")],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per 1 kb window to train or test on, with its features."""
    return evidence.measure(regions.study_regions(tissue_elements, genome, genes, no_background, folds, rng))


@group.asset(None, by=TISSUE, slow=True)
def tissue_model(
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    recipe: Annotated[Recipe, Key("tissues.{tissue}.recipe")],
    genome: Genome,
    seed: Seed,
) -> ModelFile:
    """The model that `tissues.<name>.model` names, trained on all of the tissue's elements."""
    return TissueModel.fit(recipe, tissue_regions, track_scales, seed).dump(genome.assembly)


def _scan_tracks(table: pl.DataFrame, tissue: str, genome: Genome, min_probability: MinProbability) -> dict[str, bytes]:
    return browser.scan_tracks(table, scan.predicted_enhancers(table, min_probability), genome.sizes, tissue)


@group.asset(tables.ScoredWindows, by=TISSUE, on_request=True, slow=True, exports=_scan_tracks)
def genome_scan(tissue_model: ModelFile, evidence: Evidence, genome: Genome) -> pl.DataFrame:
    """One row per 1 kb window of the genome, with its enhancer probability."""
    return scan.scan_genome(TissueModel.load(tissue_model), evidence, genome)
