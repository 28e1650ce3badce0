"""The mvm predictions against independent loops, which no model is trained or tuned on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.contacts import controls, evaluation
from enhancer_assets.contacts.negatives import MATCHED_BINS, PairSpace, distance_strata
from enhancer_assets.contacts.pairs import EnhancerIndex, among, distinct
from enhancer_assets.contacts.promoter_links import looped_promoters
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.genome.intervals import expand_ranges
from enhancer_assets.study import CONTROLS


def _sharing_a_promoter(index: EnhancerIndex, loops: pl.DataFrame, genes: pl.DataFrame) -> np.ndarray:
    links = looped_promoters(index.table.with_row_index("number"), "number", loops, genes).cast({"number": pl.Int64})
    both = links.join(links, on="gene_id").filter(pl.col("number") < pl.col("number_right"))
    return distinct(index.key(both["number"].to_numpy(), both["number_right"].to_numpy()))


def _against_random_groups(
    observed: np.ndarray, sizes: np.ndarray, hits: np.ndarray, population: np.ndarray, samples: np.ndarray
) -> dict[str, Any]:
    """Compares the supported pairs with the number that random groups of the same size would hold.

    All are counts by stretch of the genome, the last three for each stratum that a group is drawn from. One loop
    supports many pairs, so the spread comes from `samples` of whole stretches.
    """
    weights = np.vstack([np.ones(len(observed)), samples])
    expected = ((weights @ sizes) * (weights @ hits) / (weights @ population).clip(1)).sum(axis=1)
    excess = weights @ observed - expected
    low, high = (expected[0] + np.quantile(excess[1:] - excess[0], [0.025, 0.975])).clip(0)
    p_value = stats.bootstrap_p(excess[0], excess[1:])
    return {"supported": expected[0], "supported_low": low, "supported_high": high, "p_value": p_value}


def group_overlaps(
    predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    loops: pl.DataFrame,
    genes: pl.DataFrame | None,
    resamples: int,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Supported pairs in the predicted group, and in random groups of candidates or of distance-matched pairs."""
    index = EnhancerIndex(enhancers)
    candidates, predicted = index.keys(predictions), index.keys(predictions.filter("predicted"))
    supported = {"chia_pet": distinct(index.bags(loops).key)}
    if genes is not None:
        supported["shared_promoter"] = _sharing_a_promoter(index, loops, genes)
    stretch = np.unique(evaluation.stretches(index, np.arange(index.count)), return_inverse=True)[1]

    def count(keys: np.ndarray) -> np.ndarray:
        return np.bincount(stretch[index.ends(keys)[0]], minlength=stretch[-1] + 1)

    if (places := int(np.count_nonzero(count(predicted)))) < stats.MIN_OBSERVATIONS:
        declined = {"group": "predicted", "pairs": len(predicted)} | stats.too_few(places, "Mb with predicted pairs")
        return pl.DataFrame([{"evidence": evidence} | declined for evidence in supported])
    strata = list(distance_strata(index, predicted, MATCHED_BINS))
    sizes = np.column_stack([count(keys) for _, _, keys in strata])
    population = np.column_stack(
        [np.bincount(stretch, PairSpace(index, low, high).partners) for low, high, _ in strata]
    )
    samples, rows = stats.cluster_draws(stretch[-1] + 1, resamples, rng), []
    for evidence, keys in supported.items():
        observed, distance = count(predicted[among(predicted, keys)]), index.distance(keys)
        hits = np.column_stack([count(keys[(distance >= low) & (distance < high)]) for low, high, _ in strata])
        size, held, offered = (
            count(part)[:, None] for part in (predicted, candidates[among(candidates, keys)], candidates)
        )
        groups = {
            "predicted": {"supported": float(observed.sum())},
            "candidate": _against_random_groups(observed, size, held, offered, samples),
            "distance_matched": _against_random_groups(observed, sizes, hits, population, samples),
        }
        rows += [{"evidence": evidence, "group": name, "pairs": len(predicted)} | row for name, row in groups.items()]
    return pl.DataFrame(rows)


