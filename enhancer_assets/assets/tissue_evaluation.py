"""How far the tissue models can be trusted."""

import polars as pl

from enhancer_assets.assets.declaration import table_asset, tissues
from enhancer_assets.assets.files import (
    CellTypeTracks,
    FastaFiles,
    GeneFiles,
    GenomeFiles,
    ReferenceTrack,
    RivalFiles,
    TissueTracks,
)
from enhancer_assets.assets.settings import PaperRecipe, ReferenceName, Seed, TissueRecipes
from enhancer_assets.assets.tissue_models import read_evidence
from enhancer_assets.storage.schemas import tissues as tables
from enhancer_assets.tissues import evaluation
from enhancer_assets.tissues.recovery import recovery


@table_asset(tables.HeldoutRegions, partitions_def=tissues, slow=True)
def heldout_regions(
    tissue_regions: pl.DataFrame, track_scales: pl.DataFrame, recipes: TissueRecipes, seed: Seed
) -> pl.DataFrame:
    """One row per tested window and model, scored with its chromosome held out."""
    return evaluation.held_out(tissue_regions, track_scales, recipes.models, seed.seed)


def holds_up(table: pl.DataFrame) -> tuple[bool, str]:
    # The paper's model is always tested, so any other is the chosen one.
    others = set(table["model"]) - {"svm", evaluation.CONTROL.model}
    return evaluation.verdict(table, min(others, default="svm"))


@table_asset(tables.TissueAccuracy, partitions_def=tissues, check=holds_up)
def tissue_accuracy(heldout_regions: pl.DataFrame) -> pl.DataFrame:
    """One row per model and kind of negative: held-out AUROC with its interval, and accuracy on each class."""
    return evaluation.accuracy(heldout_regions)


@table_asset(tables.TissueRoc, partitions_def=tissues)
def tissue_roc(heldout_regions: pl.DataFrame) -> pl.DataFrame:
    """One row per point of each model's held-out ROC curve against random regions."""
    return evaluation.roc(heldout_regions)


@table_asset(tables.ClassAccuracy, partitions_def=tissues)
def window_fold_accuracy(
    tissue_regions: pl.DataFrame, track_scales: pl.DataFrame, paper: PaperRecipe, seed: Seed
) -> pl.DataFrame:
    """One row each for the SVM and the control, on the paper's folds, which overlapping windows cross."""
    rng = seed.stream("window_fold_accuracy")
    return evaluation.paper_cross_validation(tissue_regions, track_scales, paper.svm, rng)


@table_asset(tables.PromoterSweep, partitions_def=tissues, needs=[GeneFiles])
def promoter_sweep(tissue_regions: pl.DataFrame, track_scales: pl.DataFrame) -> pl.DataFrame:
    """One row per share of promoters among the SVM's training negatives."""
    return evaluation.promoter_sweep(tissue_regions, track_scales)


@table_asset(tables.BoundNegatives, partitions_def=tissues, needs=[ReferenceTrack])
def bound_negatives(
    heldout_regions: pl.DataFrame, tissue_regions: pl.DataFrame, track_scales: pl.DataFrame, reference: ReferenceName
) -> pl.DataFrame:
    """One row per model and kind of element: of those that the reference track marks, how many it rejects."""
    if reference.reference_track not in track_scales["track"]:
        return pl.DataFrame()
    return evaluation.bound_negatives(heldout_regions, tissue_regions, track_scales, reference.reference_track)


@table_asset(tables.EnhancerRecovery, partitions_def=tissues, slow=True)
def enhancer_recovery(
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    recipes: TissueRecipes,
    tissue_tracks: TissueTracks,
    cell_type_tracks: CellTypeTracks,
    fasta: FastaFiles,
    genome: GenomeFiles,
    reference: ReferenceName,
    rival_files: RivalFiles,
    seed: Seed,
) -> pl.DataFrame:
    """One row per split, coverage and method: the held-out enhancers that it finds in their 1 Mb flanks."""
    evidence = read_evidence(tissue_tracks, cell_type_tracks, fasta)
    peaks = {name: pl.concat(files) for name, files in sorted(rival_files.read().items()) if files}
    marked_by, rng = reference.reference_track, seed.stream("enhancer_recovery")
    return recovery(tissue_regions, track_scales, recipes.models, evidence, genome.read(), marked_by, peaks, rng)
