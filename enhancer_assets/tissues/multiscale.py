"""`multiscale`: extra trees and a logistic regression, averaged, on signal at several scales."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from enhancer_assets.genome.folds import NO_FOLD
from enhancer_assets.stats import Calibration
from enhancer_assets.study import MultiscaleSettings
from enhancer_assets.tissues import regions
from enhancer_assets.tissues.features import OTHER, OTHER_SCALES, SEQUENCE

# Each kind of region's share of the training weight. The tested negatives teach what random ones cannot.
_SHARES = {"positive": 0.5, "background": 0.3, "promoter": 0.05, "negative": 0.075, "other_tissue": 0.075}
_SMOOTHING = 0.01


def _own_features(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(OTHER)]


def _design(measured: pl.DataFrame, typical: dict[str, float]) -> np.ndarray:
    """Log signal relative to its typical size; the other tissues enter last, through their mean and maximum."""
    columns = {
        name: measured[name].to_numpy() if name.startswith(SEQUENCE) else np.arcsinh(measured[name].to_numpy() / size)
        for name, size in typical.items()
    }
    design = [columns[name] for name in _own_features(columns)]
    for width in OTHER_SCALES:
        if others := [
            values for name, values in columns.items() if name.startswith(OTHER) and name.endswith(f"@{width}")
        ]:
            design += [np.mean(others, axis=0), np.median(others, axis=0), np.max(others, axis=0)]
    return np.column_stack(design).astype(np.float32)


def importance(fitted: dict[str, Any]) -> dict[str, float]:
    """The share of the trees' importance that each track has over all of its scales, greatest first."""
    own = [
        "sequence" if name.startswith(SEQUENCE) else name.rpartition("@")[0]
        for name in _own_features(fitted["typical"])
    ]
    shares: dict[str, float] = defaultdict(float)
    for source, share in zip_longest(own, fitted["forest"].feature_importances_, fillvalue="other tissues' DNase"):
        shares[source] += float(share)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _fit(design: np.ndarray, training: pl.DataFrame, trees: int, seed: int) -> dict[str, Any]:
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    label = regions.labels(training)
    share = pl.col("status").replace_strict(_SHARES) / pl.len().over("status")
    # Scaled to the number of positive elements, which is how much evidence there really is.
    weight = (
        training.select(share).to_series().to_numpy() * 2 * training.filter(regions.IS_POSITIVE)["element"].n_unique()
    )
    forest = ExtraTreesClassifier(trees, min_samples_leaf=10, random_state=seed).fit(design, label, weight)
    line = make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=1000))
    return {"forest": forest, "line": line.fit(design, label, logisticregression__sample_weight=weight)}


def _decide(parts: dict[str, Any], design: np.ndarray) -> np.ndarray:
    voted = parts["forest"].predict_proba(design)[:, 1]
    return (logit(_SMOOTHING + (1 - 2 * _SMOOTHING) * voted) + parts["line"].decision_function(design)) / 2


def decide(fitted: dict[str, Any], measured: pl.DataFrame) -> np.ndarray:
    return _decide(fitted, _design(measured, fitted["typical"]))


def fit_multiscale(
    measured: pl.DataFrame, names: list[str], settings: MultiscaleSettings, seed: int, calibrate: bool
) -> tuple[dict[str, Any], Calibration]:
    training = measured.filter(pl.col("status").is_in(list(_SHARES)))
    random = training.filter(status="background")
    typical = {name: float(np.abs(random[name].to_numpy()).mean()) or 1.0 for name in names}
    design, calibration = _design(training, typical), Calibration(1.0, 0.0)
    if calibrate:
        fold, label, decision = (
            regions.inner_folds(training),
            regions.labels(training),
            np.full(training.height, np.nan),
        )
        for held in (fold == k for k in np.unique(fold[fold != NO_FOLD])):
            if label[~held].any():
                trial = _fit(design[~held], training.filter(~held), max(settings.trees // 4, 1), seed)
                decision[held] = _decide(trial, design[held])
        judged = training["status"].is_in(["positive", "background"]).to_numpy() & ~np.isnan(decision)
        calibration = Calibration.fit(label[judged], decision[judged])
    return _fit(design, training, settings.trees, seed) | {"typical": typical}, calibration
