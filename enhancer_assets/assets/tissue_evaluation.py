"""How far the tissue models can be trusted."""

from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.contact_models import aurocs
from enhancer_assets.assets.keys import NeedsReference, ReferenceName, Seed, Tables
from enhancer_assets.assets.steps import TISSUE, Group, Key
from enhancer_assets.assets.tissue_models import Evidence
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.storage.schemas import tissues as tables
from enhancer_assets.study import Recipe
from enhancer_assets.tissues import evaluation
from enhancer_assets.tissues.recovery import recovery

group = Group("tissues_2_evaluation")
_Recipes = Annotated[list[Recipe], Key("tissues.{tissue}.recipes")]


@group.asset(tables.HeldoutRegions, by=TISSUE, slow=True)
def heldout_regions(
    tissue_regions: pl.DataFrame, track_scales: pl.DataFrame, recipes: _Recipes, seed: Seed
) -> pl.DataFrame:
    """One row per tested window and model, scored with its chromosome held out."""
    return evaluation.held_out(tissue_regions, track_scales, recipes, seed)


def holds_up(table: pl.DataFrame, model: Annotated[str, Key("tissues.{tissue}.model")]) -> tuple[bool, str]:
    return evaluation.verdict(table, model)


@group.asset(tables.TissueAccuracy, by=TISSUE, check=holds_up, headline=aurocs)
def tissue_accuracy(heldout_regions: pl.DataFrame) -> pl.DataFrame:
    """One row per model and kind of negative: held-out AUROC with its interval, and accuracy on each class."""
    return evaluation.accuracy(heldout_regions)


@group.asset(tables.TissueRoc, by=TISSUE)
def tissue_roc(heldout_regions: pl.DataFrame) -> pl.DataFrame:
    """One row per point of each model's held-out ROC curve against random regions."""
    return evaluation.roc(heldout_regions)


@group.asset(tables.ClassAccuracy, by=TISSUE)
def window_fold_accuracy(
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    recipe: Annotated[Recipe, Key("tissues.{tissue}.paper_recipe")],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row each for the SVM and the control, on the paper's folds, which overlapping windows cross."""
    return evaluation.paper_cross_validation(tissue_regions, track_scales, recipe, rng)


@group.asset(tables.PromoterSweep, by=TISSUE)
def promoter_sweep(tissue_regions: pl.DataFrame, track_scales: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """One row per share of promoters among the SVM's training negatives."""
    return evaluation.promoter_sweep(tissue_regions, track_scales)


@group.asset(tables.BoundNegatives, by=TISSUE)
def bound_negatives(
    heldout_regions: pl.DataFrame,
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    reference: ReferenceName,
    _: NeedsReference,
) -> pl.DataFrame:
    """One row per model and kind of element: of those that the reference track marks, how many it rejects."""
    return evaluation.bound_negatives(heldout_regions, tissue_regions, track_scales, reference)


@group.asset(tables.EnhancerRecovery, by=TISSUE, slow=True)
def enhancer_recovery(
    tissue_regions: pl.DataFrame,
    track_scales: pl.DataFrame,
    recipes: _Recipes,
    evidence: Evidence,
    genome: Genome,
    reference: ReferenceName,
    rivals: Annotated[dict[str, Tables], Key("tissues.{tissue}.compare_with")],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per split, coverage and method: the held-out enhancers that it finds in their 1 Mb flanks."""
    peaks = {name: pl.concat(files) for name, files in sorted(rivals.items()) if files}
    return recovery(tissue_regions, track_scales, recipes, evidence, genome, reference, peaks, rng)
