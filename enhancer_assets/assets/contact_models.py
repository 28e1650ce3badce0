"""The contact model: training, held-out accuracy, and predictions."""

import polars as pl

from enhancer_assets.assets.declaration import cell_lines, file_asset, table_asset
from enhancer_assets.assets.files import GenomeFiles
from enhancer_assets.assets.settings import (
    ContactRecipe,
    HoldoutSettings,
    ModelInputs,
    Owner,
    PredictionSettings,
    Seed,
    Training,
)
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.storage.schemas import contacts as tables
from enhancer_assets.storage.schemas.columns import Finding
from enhancer_assets.study import CONTROLS, Recipe, Study


def unread_by_model(study: Study) -> set[str]:
    """An input that the chosen model does not read must not retrain it."""
    assets = {"sequence": "enhancer_sequences", "tracks": "enhancer_signal"}
    return {asset for kind, asset in assets.items() if kind not in study.contacts.recipe.inputs}


@table_asset(Finding, partitions_def=cell_lines, screen=Finding.sentence)
def training_data(
    enhancer_pairs: pl.DataFrame, negatives: pl.DataFrame, recipe: ContactRecipe, given: ModelInputs, owner: Owner
) -> pl.DataFrame:
    """One row: that there is enough to train the contact model on. It fails if there is not."""
    available = {name for name, held in (("sequence", given.fasta), ("tracks", given.tracks)) if held}
    return Finding.of(
        True, chosen_model.check_trainable(owner.name, recipe.model, available, enhancer_pairs, negatives)
    )


@file_asset(partitions_def=cell_lines, after=[training_data], ignores=unread_by_model, slow=True)
def contact_model(
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
    recipe: ContactRecipe,
    seed: Seed,
    training: Training,
    genome: GenomeFiles,
) -> ModelFile:
    """The model that `contacts.model` names, trained on all of the cell line's loops."""
    windows = Windows.of(enhancers, enhancer_sequences, enhancer_signal)
    examples = chosen_model.examples_of(windows, contacts, enhancer_pairs, negatives)
    fitting = Fitting(training.name, seed.seed, training.checkpoints("contact_model"))
    return chosen_model.train(recipe.model, examples, contacts, fitting, genome.read().assembly)


@table_asset(tables.HeldoutPredictions, partitions_def=cell_lines, after=[training_data], slow=True)
def contact_heldout(
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
    recipe: ContactRecipe,
    holdout: HoldoutSettings,
    seed: Seed,
    training: Training,
) -> pl.DataFrame:
    """One row per pair and scorer: the chosen model and the controls, with chromosomes held out."""
    windows = Windows.of(enhancers, enhancer_sequences, enhancer_signal)
    examples = chosen_model.examples_of(windows, contacts, enhancer_pairs, negatives)
    fitting = Fitting(training.name, seed.seed, training.checkpoints("contact_heldout"))
    recipes = [recipe.model, *map(Recipe.of_control, CONTROLS)]
    tested = evaluation.held_out(examples, recipes, "chromosome", holdout.folds, fitting)
    return tested.with_columns(scheme=pl.lit(holdout.scheme))


def beats_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return evaluation.verdict(table)


@table_asset(tables.ModelComparison, partitions_def=cell_lines, check=beats_controls)
def contact_accuracy(contact_heldout: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer: held-out AUROC and AUPRC of the chosen model and the controls."""
    return evaluation.compare(contact_heldout, enhancers)


def prior_beats_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return evaluation.verdict(table, "held-out AUROC of the score behind the hubs")


@table_asset(tables.ModelComparison, partitions_def=cell_lines, check=prior_beats_controls)
def prior_accuracy(contact_heldout: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer: as `contact_accuracy`, for the score that mvm probabilities and hubs start from."""
    return evaluation.compare(contact_heldout, enhancers, "prior")


@table_asset(tables.MvmPredictions, partitions_def=cell_lines, ignores=unread_by_model)
def mvm_predictions(
    contact_model: ModelFile,
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    prediction: PredictionSettings,
) -> pl.DataFrame:
    """One row per mvm candidate, with the probability that it is a real contact."""
    windows = Windows.of(enhancers, enhancer_sequences, enhancer_signal)
    return chosen_model.predict_candidates(contact_model, windows, contacts, enhancer_pairs, prediction.threshold)
