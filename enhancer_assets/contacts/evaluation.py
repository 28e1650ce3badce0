"""Held-out predictions on shared folds, and the accuracy that they show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.interface import Examples, Fitting
from enhancer_assets.contacts.negatives import NOTHING
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import chromosome_name
from enhancer_assets.genome.folds import NO_FOLD, genomic_folds
from enhancer_assets.study import CONTROLS, Recipe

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
        for recipe in (recipe for recipe in recipes if len(keys) and chosen_model.can_train(recipe, windows.available)):
            named = replace(fitting, name=f"{fitting.name} {recipe.model}, {split} fold {fold + 1}")
            scorer = chosen_model.fit(recipe, training, named)
            probability, prior = scorer.predict_with_prior(windows, *windows.index.ends(keys))
            scored = pairs.with_columns(probability=probability, prior=prior)
            parts.append(scored.with_columns(model=pl.lit(recipe.model), split=pl.lit(split), fold=fold))
    return pl.concat(parts) if parts else pl.DataFrame()


def stretches(index: EnhancerIndex, enhancers: np.ndarray) -> np.ndarray:
    """Neighbouring enhancers share loops and peaks, so intervals and tests resample whole 1 Mb stretches."""
    return index.middle[enhancers] // _CLUSTER_BASES


def neighbourhoods(index: EnhancerIndex, pairs: pl.DataFrame) -> np.ndarray:
    return stretches(index, index.numbers(pairs["enhancer1"]))


def against_best_control(label: np.ndarray, scores: Mapping[str, np.ndarray], cluster: np.ndarray) -> pl.DataFrame:
    """Each scorer's AUROC and AUPRC, and its gain over whichever control does best on these pairs."""
    controls = {name: stats.auroc(label, score) for name, score in scores.items() if name in CONTROLS}
    best = max(controls, key=controls.__getitem__, default=None)
    return pl.DataFrame(
        {"model": model, "control": best} | stats.accuracy(label, score, cluster, scores[best] if best else None)
        for model, score in scores.items()
    )


def compare(predictions: pl.DataFrame, enhancers: pl.DataFrame, output: str = "probability") -> pl.DataFrame:
    """The accuracy of one of the scorers' outputs, for each scheme and split."""
    index, parts = EnhancerIndex(enhancers), [pl.DataFrame()]
    for (scheme, split), tested in predictions.group_by("scheme", "split", maintain_order=True):
        by_model = {str(model): table for (model,), table in tested.group_by("model", maintain_order=True)}
        pairs = next(iter(by_model.values()))
        scores = {model: table[output].to_numpy() for model, table in by_model.items()}
        figures = against_best_control(pairs["label"].to_numpy(), scores, neighbourhoods(index, pairs))
        parts.append(figures.with_columns(scheme=pl.lit(scheme), split=pl.lit(split)))
    return pl.concat(parts, how="diagonal_relaxed")


def tested_model(accuracy: pl.DataFrame) -> dict[str, Any]:
    return accuracy.row(by_predicate=~pl.col("model").is_in(CONTROLS), named=True)


def beside_control(accuracy: pl.DataFrame, prefix: str = "") -> str:
    """The model's AUROC with its interval, then its best control's. `prefix` chooses among the table's AUROCs."""
    row = tested_model(accuracy)
    auroc, low, high, control = (row[prefix + name] for name in ("auroc", "auroc_low", "auroc_high", "control"))
    theirs = accuracy.filter(model=control)[f"{prefix}auroc"].item()
    return f"{auroc:.2f} ({low:.2f}-{high:.2f}), {control} {theirs:.2f}"


def verdict(accuracy: pl.DataFrame, measure: str = "held-out AUROC") -> tuple[bool, str]:
    """Whether the model beats its best control, by an interval that excludes no gain."""
    row = tested_model(accuracy)
    if row["auroc"] is None:
        return False, f"{row['model']} has no {measure}: {row['note'] or 'the pairs are all of one class'}"
    outcome = "beats" if row["gain_low"] > 0 else "does NOT clearly beat"
    return row["gain_low"] > 0, f"{row['model']} {outcome} its best control: {measure} {beside_control(accuracy)}"
