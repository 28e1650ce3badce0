"""Simulated cell lines. Each has its own motif, which makes enhancers active, and active enhancers meet."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

from enhancer_assets.genome.intervals import Axis, expand_ranges, nearest
from enhancer_assets.motifs.library import jaspar
from enhancer_assets.simulate.tracks import spans, write_peaks, write_profiles
from enhancer_assets.simulate.world import World

DRIVERS = ("Spi1", "HNF4A", "CEBPA", "TEAD1", "RUNX3", "POU5F1", "IRF4")
_CARRIERS, _COPIES = 0.3, 3
_FALSE_LOOPS = 0.03
_SUMMITS = np.array([-600, -360, -120, 120, 360, 600])  # enhancers that open alike meet more often
_TARGETS = ("H3K27ac", "H3K4me2", "H3K4me3", "H3K9ac", *(f"SIMTF{number}" for number in range(1, 7)))


@dataclass(frozen=True)
class CellLine:
    name: str
    files: dict[str, str]  # by their keys in the study
    activity: np.ndarray


def _loops(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return one.select(pl.all().name.suffix("1")).hstack(other.select(pl.all().name.suffix("2")))


def _true_contacts(
    world: World, drive: np.ndarray, summit: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of enhancers in loops, and which of them are real."""
    enhancers, site = world.enhancers, world.enhancers["site"].to_numpy()
    position = Axis(enhancers).offset(enhancers["chrom"]) + enhancers["middle"].to_numpy()
    first, second = expand_ranges(
        np.searchsorted(site, site, "right"), np.searchsorted(position, position + world.size.max_distance)
    )
    log_odds = -np.log(position[second] - position[first])
    if world.planted:
        log_odds += drive[first] + drive[second] + 1.0 * (summit[first] == summit[second])
    alone = np.bincount(site)[site] == 1
    single = log_odds[alone[first] & alone[second]]
    wanted = min(world.size.single_pairs, 0.6 * len(single))
    chance = expit(log_odds + brentq(lambda base: expit(single + base).sum() - wanted, -50, 50))
    real = rng.random(len(first)) < chance
    looped = real | (rng.random(len(first)) < _FALSE_LOOPS * chance.mean())
    return first[looped], second[looped], real[looped]


def _write_validation(world: World, name: str, first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> str:
    """Narrow loops over some real pairs; for some, both enhancers also loop to one promoter."""
    seen, shared = rng.random(len(first)) < 0.3, rng.random(len(first)) < 0.1 * world.planted
    narrow = spans(world.enhancers, 150)
    promoters = nearest(world.enhancers[first[shared]].select("chrom", at="middle"), world.genes, "at", "middle")
    loops = [_loops(narrow[first[seen]], narrow[second[seen]])]
    loops += [_loops(narrow[end[shared]], spans(promoters, 500)) for end in (first, second)]
    return world.write(f"{name}.chia_pet.bedpe", pl.concat(loops))


def simulate_cell_line(world: World, number: int, regulatory: pl.DataFrame | None) -> CellLine:
    """`regulatory` holds enhancers (`enhancer`, a row number) and the promoters (`target`) that they loop to."""
    name, tf = f"Sim{chr(ord('A') + number)}", DRIVERS[number % len(DRIVERS)]
    rng, enhancers, count = world.rng(name), world.enhancers, world.enhancers.height
    carrier = rng.random(count) < _CARRIERS
    for copy in range(_COPIES * world.planted):
        # Each cell line and copy has its own stretch of the window, so no site overwrites another.
        stretch = -840 + 80 * (copy * len(DRIVERS) + number % len(DRIVERS))
        world.plant(tf, enhancers.filter(carrier), stretch + rng.integers(0, 50, carrier.sum()), rng)
    activity = 1.8 * carrier + rng.normal(0, 0.6, count)
    summit = rng.choice(_SUMMITS, count)
    first, second, real = _true_contacts(world, activity, summit, rng)

    site = enhancers["site"].to_numpy()
    anchors = (
        enhancers.group_by("site", maintain_order=True)
        .agg(pl.col("chrom").first(), start=pl.col("middle").min() - 1500, end=pl.col("middle").max() + 1500)
        .drop("site")
    )
    loops = [_loops(anchors[site[first]], anchors[site[second]])]
    # Loops to promoters that mean nothing, so that a loop alone does not give a target away.
    stray = np.flatnonzero(rng.random(count) < 0.25)
    aimed = enhancers[stray].select(
        "chrom", at=pl.col("middle") + pl.Series(rng.normal(0, 200_000, len(stray)).astype(int))
    )
    loops.append(_loops(anchors[site[stray]], spans(nearest(aimed, world.genes, "at", "middle"), 1500)))
    if regulatory is not None:
        loops.append(
            _loops(anchors[site[regulatory["enhancer"].to_numpy()]], spans(world.genes[regulatory["target"]], 1500))
        )

    ids = enhancers["enhancer_id"]
    world.truth(f"{name}.contacts", pl.DataFrame({"enhancer1": ids[first[real]], "enhancer2": ids[second[real]]}))
    degree = np.bincount(np.concatenate([first[real], second[real]]), minlength=count)
    world.truth(
        f"{name}.hubs",
        pl.DataFrame({"enhancer_id": ids, "degree": degree})
        .sort("degree", descending=True, maintain_order=True)
        .head(count // 10),
    )
    world.truth(f"{name}.motif", jaspar().filter(tf=tf).head(1).select("motif_id", "tf", "family"))

    def measured() -> np.ndarray:
        return np.exp(0.6 * activity + rng.normal(0.5, 0.8, count))

    files = {
        "loops": world.write(f"{name}.loops.bedpe", pl.concat(loops).unique(maintain_order=True)),
        "validation": _write_validation(world, name, first[real], second[real], rng),
        "tracks.DNase": write_profiles(world, f"{name}.DNase.bigWig", enhancers, 3 * measured(), summit, rng),
        "tracks.H3K27ac": write_peaks(world, f"{name}.H3K27ac.narrowPeak", enhancers, measured(), 700),
    }
    return CellLine(name, files, activity)


def write_experiments(world: World, cell_lines: list[CellLine]) -> str:
    """ChIP-seq peaks that favour active enhancers, and their manifest."""
    rows = []
    for cell_line in cell_lines:
        for target in _TARGETS:
            rng = world.rng("experiment", cell_line.name, target)
            height = np.exp(0.6 * cell_line.activity + rng.normal(-1, 1, world.enhancers.height))
            peaks = write_peaks(
                world, f"experiments/{cell_line.name}.{target}.narrowPeak", world.enhancers, height, 200
            )
            rows.append({"peaks": peaks, "cell_type": cell_line.name, "target": target})
    return world.write("experiments.tsv", pl.DataFrame(rows), header=True)
