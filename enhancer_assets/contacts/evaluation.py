"""Held-out predictions on shared folds, and the accuracy that they show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.contacts import models
from enhancer_assets.contacts.model import Examples, Fitting
from enhancer_assets.contacts.negatives import NOTHING
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.folds import NO_FOLD, genomic_folds
from enhancer_assets.study import Recipe

FLOOR_CONTROLS = ("distance", "density")
_CLUSTER_BASES = 1_000_000


def splits(
    examples: Examples, split: str, folds: int, seed: int, train_chromosomes: Sequence[str] = ()
) -> Iterator[tuple[int, Examples, np.ndarray]]:
    """Each fold's number, what may be trained on, and the rows of `examples` to test."""
    index, keys = examples.windows.index, examples.keys
    if split == "random":
        fold_of_pair = stats.generator(seed, "random split").permutation(len(keys)) % folds
        for fold in range(folds):
            tested = np.flatnonzero(fold_of_pair == fold)
            yield fold, examples.holding_out(examples.usable, keys[tested]), tested
        return
    first, second = index.ends(keys)
    if train_chromosomes:
        trained = index.table["chrom"].is_in([chromosome_name(name) for name in train_chromosomes])
        fold_of, folds = trained.to_numpy().astype(int), 1
    else:
        fold_of = genomic_folds(index.table, np.bincount(first, examples.label, index.count), folds)
    for fold in range(folds):
        training = examples.holding_out((fold_of != fold) & (fold_of != NO_FOLD), NOTHING)
        tested = np.flatnonzero((fold_of[first] == fold) & (fold_of[second] == fold))
        if len(np.unique(training.label)) < 2 or (train_chromosomes and not len(tested)):
            raise InputError(
                "Holding out chromosomes leaves no pairs to train or test on. Add chromosomes or loops, "
                "or change contacts.folds or comparison.train_chromosomes."
            )
        yield fold, training, tested


def held_out(
    examples: Examples,
    recipes: Sequence[Recipe],
    split: str,
    folds: int,
    fitting: Fitting,
    train_chromosomes: Sequence[str] = (),
) -> pl.DataFrame:
    """Every model that has its inputs, on identical pairs and folds."""
    windows, parts = examples.windows, []
    for fold, training, tested in splits(examples, split, folds, fitting.seed, train_chromosomes):
        keys = examples.keys[tested]
        pairs = windows.index.pairs(keys).with_columns(label=examples.label[tested])
        for recipe in (recipe for recipe in recipes if len(keys) and models.can_train(recipe, windows.available)):
            named = replace(fitting, name=f"{fitting.name} {recipe.model}, {split} fold {fold + 1}")
            probability = models.fit(recipe, training, named).predict(windows, *windows.index.ends(keys))
            parts.append(
                pairs.with_columns(model=pl.lit(recipe.model), split=pl.lit(split), fold=fold, probability=probability)
            )
    return pl.concat(parts) if parts else pl.DataFrame()


def neighbourhoods(index: EnhancerIndex, pairs: pl.DataFrame) -> np.ndarray:
    """Pairs near each other share enhancers, so intervals resample 1 Mb stretches and not pairs."""
    return index.middle[index.numbers(pairs["enhancer1"])] // _CLUSTER_BASES


def compare(predictions: pl.DataFrame, enhancers: pl.DataFrame) -> pl.DataFrame:
    """Each model's AUROC and AUPRC, and its gain over the better of the `distance` and `density` controls."""
    index, rows = EnhancerIndex(enhancers), []
    for (scheme, split), tested in predictions.group_by("scheme", "split", maintain_order=True):
        by_model = {str(model): table for (model,), table in tested.group_by("model", maintain_order=True)}
        pairs = next(iter(by_model.values()))
        label, cluster = pairs["label"].to_numpy(), neighbourhoods(index, pairs)
        scores = {model: table["probability"].to_numpy() for model, table in by_model.items()}
        floors = {name: stats.auroc(label, scores[name]) for name in FLOOR_CONTROLS if name in scores}
        control = max(floors, key=floors.__getitem__, default=None)
        for model, score in scores.items():
            figures = stats.accuracy(label, score, cluster, scores[control] if control else None)
            rows.append({"model": model, "scheme": scheme, "split": split, "control": control} | figures)
    return pl.DataFrame(rows)


def verdict(accuracy: pl.DataFrame, model: str) -> tuple[bool, str]:
    """Whether the model beats both floor controls, by an interval that excludes no gain."""
    row = accuracy.row(by_predicate=pl.col("model") == model, named=True)
    if row["auroc"] is None:
        return False, f"{model} could not be tested: the held-out pairs are all of one class"
    controls = ", ".join(
        f"{name} {auroc:.2f}"
        for name, auroc in accuracy.filter(pl.col("model") != model).select("model", "auroc").iter_rows()
    )
    beats = row["gain_low"] > 0
    outcome = "beats" if beats else "does NOT clearly beat"
    return beats, (
        f"{model} {outcome} the distance and density controls: held-out AUROC {row['auroc']:.2f} "
        f"({row['auroc_low']:.2f}-{row['auroc_high']:.2f}); {controls}"
    )
