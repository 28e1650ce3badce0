"""How many held-out enhancers each method finds in their 1 Mb flanks, at equal coverage."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import INTERVAL, centred, merge, overlaps_any, tile
from enhancer_assets.study import Recipe
from enhancer_assets.tissues.features import Evidence, is_peak
from enhancer_assets.tissues.regions import IS_POSITIVE, WIDTH
from enhancer_assets.tissues.tissue_model import CONTROL, TissueModel

SPLITS, TEST_SHARE, FLANK = 10, 23 / 83, 1_000_000


def recovery(
    measured: pl.DataFrame,
    scales: pl.DataFrame,
    recipes: Sequence[Recipe],
    evidence: Evidence,
    genome: Genome,
    reference: str,
    rivals: Mapping[str, pl.DataFrame],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """For each rival set of peaks, each model may call as many 1 kb windows as that rival touches."""
    elements = (
        measured.filter(IS_POSITIVE)
        .group_by("element", maintain_order=True)
        .agg(pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max())
    )
    length = pl.col("chrom").replace_strict(genome.lengths)
    flanks = centred(elements, FLANK).with_columns(pl.col("start", "end").clip(0, length) // WIDTH * WIDTH)
    windows = evidence.measure(tile(merge(flanks), WIDTH, WIDTH))
    calls = {name: overlaps_any(windows, peaks) for name, peaks in rivals.items()}
    if reference in scales["track"]:
        calls[f"{reference} peaks"] = windows.select(is_peak(reference, scales)).to_series().to_numpy()

    rows = []
    for split in range(SPLITS if calls else 0):
        held = rng.permutation(elements.height) < round(TEST_SHARE * elements.height)
        tested, inside = elements.filter(held), overlaps_any(windows, flanks.filter(held))
        training, nearby = measured.filter(~overlaps_any(measured, tested)), windows.filter(inside)
        rankings = {}
        for recipe in (*recipes, CONTROL):
            score = TissueModel.fit(recipe, training, scales, int(rng.integers(2**31)), calibrate=False).score(nearby)
            rankings[recipe.model] = np.lexsort((rng.random(len(score)), -score))
        for rival, called in calls.items():
            own = np.flatnonzero(called[inside])
            for method, chosen in (
                {rival: own} | {name: order[: len(own)] for name, order in rankings.items()}
            ).items():
                found = int(overlaps_any(tested, nearby.select(INTERVAL)[chosen]).sum())
                rows.append(
                    {
                        "split": split,
                        "coverage_of": rival,
                        "method": method,
                        "windows": len(own),
                        "tested": tested.height,
                        "recovered": found,
                    }
                )
    return pl.DataFrame(rows)