def _within_loops(
    label: np.ndarray, scores: Mapping[str, np.ndarray], cluster: np.ndarray, loop: np.ndarray, member: np.ndarray
) -> pl.DataFrame:
    """Each scorer's mean accuracy over the loops that hold both a true and a false candidate."""
    by_loop = {name: stats.within_groups(label[member], score[member], loop) for name, score in scores.items()}
    loops = next(iter(by_loop.values()))["group"].to_numpy()
    if len(loops) < stats.MIN_OBSERVATIONS:
        return pl.DataFrame({"model": list(scores), "loops": len(loops)})
    aurocs = {name: table["auroc"].to_numpy() for name, table in by_loop.items()}
    best = max((name for name in scores if name in CONTROLS), key=lambda name: aurocs[name].mean())
    stretch = np.unique(cluster[member[np.searchsorted(loop, loops)]], return_inverse=True)[1]
    weights = stats.cluster_draws(stretch.max() + 1, stats.BOOTSTRAPS, np.random.default_rng(0))[:, stretch]

    def mean(name: str, values: np.ndarray) -> dict[str, Any]:
        return stats.with_interval(name, values.mean(), weights @ values / weights.sum(axis=1))

    return pl.DataFrame(
        {"model": name, "loops": len(loops), "within_control": best}
        | {"within_auprc": table["auprc"].mean(), "best_is_true": table["best"].mean()}
        | mean("within_auroc", aurocs[name])
        | mean("within_gain", aurocs[name] - aurocs[best])
        for name, table in by_loop.items()
    )


def ranking_accuracy(
    predictions: pl.DataFrame, model: str, windows: Windows, own_loops: pl.DataFrame, validation_loops: pl.DataFrame
) -> pl.DataFrame:
    """How well the probabilities find the candidates that validation loops hold, beside the untrained rules.

    Pooled over the genome, most comparisons are between loops. Within loops, they are between rivals for one loop.
    """
    index = windows.index
    keys = index.keys(predictions)
    label, ends = among(keys, distinct(index.bags(validation_loops).key)), index.ends(keys)
    if (fewer := min(label.sum(), (~label).sum())) < stats.MIN_OBSERVATIONS:
        note = stats.too_few(fewer, "candidates with, or without, validation")["note"]
        return pl.DataFrame([{"model": model, "note": note}])
    scores = {"activity": controls.activity(windows, *ends)} if windows.tracks else {}
    scores |= {"distance": -controls.distance_between(windows, *ends), "density": controls.isolation(windows, *ends)}
    scores = {model: predictions["probability"].to_numpy()} | scores
    cluster, bags, order = evaluation.stretches(index, ends[0]), index.bags(own_loops), np.argsort(keys)
    is_mvm = among(bags.key, keys[order])
    bag, member = bags.bag[is_mvm], order[np.searchsorted(keys[order], bags.key[is_mvm])]
    loop, rows = expand_ranges(np.searchsorted(bag, bags.of_loop), np.searchsorted(bag, bags.of_loop, "right"))
    within = _within_loops(label, scores, cluster, loop, member[rows])
    return evaluation.against_best_control(label, scores, cluster).join(within, on="model", maintain_order="left")


def verdict(accuracy: pl.DataFrame) -> tuple[bool, str]:
    """Whether the probabilities that the hubs come from beat their best control, and are no worse within loops."""
    if accuracy.is_empty():
        return True, "there are no validation loops to test the mvm probabilities on"
    beats, said = evaluation.verdict(accuracy, "AUROC of mvm candidates against validation loops")
    if (gain_high := evaluation.tested_model(accuracy)["within_gain_high"]) is None:
        return beats, said
    within = f"; within loops{', WORSE:' * (gain_high < 0)} {evaluation.beside_control(accuracy, 'within_')}"
    return beats and gain_high >= 0, said + within
