"""Accuracy figures with intervals, calibration, and tests that decline when there is too little to test."""

import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import special

MIN_OBSERVATIONS = 6  # fewer pairs cannot reach P < 0.025 in a signed-rank test
BOOTSTRAPS = 200


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """An independent stream for each purpose, so that adding an analysis changes no other."""
    return np.random.default_rng([seed, zlib.crc32(repr([str(part) for part in purpose]).encode())])


class Ranking:
    """Scores sorted once, for AUROC and AUPRC under any weighting of the examples."""

    def __init__(self, label: np.ndarray, score: np.ndarray) -> None:
        _, self._level = np.unique(-np.asarray(score, float), return_inverse=True)
        self._label = np.asarray(label, float)

    def areas(self, weight: np.ndarray | float = 1.0) -> tuple[float, float]:
        """AUROC and average precision, or NaNs when a class is absent."""
        positive = np.bincount(self._level, self._label * weight)
        negative = np.bincount(self._level, (1 - self._label) * weight)
        if not (positive.sum() and negative.sum()):
            return np.nan, np.nan
        true, false = np.cumsum(positive), np.cumsum(negative)
        auroc = (negative * (true - positive / 2)).sum() / (true[-1] * false[-1])
        return auroc, (positive * true / np.maximum(true + false, 1e-12)).sum() / true[-1]


def auroc(label: np.ndarray, score: np.ndarray) -> float:
    return float(Ranking(label, score).areas()[0])


def cluster_draws(clusters: int, draws: int, rng: np.random.Generator) -> np.ndarray:
    """`(draws, clusters)`: how often each cluster turns up in each bootstrap sample."""
    return rng.multinomial(clusters, np.full(clusters, 1 / clusters), draws)


def with_interval(name: str, value: float, drawn: np.ndarray) -> dict[str, Any]:
    """A figure and the 95% interval of its bootstrap samples, as columns."""
    known = not np.isnan(drawn).all()
    low, high = np.nanquantile(drawn, [0.025, 0.975]) if known else (None, None)
    return {name: value if known else None, f"{name}_low": low, f"{name}_high": high}


def accuracy(
    label: np.ndarray, score: np.ndarray, cluster: np.ndarray, control: np.ndarray | None = None
) -> dict[str, Any]:
    """AUROC and AUPRC with 95% intervals from resampling whole clusters, whose members are not independent.

    Given a control's scores, it adds the gain in AUROC over it, with a paired interval.
    """
    _, cluster = np.unique(cluster, return_inverse=True)
    rankings = [Ranking(label, scores) for scores in (score, control) if scores is not None]

    def measure(weight: np.ndarray | float) -> list[float]:
        areas = [ranking.areas(weight) for ranking in rankings]
        return [*areas[0], *(areas[0][0] - other[0] for other in areas[1:])]

    samples = cluster_draws(cluster.max(initial=0) + 1, BOOTSTRAPS, np.random.default_rng(0))
    draws = np.array([measure(times[cluster]) for times in samples])
    figures: dict[str, Any] = {"positives": int(np.sum(label)), "negatives": int(len(label) - np.sum(label))}
    for name, value, drawn in zip(("auroc", "auprc", "gain"), measure(1.0), draws.T, strict=False):
        figures |= with_interval(name, value, drawn)
    return figures


def within_groups(label: np.ndarray, score: np.ndarray, group: np.ndarray) -> pl.DataFrame:
    """For each group with both classes: its `auroc`, its `auprc`, and how often its `best` member is a positive."""
    positive, value = pl.col("label"), pl.col("score")
    levels = (
        pl.DataFrame({"group": group, "label": label, "score": score})
        .group_by("group", "score")
        .agg(true=positive.sum().cast(pl.Float64), false=(~positive).sum().cast(pl.Float64))
        .sort("group", -value)
    )
    true, false = pl.col("true"), pl.col("false")
    return (
        levels.group_by("group", maintain_order=True)
        .agg(
            auroc=(false * (true.cum_sum() - true / 2)).sum() / (true.sum() * false.sum()),
            auprc=(true * true.cum_sum() / (true + false).cum_sum()).sum() / true.sum(),
            best=(true / (true + false)).first(),
        )
        .drop_nans("auroc")
    )


