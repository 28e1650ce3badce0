"""In how many ChIP-seq experiments an enhancer is active, and whether hubs are active in more."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.contacts import network
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.genome.intervals import centred, expand_ranges
from enhancer_assets.genome.signal import BigWigTrack, background_signal, mean_signal

PREDICTED = "predicted_hubs"
_HISTONE = re.compile(r"H(2A|2B|3|4)([A-Z.]|$)", re.IGNORECASE)
_DENSITY_WIDTH = 50_000  # about the width of the widest anchors


class Experiment(NamedTuple):
    target: str
    peaks: pl.DataFrame
    signal: BigWigTrack | None


def enhancer_scores(index: EnhancerIndex, experiment: Experiment) -> np.ndarray:
    """Each enhancer's best peak: its signal over the surrounding 1 Mb, or else its own fold enrichment."""
    peaks, fold = experiment.peaks, experiment.peaks["value"].to_numpy()
    peak, enhancer = expand_ranges(*index.within(peaks))
    if experiment.signal:
        level = background_signal(experiment.signal, peaks[peak])
        fold = mean_signal([experiment.signal], peaks[peak]) / np.where(level > 0, level, np.inf)
    else:
        # Peaks with no values all read as 1; being called, they are enriched.
        fold = np.full(len(peak), np.nextafter(1, 2)) if (fold == 1).all() else fold[peak]
    scores = np.zeros(index.count)
    np.maximum.at(scores, enhancer, fold)
    return scores


def activity_counts(enhancers: pl.DataFrame, experiments: Iterable[Experiment]) -> pl.DataFrame:
    """Takes one experiment at a time, so that memory does not grow with their number."""
    index = EnhancerIndex(enhancers)
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((3, index.count)))
    bound: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(index.count, bool))
    for experiment in experiments:
        scores = enhancer_scores(index, experiment)
        active, seen = scores > 1, bound[experiment.target.upper()]
        in_experiments, targets, best = totals["histone" if _HISTONE.match(experiment.target) else "tf"]
        in_experiments += active
        targets += active & ~seen
        seen |= active
        np.maximum(best, scores, out=best)
    tables = [
        enhancers.select(
            "enhancer_id",
            assay=pl.lit(assay),
            experiments=pl.Series(row[0]),
            targets=pl.Series(row[1]),
            best_score=pl.Series(row[2]),
        )
        for assay, row in sorted(totals.items())
    ]
    return pl.concat(tables) if tables else pl.DataFrame()


def comparison_groups(
    enhancers: pl.DataFrame, hubs: pl.DataFrame, pairs: pl.DataFrame, fraction: float, rng: np.random.Generator
) -> pl.DataFrame:
    """Predicted hubs, hubs of all candidates, and as many non-hubs: at random, and matched on density."""
    index = EnhancerIndex(enhancers)
    predicted = index.numbers(hubs["enhancer_id"])
    candidate = index.numbers(network.hubs(network.from_pairs(pairs.filter(kind="mvm")), fraction)["enhancer_id"])
    others = rng.permutation(np.setdiff1d(np.arange(index.count), predicted))
    first, stop = index.within(centred(enhancers, _DENSITY_WIDTH))
    density, taken = stop - first, np.zeros(len(others), bool)
    for level, count in zip(*np.unique(density[predicted], return_counts=True), strict=True):
        closest = np.argsort(np.where(taken, np.inf, np.abs(density[others] - level)), kind="stable")[:count]
        taken[closest] = True
    groups = {
        PREDICTED: predicted,
        "candidate_hubs": candidate,
        "random_non_hubs": rng.permutation(np.setdiff1d(others, candidate))[: len(predicted)],
        "density_matched_non_hubs": others[taken],
    }
    return pl.concat(
        enhancers[np.sort(rows)].select("enhancer_id", group=pl.lit(name)) for name, rows in groups.items()
    )


def compare_groups(activity: pl.DataFrame) -> pl.DataFrame:
    """One-sided rank-sum tests that predicted hubs are the more active."""
    rows = []
    for (assay,), table in activity.group_by("assay", maintain_order=True):
        for measure in ("experiments", "targets"):
            hubs = table.filter(group=PREDICTED)[measure]
            for (group,), other in table.filter(pl.col("group") != PREDICTED).group_by("group", maintain_order=True):
                means = {"hub_mean": hubs.mean(), "other_mean": other[measure].mean()}
                test = stats.rank_sum_test(hubs.to_numpy(), other[measure].to_numpy())
                rows.append({"assay": assay, "measure": measure, "against": group} | means | test)
    return pl.DataFrame(rows)
