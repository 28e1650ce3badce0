"""In how many ChIP-seq experiments an enhancer is active, and whether hubs are active in more."""

import hashlib
import re
from collections.abc import Iterable

import numpy as np
import polars as pl
import pyBigWig

from enhancer_assets import stats
from enhancer_assets.contacts import network
from enhancer_assets.contacts.evaluation import stretches
from enhancer_assets.contacts.network import PROMOTER
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets.formats.experiments import Experiment
from enhancer_assets.genome.intervals import centred, expand_ranges
from enhancer_assets.genome.signal import BigWigTrack, IntervalTrack, Replicates, Track, background_signal, mean_signal

PREDICTED = "predicted_hubs"
_HISTONE = re.compile(r"H(2A|2B|3|4)([A-Z.]|$)", re.IGNORECASE)
_DENSITY_WIDTH = 50_000  # about the width of the widest anchors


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


def _content(data: pl.DataFrame | Track) -> str:
    """Tells that two files hold the same peaks or signal, whatever their names, order or compression."""
    if isinstance(data, BigWigTrack):
        with pyBigWig.open(str(data.path)) as file:
            return hashlib.sha256(repr(sorted(file.header().items())).encode()).hexdigest()
    peaks = data.intervals if isinstance(data, IntervalTrack) else data
    assert isinstance(peaks, pl.DataFrame)
    return hashlib.sha256(peaks.select("start", "end").sort(pl.all()).to_numpy().tobytes()).hexdigest()


def experiment_scores(enhancers: pl.DataFrame, experiments: Iterable[Experiment]) -> pl.DataFrame:
    """One row per experiment, with the enhancers that its peaks touch. One experiment is in memory at a time."""
    index, rows = EnhancerIndex(enhancers), [pl.DataFrame()]
    for experiment in experiments:
        scores = enhancer_scores(index, experiment)
        touched = np.flatnonzero(scores > 0)
        row = {
            "target": experiment.target.upper(),
            "assay": "histone" if _HISTONE.match(experiment.target) else "tf",
            "contents": [_content(data) for data in (experiment.peaks, experiment.signal) if data is not None],
            "enhancer_rows": pl.Series(touched, dtype=pl.UInt32),
            "scores": pl.Series(scores[touched]),
        }
        rows.append(pl.DataFrame({name: [value] for name, value in row.items()}))
    return pl.concat(rows, how="diagonal")


def unread_by_model(experiments: pl.DataFrame, tracks: Iterable[Replicates]) -> pl.DataFrame:
    """Hubs are bound to be active in the files that their model read, so those cannot test them."""
    read = [_content(track) for replicates in tracks for track in replicates]
    return experiments.filter(~pl.col("contents").list.eval(pl.element().is_in(read)).list.any())


def activity_counts(enhancers: pl.DataFrame, experiments: pl.DataFrame) -> pl.DataFrame:
    """For each enhancer and kind of ChIP-seq: in how many experiments, and of how many targets, it is active."""
    tables = []
    for (assay,), of_assay in sorted(experiments.partition_by("assay", as_dict=True).items()):
        active, targets, best = np.zeros((3, enhancers.height))
        for of_target in of_assay.partition_by("target"):
            before = active.copy()
            for touched, scores in zip(of_target["enhancer_rows"], of_target["scores"], strict=True):
                rows = touched.to_numpy()
                active[rows] += scores.to_numpy() > 1
                best[rows] = np.maximum(best[rows], scores.to_numpy())
            targets += active > before
        counts = {"experiments": pl.Series(active), "targets": pl.Series(targets), "best_score": pl.Series(best)}
        tables.append(enhancers.select("enhancer_id", assay=pl.lit(assay), **counts))
    return pl.concat(tables) if tables else pl.DataFrame(schema={"enhancer_id": pl.String})


def comparison_groups(
    enhancers: pl.DataFrame,
    nodes: pl.DataFrame,
    hubs: pl.DataFrame,
    candidate_hubs: pl.DataFrame,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """The two kinds of hub, and as many non-hubs: at random, and matched on density. None is a promoter."""
    index = EnhancerIndex(enhancers)
    predicted, candidate = (index.numbers(table["enhancer_id"]) for table in (hubs, candidate_hubs))
    rivals = nodes.filter(pl.col("kind").ne_missing(PROMOTER)).join(hubs, on="element", how="anti")
    rivals = rivals.sort("enhancer_id")[rng.permutation(rivals.height)].filter(pl.col("element").is_first_distinct())
    others = index.numbers(rivals["enhancer_id"])
    first, stop = index.within(centred(enhancers, _DENSITY_WIDTH))
    density, taken = stop - first, np.zeros(len(others), bool)
    for level, count in zip(*np.unique(density[predicted], return_counts=True), strict=True):
        closest = np.argsort(np.where(taken, np.inf, np.abs(density[others] - level)), kind="stable")[:count]
        taken[closest] = True
    in_neither = others[~rivals["element"].is_in(candidate_hubs["element"].implode()).to_numpy()]
    groups = {
        PREDICTED: predicted,
        "candidate_hubs": candidate,
        "random_non_hubs": rng.permutation(in_neither)[: len(predicted)],
        "density_matched_non_hubs": others[taken],
    }
    return pl.concat(
        enhancers[np.sort(rows)].select("enhancer_id", group=pl.lit(name)) for name, rows in groups.items()
    )


def group_activity(
    enhancers: pl.DataFrame,
    nodes: pl.DataFrame,
    contacts: pl.DataFrame,
    pairs: pl.DataFrame,
    network_hubs: pl.DataFrame,
    experiments: pl.DataFrame,
    fraction: float,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """The activity of the paper's hubs, which go by predicted contacts alone, and of the groups to compare."""
    hubs, candidate_hubs = (network.top_share(table.filter(kind="mvm"), nodes, fraction) for table in (contacts, pairs))
    no_hubs = nodes.join(network_hubs, on="element", how="anti")
    groups = comparison_groups(enhancers, no_hubs, hubs, candidate_hubs, rng)
    return groups.join(activity_counts(enhancers, experiments), on="enhancer_id", maintain_order="left_right")


def compare_groups(activity: pl.DataFrame, enhancers: pl.DataFrame, resamples: int) -> pl.DataFrame:
    """One-sided rank-sum tests that predicted hubs are the more active.

    Hubs come in clusters that share their peaks, so the test resamples stretches of the genome. The paper's test,
    which takes each enhancer to be independent, is given beside it.
    """
    index, rows = EnhancerIndex(enhancers), []
    for (assay,), table in activity.group_by("assay", maintain_order=True):
        hubs = table.filter(group=PREDICTED)
        for (group,), other in table.filter(pl.col("group") != PREDICTED).group_by("group", maintain_order=True):
            both = pl.concat([hubs, other])
            is_hub, stretch = np.arange(both.height) < hubs.height, stretches(index, index.numbers(both["enhancer_id"]))
            for measure in ("experiments", "targets"):
                values = both[measure].to_numpy()
                rows.append(
                    {"assay": assay, "measure": measure, "against": group}
                    | {"hub_mean": hubs[measure].mean(), "other_mean": other[measure].mean()}
                    | {"paper_p_value": stats.rank_sum_test(values[is_hub], values[~is_hub])["p_value"]}
                    | stats.clustered_rank_sum_test(is_hub, values, stretch, resamples)
                )
    return pl.DataFrame(rows)
