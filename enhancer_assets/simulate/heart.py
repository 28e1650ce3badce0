"""A simulated heart: its enhancers, the VISTA export that lists some, and marks that tell them imperfectly."""

import numpy as np
import polars as pl

from enhancer_assets.simulate.tracks import spans, write_peaks, write_profiles
from enhancer_assets.simulate.world import World

HEART_TFS = ("MEF2C", "GATA4")
_RESULTS = ("positive | heart[7/9]", "positive | forebrain[6/8] | limb[3/8]", "negative")
_ACTIVE_SHARE = 0.12


def simulate_heart(world: World, causal: np.ndarray) -> dict[str, str]:
    """`causal` numbers the enhancers that must be active in the heart. Returns files by their study keys."""
    rng, enhancers, elements = world.rng("heart"), world.enhancers, world.elements
    result = rng.permutation(elements.height) % len(_RESULTS)
    tested = spans(elements, rng.integers(600, 1500, elements.height))
    (world.folder / "vista.fa").write_text(
        "".join(
            f">Human|{chrom}:{start + 1}-{end} | element {number} | {_RESULTS[kind]}\nNNNN\n"
            for number, ((chrom, start, end), kind) in enumerate(zip(tested.iter_rows(), result, strict=True), 1)
        )
    )
    active = rng.random(enhancers.height) < _ACTIVE_SHARE
    active[causal] = True
    places = pl.concat(table.select("chrom", "middle") for table in (enhancers, elements, world.genes))
    is_enhancer = np.concatenate([active, result == 0, np.zeros(world.genes.height, bool)])
    is_promoter = np.arange(places.height) >= places.height - world.genes.height
    for at, tf in enumerate(HEART_TFS * 2 * world.planted):
        carriers = is_enhancer & (rng.random(places.height) < 0.7)
        # Between the stretches that the cell lines' motifs use.
        world.plant(tf, places.filter(carriers), np.full(carriers.sum(), -137 + 80 * at), rng)

    def mark(at_enhancers: float, at_promoters: float, base: float) -> np.ndarray:
        return np.exp(
            base + at_enhancers * is_enhancer + at_promoters * is_promoter + rng.normal(0, 0.8, places.height)
        )

    # P300 misses many enhancers and binds many other places, as the paper found.
    strays = places.with_columns(pl.col("middle") + 10_000)
    bound = np.where(rng.random(places.height) < np.where(is_enhancer, 0.35, 0.15), mark(0.3, 0, 2), 0)
    elsewhere = np.where(rng.random(places.height) < 0.3, mark(0, 0, 2), 0)
    open_sites = places.filter(rng.random(places.height) < np.where(is_enhancer, 0.5, 0.25))
    return {
        "validated": "vista.fa",
        "tracks.DNase": write_profiles(
            world, "heart.DNase.bigWig", places, mark(2.2, 2.6, 0), np.zeros(places.height), rng
        ),
        "tracks.H3K4me1": write_peaks(world, "heart.H3K4me1.narrowPeak", places, mark(2.2, -0.5, -0.7), 1200),
        "tracks.P300": write_peaks(
            world, "heart.P300.narrowPeak", pl.concat([places, strays]), np.concatenate([bound, elsewhere]), 500
        ),
        "compare_with.rival": world.write("heart.rival.bed", spans(open_sites, 300)),
    }