def bootstrap_p(effect: float, drawn: np.ndarray) -> float:
    """One-sided P that there is no effect: how often its bootstrap samples stray that far above it."""
    return float((1 + (~(drawn - effect < effect)).sum()) / (1 + len(drawn)))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling, for equal numbers of positives and negatives. It never reverses a ranking."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, label: np.ndarray, score: np.ndarray) -> "Calibration":
        from sklearn.linear_model import LogisticRegression

        if len(np.unique(label)) < 2:
            return cls(1.0, 0.0)
        centre, spread = float(np.mean(score)), float(np.std(score)) or 1.0
        fitted = LogisticRegression(C=10, class_weight="balanced").fit((score[:, None] - centre) / spread, label)
        slope = max(float(fitted.coef_[0, 0]), 0.01) / spread
        return cls(slope, float(fitted.intercept_[0]) - slope * centre)

    def __call__(self, score: np.ndarray) -> np.ndarray:
        return special.expit(self.slope * np.asarray(score, float) + self.intercept)

    def as_dict(self) -> dict[str, float]:
        return asdict(self)


def too_few(count: int, what: str) -> dict[str, Any]:
    return {"p_value": None, "note": f"too few to test: {count} {what}, and {MIN_OBSERVATIONS} are needed"}


def signed_rank_test(differences: np.ndarray, alternative: str = "greater") -> dict[str, Any]:
    """Wilcoxon's paired test, as a `p_value` and a `note`."""
    from scipy.stats import wilcoxon

    informative = differences[np.isfinite(differences) & (differences != 0)]
    if len(informative) < MIN_OBSERVATIONS:
        return too_few(len(informative), "unequal pairs")
    return {"p_value": float(wilcoxon(informative, alternative=alternative).pvalue), "note": None}


def rank_sum_test(first: np.ndarray, second: np.ndarray, alternative: str = "greater") -> dict[str, Any]:
    """Wilcoxon's rank-sum test, as a `p_value` and a `note`."""
    from scipy.stats import mannwhitneyu

    if (smaller := min(len(first), len(second))) < MIN_OBSERVATIONS:
        return too_few(smaller, "in a group")
    p_value = mannwhitneyu(first, second, alternative=alternative).pvalue
    return {"p_value": float(np.nan_to_num(p_value, nan=1.0)), "note": None}


def clustered_rank_sum_test(
    is_first: np.ndarray, values: np.ndarray, cluster: np.ndarray, draws: int
) -> dict[str, Any]:
    """Whether the first group has the greater values, when members of a cluster are not independent."""
    if (smaller := min(len(np.unique(cluster[side])) for side in (is_first, ~is_first))) < MIN_OBSERVATIONS:
        return too_few(smaller, "separate places in a group")
    ranking, cluster = Ranking(is_first, values), np.unique(cluster, return_inverse=True)[1]
    samples = cluster_draws(cluster.max() + 1, draws, np.random.default_rng(0))
    drawn = np.array([ranking.areas(times[cluster])[0] for times in samples])
    return {"p_value": bootstrap_p(ranking.areas()[0] - 0.5, drawn - 0.5), "note": None}


def fisher_greater(hits: Any, size: Any, other_hits: Any, other_size: Any) -> np.ndarray:
    """Fisher's one-sided P that `hits` of `size` is a higher share than the other group's."""
    from scipy.stats import hypergeom

    return hypergeom.sf(hits - 1, size + other_size, hits + other_hits, size).clip(0, 1)


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(p_values) if len(p_values) else np.zeros(0)


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Edges for `searchsorted(..., "right")`: bin 0 is below the values' range, and the last is above it."""
    edges = np.unique(np.quantile(values, np.linspace(0, 1, bins + 1)[:-1], method="lower"))
    return np.append(edges, values.max() + 1)
