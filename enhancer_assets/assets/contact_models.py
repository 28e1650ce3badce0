"""The contact model: training, held-out accuracy, predictions, and the comparison of all models."""

from typing import Annotated, Any

import polars as pl

from enhancer_assets.assets.keys import ContactFolds, ContactRecipe
from enhancer_assets.assets.steps import CELL_LINE, SCHEME, From, Group, Key, Upstream
from enhancer_assets.contacts import chosen_model, evaluation
from enhancer_assets.contacts.interface import Examples, Fitting
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.storage.schemas import contacts as tables
from enhancer_assets.study import CONTROLS, Comparison, Recipe

group, comparison = Group("contacts_2_model"), Group("contacts_6_comparison")

# An input that the chosen model does not read must not retrain it.
_Sequences = Annotated[pl.DataFrame | None, Upstream(True, lambda study: "sequence" in study.contacts.recipe.inputs)]
_Signal = Annotated[pl.DataFrame | None, Upstream(True, lambda study: "tracks" in study.contacts.recipe.inputs)]


def _model_windows(enhancers: pl.DataFrame, enhancer_sequences: _Sequences, enhancer_signal: _Signal) -> Windows:
    return Windows.of(enhancers, enhancer_sequences, enhancer_signal)


ModelWindows = Annotated[Windows, From(_model_windows)]


def all_examples(
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
) -> Examples:
    return chosen_model.examples_of(
        Windows.of(enhancers, enhancer_sequences, enhancer_signal), contacts, enhancer_pairs, negatives
    )


AllExamples = Annotated[Examples, From(all_examples)]


def _trainable(
    cell_line: str,
    recipe: ContactRecipe,
    fasta: Annotated[object, Key("genome.fasta")],
    tracks: Annotated[object, Key("cell_lines.{cell_line}.tracks")],
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
) -> str:
    available = {name for name, held in (("sequence", fasta), ("tracks", tracks)) if held}
    return chosen_model.check_trainable(cell_line, recipe, available, enhancer_pairs, negatives)


@group.asset(None, by=CELL_LINE, slow=True, screen=_trainable)
def contact_model(
    windows: ModelWindows,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    negatives: pl.DataFrame,
    recipe: ContactRecipe,
    fitting: Fitting,
    genome: Genome,
) -> ModelFile:
    """The model that `contacts.model` names, trained on all of the cell line's loops."""
    examples = chosen_model.examples_of(windows, contacts, enhancer_pairs, negatives)
    return chosen_model.train(recipe, examples, contacts, fitting, genome.assembly)


@group.asset(tables.HeldoutPredictions, by=CELL_LINE, slow=True, screen=_trainable)
def contact_heldout(
    examples: AllExamples,
    recipe: ContactRecipe,
    folds: ContactFolds,
    scheme_used: Annotated[str, Key("contacts.scheme")],
    fitting: Fitting,
) -> pl.DataFrame:
    """One row per pair and scorer: the chosen model and the controls, with chromosomes held out."""
    recipes = [recipe, *map(Recipe.of_control, CONTROLS)]
    return evaluation.held_out(examples, recipes, "chromosome", folds, fitting).with_columns(scheme=pl.lit(scheme_used))


def beats_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return evaluation.verdict(table)


def aurocs(table: pl.DataFrame) -> dict[str, Any]:
    return {
        f"{model} AUROC": auroc
        for model, auroc in table.unique("model", keep="first", maintain_order=True)
        .select("model", "auroc")
        .iter_rows()
    }


@group.asset(tables.ModelComparison, by=CELL_LINE, check=beats_controls, headline=aurocs)
def contact_accuracy(contact_heldout: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer: held-out AUROC and AUPRC of the chosen model and the controls."""
    return evaluation.compare(contact_heldout, enhancers)


def prior_beats_controls(table: pl.DataFrame) -> tuple[bool, str]:
    return evaluation.verdict(table, "held-out AUROC of the score behind the hubs")


@group.asset(tables.ModelComparison, by=CELL_LINE, check=prior_beats_controls, headline=aurocs)
def prior_accuracy(contact_heldout: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer: as `contact_accuracy`, for the score that mvm probabilities and hubs start from."""
    return evaluation.compare(contact_heldout, enhancers, "prior")


@group.asset(
    tables.MvmPredictions,
    by=CELL_LINE,
    headline=lambda table: {"predicted contacts": table["predicted"].sum()},
)
def mvm_predictions(
    contact_model: ModelFile,
    windows: ModelWindows,
    contacts: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    threshold: Annotated[float, Key("contacts.threshold")],
) -> pl.DataFrame:
    """One row per mvm candidate, with the probability that it is a real contact."""
    return chosen_model.predict_candidates(contact_model, windows, contacts, enhancer_pairs, threshold)


@comparison.asset(tables.HeldoutPredictions, by=SCHEME, on_request=True, slow=True)
def heldout_predictions(
    examples: AllExamples,
    scheme: str,
    grid: Annotated[Comparison, Key("comparison")],
    recipes: Annotated[list[Recipe], Key("compared")],
    folds: ContactFolds,
    fitting: Fitting,
) -> pl.DataFrame:
    """One row per pair, scorer and split: every model that has its inputs, on identical pairs and folds."""
    splits = dict.fromkeys(grid.splits if scheme in grid.schemes else ())
    parts = [evaluation.held_out(examples, recipes, split, folds, fitting, grid.train_chromosomes) for split in splits]
    return pl.concat([pl.DataFrame(), *parts], how="diagonal")


@comparison.asset(tables.ModelComparison, by=SCHEME, on_request=True)
def model_comparison(heldout_predictions: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """One row per scorer and split: held-out AUROC and AUPRC, with intervals."""
    return evaluation.compare(heldout_predictions, enhancers)
