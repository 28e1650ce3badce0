"""The cardiac paper's model: a class-weighted RBF SVM, tuned by its grid search."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from enhancer_assets.genome.folds import NO_FOLD
from enhancer_assets.stats import Calibration
from enhancer_assets.study import SvmSettings
from enhancer_assets.tissues import regions
from enhancer_assets.tissues.features import z_scores

PAPER_WEIGHT = 1.2


def classifier(c: float, weight: float, **kernel: Any) -> Any:
    from sklearn.svm import SVC

    return SVC(C=c, class_weight={True: weight, False: 1.0}, **kernel)


def merit(label: np.ndarray, called: np.ndarray, max_gap: float) -> tuple[float, float]:
    """Orders settings: first by how far the two classes' accuracies exceed the allowed gap, then by F-score."""
    true_positive, true_negative = called[label].mean(), 1 - called[~label].mean()
    f_score = 2 * (called & label).sum() / (called.sum() + label.sum())
    return -max(abs(true_positive - true_negative) - max_gap, 0), f_score


def _cross_validated(
    z: np.ndarray, label: np.ndarray, fold: np.ndarray, settings: SvmSettings
) -> Iterator[tuple[tuple[float, float, float], np.ndarray]]:
    """Each setting of the grid, with its out-of-fold decision values."""
    from sklearn.metrics.pairwise import rbf_kernel

    # With peak tracks most regions are all zeros; one weighted copy of each gives the same machine.
    rows, copy, copies = np.unique(np.column_stack([z, label, fold]), axis=0, return_inverse=True, return_counts=True)
    z, label, fold = rows[:, :-2], rows[:, -2] > 0, rows[:, -1]
    for gamma in settings.gamma:
        kernel = rbf_kernel(z, gamma=gamma)
        parts = [
            (fold == k, kernel[np.ix_(fold != k, fold != k)], kernel[np.ix_(fold == k, fold != k)])
            for k in np.unique(fold)
        ]
        for c, weight in product(settings.c, settings.positive_weight):
            decision = np.zeros(len(z))
            for held, training, testing in parts:
                if len(np.unique(label[~held])) == 2:
                    machine = classifier(c, weight, kernel="precomputed").fit(training, label[~held], copies[~held])
                    decision[held] = machine.decision_function(testing)
            yield (c, gamma, weight), decision[copy]


def fit_svm(measured: pl.DataFrame, scales: pl.DataFrame, settings: SvmSettings) -> tuple[Any, Calibration]:
    training = regions.paper_training_set(measured)
    z, label, fold = z_scores(training, scales), regions.labels(training), regions.inner_folds(training)
    tuned = fold != NO_FOLD
    (c, gamma, weight), decision = max(
        _cross_validated(z[tuned], label[tuned], fold[tuned], settings),
        key=lambda tried: merit(label[tuned], tried[1] > 0, settings.max_gap),
    )
    return classifier(c, weight, gamma=gamma).fit(z, label), Calibration.fit(label[tuned], decision)
