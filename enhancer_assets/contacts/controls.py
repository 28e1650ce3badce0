"""Scores that need no biology. A model has learned something only as far as it beats them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from enhancer_assets.contacts.interface import Examples, Fitting, Scorer
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.stats import Calibration, quantile_bins
from enhancer_assets.study import Recipe

Rule = Callable[[Windows, np.ndarray, np.ndarray], np.ndarray]


def distance_between(windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(windows.index.middle[second] - windows.index.middle[first])


def activity(windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The product of both windows' activities over their distance, on a log scale."""
    level = windows.log_activity()
    return level[first] + level[second] - np.log(distance_between(windows, first, second).clip(1))


def isolation(windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return -np.log1p(windows.index.neighbours[first] + windows.index.neighbours[second])


def _learn_distance(examples: Examples) -> Rule:
    distance = examples.windows.index.distance(examples.keys)
    edges = quantile_bins(distance, int(np.clip(len(distance) // 50, 2, 50)))[1:-1]
    bins = np.searchsorted(edges, distance, "right")
    share = (np.bincount(bins, examples.label) + 0.5) / (np.bincount(bins) + 1)
    return lambda windows, first, second: share[
        np.searchsorted(edges, distance_between(windows, first, second), "right")
    ]


def _memorise(examples: Examples) -> Rule:
    ends = np.concatenate(examples.windows.index.ends(examples.keys[examples.label == 1]))
    times_positive = np.log1p(np.bincount(ends, minlength=examples.windows.index.count))
    return lambda _, first, second: times_positive[first] + times_positive[second]


_RULES: dict[str, Callable[[Examples], Rule]] = {
    "activity": lambda _: activity,
    "density": lambda _: isolation,
    "distance": _learn_distance,
    "memory": _memorise,
}


@dataclass(frozen=True)
class Control(Scorer):
    rule: Rule
    calibration: Calibration

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, fitting: Fitting) -> Self:
        rule = _RULES[recipe.model](examples)
        if recipe.model == "memory":  # fitted to the pairs that it remembers, a calibration would mean nothing
            return cls(rule, Calibration(1.0, 0.0))
        scores = rule(examples.windows, *examples.windows.index.ends(examples.keys))
        return cls(rule, Calibration.fit(examples.label, scores))

    def predict(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.calibration(self.rule(windows, first, second))
