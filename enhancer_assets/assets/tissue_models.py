"""The tissue model: its regions, its training, and the scan of the genome."""

import polars as pl

from enhancer_assets.assets.declaration import file_asset, table_asset, tissues
from enhancer_assets.assets.files import (
    CellTypeTracks,
    FastaFiles,
    GenomeFiles,
    NoBackgroundFiles,
    TissueTracks,
    ValidatedFiles,
)
from enhancer_assets.assets.settings import EnhancerCutoff, Owner, Seed, TissueFolds, TissueLabel, TissueRecipe
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import tissues as tables
from enhancer_assets.tissues import features, regions, scan
from enhancer_assets.tissues.tissue_model import TissueModel


def read_evidence(own: TissueTracks, other_tissues: CellTypeTracks, fasta: FastaFiles) -> features.Evidence:
    return features.Evidence(own.read(), other_tissues.read(), fasta.read_if_given())


def _element_counts(elements: pl.DataFrame) -> str:
    counts = elements["status"].value_counts().sort("status")
    return ", ".join(f"{count:,} {status} elements" for status, count in counts.iter_rows())


@table_asset(tables.TissueElements, partitions_def=tissues, needs=[ValidatedFiles], screen=_element_counts)
def tissue_elements(validated_files: ValidatedFiles, vista: TissueLabel, owner: Owner) -> pl.DataFrame:
    """One row per tested element: an enhancer of this tissue, of another, or of none."""
    return regions.elements_for(validated_files.read(), owner.name, vista.label)


@table_asset(tables.TrackScales, partitions_def=tissues)
def track_scales(
    tissue_tracks: TissueTracks, genome: GenomeFiles, no_background: NoBackgroundFiles, seed: Seed
) -> pl.DataFrame:
    """One row per track: its mean and spread over 40,000 random regions."""
    rng = seed.stream("track_scales")
    random = regions.background(genome.read(), regions.SCALING_RANDOM, no_background.read(), rng)
    return features.track_scales(tissue_tracks.read(), random)


@table_asset(
    tables.TissueRegions, partitions_def=tissues, more_columns="Mean signal or a sequence share, named `<what>@<width>`"
)
def tissue_regions(
    tissue_elements: pl.DataFrame,
    genes: pl.DataFrame | None,
    genome: GenomeFiles,
    no_background: NoBackgroundFiles,
    tissue_tracks: TissueTracks,
    cell_type_tracks: CellTypeTracks,
    fasta: FastaFiles,
    tissue_folds: TissueFolds,
    seed: Seed,
) -> pl.DataFrame:
    """One row per 1 kb window to train or test on, with its features."""
    rng, folds = seed.stream("tissue_regions"), tissue_folds.folds
    windows = regions.study_regions(tissue_elements, genome.read(), genes, no_background.read(), folds, rng)
    return read_evidence(tissue_tracks, cell_type_tracks, fasta).measure(windows)


@file_asset(partitions_def=tissues, slow=True)
def tissue_model(
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    tissue_recipe: TissueRecipe,
    genome: GenomeFiles,
    seed: Seed,
) -> ModelFile:
    """The model that `tissues.<name>.model` names, trained on all of the tissue's elements."""
    return TissueModel.fit(tissue_recipe.model, tissue_regions, track_scales, seed.seed).dump(genome.read().assembly)


@table_asset(tables.ScoredWindows, partitions_def=tissues, on_request=True, slow=True)
def genome_scan(
    tissue_model: ModelFile,
    tissue_tracks: TissueTracks,
    cell_type_tracks: CellTypeTracks,
    fasta: FastaFiles,
    genome: GenomeFiles,
) -> pl.DataFrame:
    """One row per 1 kb window of the genome, with its enhancer probability."""
    evidence = read_evidence(tissue_tracks, cell_type_tracks, fasta)
    return scan.scan_genome(TissueModel.load(tissue_model), evidence, genome.read())


@file_asset(partitions_def=tissues, follows=genome_scan, on_request=True)
def scan_exports(
    genome_scan: pl.DataFrame, genome: GenomeFiles, cutoff: EnhancerCutoff, owner: Owner
) -> dict[str, bytes]:
    """The scan as a bigWig, and its predicted enhancers as BED."""
    enhancers = scan.predicted_enhancers(genome_scan, cutoff.min_probability)
    return tracks.scan_tracks(genome_scan, enhancers, genome.read().sizes, owner.name)
