"""Every contact model on the same pairs and folds, as the paper compares them."""

import polars as pl

from enhancer_assets.assets.declaration import cell_lines_and_schemes, table_asset
from enhancer_assets.assets.settings import ComparisonSettings, Scheme, Seed, Training
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.storage.schemas import contacts as tables


@table_asset(tables.HeldoutPredictions, partitions_def=cell_lines_and_schemes, on_request=True, slow=True)
def heldout_predictions(
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
    scheme: Scheme,
    compared: ComparisonSettings,
    seed: Seed,
    training: Training,
) -> pl.DataFrame:
    """One row per pair, scorer and split: every model that has its inputs, on identical pairs and folds."""
    windows = Windows.of(enhancers, enhancer_sequences, enhancer_signal)
    examples = chosen_model.examples_of(windows, contacts, enhancer_pairs, negatives)
    fitting, grid = Fitting(training.name, seed.seed, training.checkpoints("heldout_predictions")), compared.comparison
    parts = [
        evaluation.held_out(examples, compared.models, split, compared.folds, fitting, grid.train_chromosomes)
        for split in dict.fromkeys(grid.splits if scheme.scheme in grid.schemes else ())
    ]
    return pl.concat([pl.DataFrame(), *parts], how="diagonal")


@table_asset(tables.ModelComparison, partitions_def=cell_lines_and_schemes, on_request=True)
def model_comparison(heldout_predictions: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer and split: held-out AUROC and AUPRC, with intervals."""
    return evaluation.compare(heldout_predictions, enhancers)
