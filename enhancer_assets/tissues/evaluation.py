"""Held-out scores of the tissue models, and the cardiac paper's checks of them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.genome.folds import NO_FOLD
from enhancer_assets.study import Recipe
from enhancer_assets.tissues import regions, svm
from enhancer_assets.tissues.features import is_peak, z_scores
from enhancer_assets.tissues.regions import IS_POSITIVE, IS_TESTED
from enhancer_assets.tissues.tissue_model import CONTROL, TissueModel

THRESHOLD = 0.5
AGAINST = ("random", "negative", "other_tissue")
PROMOTER_SHARES = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


def held_out(measured: pl.DataFrame, scales: pl.DataFrame, recipes: Sequence[Recipe], seed: int) -> pl.DataFrame:
    """Each tested region's score from a model that was tuned and trained on the other folds."""
    parts, folded = [], measured.filter(pl.col("fold") != NO_FOLD)
    for fold in folded["fold"].unique().sort():
        training, tested = folded.filter(pl.col("fold") != fold), folded.filter(IS_TESTED, fold=fold)
        for recipe in (*recipes, CONTROL):
            score = TissueModel.fit(recipe, training, scales, seed).score(tested)
            described = tested.select("chrom", "start", "end", "element", "status", "fold")
            parts.append(described.with_columns(model=pl.lit(recipe.model), score=score))
    return pl.concat(parts).sort("model", "chrom", "start", "element")


def _contest(scores: pl.DataFrame, against: str) -> pl.DataFrame:
    """Windows against random regions; against other tested elements, each element as its best window."""
    entrants = scores.filter(IS_POSITIVE | (pl.col("status") == against))
    if against == "random":
        return entrants
    return entrants.group_by("element", "status", maintain_order=True).agg(pl.col("score").max())


def _class_accuracies(label: np.ndarray, score: np.ndarray) -> dict[str, float]:
    return {
        "positive_accuracy": (score[label] >= THRESHOLD).mean(),
        "negative_accuracy": (score[~label] < THRESHOLD).mean(),
    }


def accuracy(heldout: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for against in AGAINST:
        control = _contest(heldout.filter(model=CONTROL.model), against)
        label, element = regions.labels(control), control["element"].to_numpy()
        for (model,), scores in heldout.group_by("model", maintain_order=True):
            row = {"model": model, "against": against, "unit": "window" if against == "random" else "element"}
            score = _contest(scores, against)["score"].to_numpy()
            if (others := int((~label).sum())) < stats.MIN_OBSERVATIONS:
                rows.append(row | {"note": stats.too_few(others, "such elements")["note"]})
            elif model == CONTROL.model:
                rows.append(row | stats.accuracy(label, score, element))
            else:
                figures = stats.accuracy(label, score, element, control["score"].to_numpy())
                rows.append(row | figures | _class_accuracies(label, score) | {"control": CONTROL.model})
    return pl.DataFrame(rows)


def verdict(accuracy: pl.DataFrame, model: str) -> tuple[bool, str]:
    """Whether the model is clearly above chance and not clearly below the untrained control."""
    own, control = (accuracy.filter(model=name, against="random").row(0, named=True) for name in (model, CONTROL.model))
    sound = own["auroc_low"] > 0.5 and own["gain_high"] >= 0
    return sound, (
        f"{model} held-out AUROC against random regions {own['auroc']:.2f} ({own['auroc_low']:.2f}-"
        f"{own['auroc_high']:.2f}); untrained {CONTROL.model} {control['auroc']:.2f}"
    ) + ("" if sound else ". It is NOT better than chance, or is worse than the control")


def roc(heldout: pl.DataFrame) -> pl.DataFrame:
    from sklearn.metrics import roc_curve

    curves = []
    for (model,), scores in heldout.group_by("model", maintain_order=True):
        contest = _contest(scores, "random")
        false, true, _ = roc_curve(regions.labels(contest), contest["score"])
        curves.append(pl.DataFrame({"model": model, "false_positive_rate": false, "true_positive_rate": true}))
    return pl.concat(curves)


def paper_cross_validation(
    measured: pl.DataFrame, scales: pl.DataFrame, recipe: Recipe, rng: np.random.Generator
) -> pl.DataFrame:
    """The paper's five folds of positive windows. Overlapping windows cross them, so the figures flatter."""
    fold, positive = rng.permutation(measured.height) % 5, regions.labels(measured)
    tested = measured["status"].is_in(["positive", "random"]).to_numpy()
    score = np.zeros(measured.height)
    for held in (tested & (fold == k) for k in range(5)):
        score[held] = TissueModel.fit(recipe, measured.filter(~held), scales, 0).score(measured.filter(held))
    label, element, control = (
        positive[tested],
        measured["element"].to_numpy()[tested],
        z_scores(measured, scales).sum(axis=1)[tested],
    )
    own = stats.accuracy(label, score[tested], element, control) | _class_accuracies(label, score[tested])
    return pl.DataFrame(
        [
            {"model": recipe.model, "control": CONTROL.model} | own,
            {"model": CONTROL.model} | stats.accuracy(label, control, element),
        ]
    )


def promoter_sweep(measured: pl.DataFrame, scales: pl.DataFrame) -> pl.DataFrame:
    """Two-fold accuracy of the untuned SVM as promoters replace random regions among the negatives."""
    total = min(regions.PAPER_RANDOM + regions.PAPER_PROMOTERS, measured.filter(status="promoter").height)
    positives, random = measured.filter(IS_POSITIVE), z_scores(measured.filter(status="random"), scales)
    half, rows = regions.inner_folds(positives, 2), []
    for share in PROMOTER_SHARES if total >= stats.MIN_OBSERVATIONS else ():
        negatives = regions.paper_training_set(measured, round(share * total), total - round(share * total)).filter(
            ~IS_POSITIVE
        )
        found, rejected = [], []
        for k in (0, 1):
            training = pl.concat([positives.filter(half == 1 - k), negatives])
            machine = svm.classifier(1.0, svm.PAPER_WEIGHT, gamma="auto").fit(
                z_scores(training, scales), regions.labels(training)
            )
            found.extend(machine.predict(z_scores(positives.filter(half == k), scales)))
            rejected.extend(~machine.predict(random))
        rows.append(
            {"promoter_share": share, "positive_accuracy": np.mean(found), "negative_accuracy": np.mean(rejected)}
        )
    return pl.DataFrame(rows)


def bound_negatives(
    heldout: pl.DataFrame, measured: pl.DataFrame, scales: pl.DataFrame, reference: str
) -> pl.DataFrame:
    """Of the tested elements that the reference track marks, the share that each model rejects."""
    bound = measured.filter(is_peak(reference, scales)).select("element")
    best = (
        heldout.join(bound, on="element", how="semi").group_by("model", "status", "element").agg(pl.col("score").max())
    )
    rows = []
    for model in sorted(set(heldout["model"]) - {CONTROL.model}):
        # The bound positives are the control: a model could reject everything.
        for status in ("negative", "positive"):
            rejected = best.filter(model=model, status=status)["score"] < THRESHOLD
            row = {"model": model, "status": status, "bound": len(rejected), "rejected": rejected.sum()}
            enough = len(rejected) >= stats.MIN_OBSERVATIONS
            rows.append(
                row
                | (
                    {"share_rejected": rejected.mean()}
                    if enough
                    else {"note": stats.too_few(len(rejected), "bound elements")["note"]}
                )
            )
    return pl.DataFrame(rows)
