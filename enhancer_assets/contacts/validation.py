"""The mvm predictions against independent loops, which no model is trained or tuned on."""

from typing import Any

import numpy as np
import polars as pl

from enhancer_assets import stats
from enhancer_assets.contacts.controls import activity
from enhancer_assets.contacts.evaluation import neighbourhoods
from enhancer_assets.contacts.negatives import MATCHED_BINS, PairSpace, distance_strata
from enhancer_assets.contacts.pairs import EnhancerIndex, among, distinct
from enhancer_assets.contacts.promoter_links import looped_promoters
from enhancer_assets.contacts.windows import Windows

_LARGEST_URN = 10**9 - 1  # NumPy's limit; past it the chance of a hit is nil either way


def _sharing_a_promoter(index: EnhancerIndex, loops: pl.DataFrame, genes: pl.DataFrame) -> np.ndarray:
    links = looped_promoters(index.table.with_row_index("number"), "number", loops, genes).cast({"number": pl.Int64})
    both = links.join(links, on="gene_id").filter(pl.col("number") < pl.col("number_right"))
    return distinct(index.key(both["number"].to_numpy(), both["number_right"].to_numpy()))


def _hits_in_random_groups(hits: int, population: int, size: int, groups: int, rng: np.random.Generator) -> np.ndarray:
    # The number of hits in a group drawn without replacement is hypergeometric, so no group is built.
    return rng.hypergeometric(hits, min(population - hits, _LARGEST_URN), size, groups)


def group_overlaps(
    predictions: pl.DataFrame,
    enhancers: pl.DataFrame,
    loops: pl.DataFrame,
    genes: pl.DataFrame | None,
    groups: int,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Supported pairs in the predicted group, and in random groups of candidates or of distance-matched pairs."""
    index = EnhancerIndex(enhancers)
    candidates, predicted = index.keys(predictions), index.keys(predictions.filter("predicted"))
    supported = {"chia_pet": distinct(index.bags(loops).key)}
    if genes is not None:
        supported["shared_promoter"] = _sharing_a_promoter(index, loops, genes)
    if len(predicted) < stats.MIN_OBSERVATIONS:
        declined = {"group": "predicted", "pairs": len(predicted)} | stats.too_few(len(predicted), "predicted pairs")
        return pl.DataFrame([{"evidence": evidence} | declined for evidence in supported])
    strata = [
        (low, high, len(keys), PairSpace(index, low, high).size)
        for low, high, keys in distance_strata(index, predicted, MATCHED_BINS)
    ]
    rows: list[dict[str, Any]] = []
    for evidence, keys in supported.items():
        observed, distance = int(among(predicted, keys).sum()), index.distance(keys)
        by_stratum = [
            _hits_in_random_groups(((distance >= low) & (distance < high)).sum(), population, size, groups, rng)
            for low, high, size, population in strata
        ]
        of_candidates = _hits_in_random_groups(
            among(candidates, keys).sum(), len(candidates), len(predicted), groups, rng
        )
        common = {"evidence": evidence, "pairs": len(predicted)}
        rows.append(common | {"group": "predicted", "supported": float(observed)})
        for group, counts in (("candidate", of_candidates), ("distance_matched", np.sum(by_stratum, axis=0))):
            low, high = np.quantile(counts, [0.025, 0.975])
            p_value = (1 + (counts >= observed).sum()) / (1 + groups)
            rows.append(
                common
                | {
                    "group": group,
                    "supported": counts.mean(),
                    "supported_low": low,
                    "supported_high": high,
                    "p_value": p_value,
                }
            )
    return pl.DataFrame(rows)


def ranking_accuracy(predictions: pl.DataFrame, model: str, windows: Windows, loops: pl.DataFrame) -> pl.DataFrame:
    """How well the probabilities find the candidates that the loops hold, beside the untrained rule."""
    index = windows.index
    keys = index.keys(predictions)
    label, cluster = among(keys, distinct(index.bags(loops).key)), neighbourhoods(index, predictions)
    if label.sum() < stats.MIN_OBSERVATIONS:
        return pl.DataFrame([{"model": model, "note": stats.too_few(label.sum(), "validated candidates")["note"]}])
    # Without tracks, the rule is one over distance.
    control, rule = "activity" if windows.tracks else "distance", activity(windows, *index.ends(keys))
    return pl.DataFrame(
        [
            {"model": model, "control": control}
            | stats.accuracy(label, predictions["probability"].to_numpy(), cluster, rule),
            {"model": control} | stats.accuracy(label, rule, cluster),
        ]
    )
