"""The 1 kb regions that a tissue model learns from and is tested on."""

import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import coordinate_id
from enhancer_assets.formats.vista import tissue_label
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.folds import genomic_folds
from enhancer_assets.genome.genes import promoters
from enhancer_assets.genome.intervals import INTERVAL, overlaps_any, random_regions, tile

WIDTH, STEP = 1000, 500
PAPER_RANDOM, PAPER_PROMOTERS = 1000, 250
TRAINING_RANDOM, TEST_RANDOM, SCALING_RANDOM = 4000, 2000, 40_000
MIN_POSITIVES = 10

IS_POSITIVE = pl.col("status") == "positive"
IS_TESTED = pl.col("status").is_in(["positive", "other_tissue", "negative", "random"])


def elements_for(files: list[pl.DataFrame], tissue: str, label: str | None) -> pl.DataFrame:
    """Validated elements as `positive`, `other_tissue` or `negative` for one tissue."""
    wanted, table = tissue_label(label or tissue), pl.concat(files, how="diagonal")
    in_tissue = pl.col("tissues").list.contains(wanted).fill_null(True)
    status = (
        pl.when(pl.col("verdict") == "negative")
        .then(pl.lit("negative"))
        .when(in_tissue)
        .then(pl.lit("positive"))
        .otherwise(pl.lit("other_tissue"))
    )
    elements = (
        table.with_columns(status=status)
        .sort(~IS_POSITIVE, *INTERVAL, "element")
        .unique("element", keep="first", maintain_order=True)
    )
    if (count := elements.filter(IS_POSITIVE).height) < MIN_POSITIVES:
        labels = ", ".join(table["tissues"].explode().drop_nulls().unique().sort())
        hint = f"set tissues.{tissue}.label to one of: {labels}" if labels else "add elements"
        raise InputError(
            f"tissues.{tissue}.validated has {count} enhancers of {wanted!r} on the study's chromosomes, and "
            f"{MIN_POSITIVES} are needed to train. Add chromosomes, or {hint}."
        )
    return elements.select("element", *INTERVAL, "status").sort(*INTERVAL, "element")


def background(genome: Genome, count: int, avoid: list[pl.DataFrame], rng: np.random.Generator) -> pl.DataFrame:
    nowhere = pl.DataFrame(schema={"chrom": pl.String, "start": pl.Int64, "end": pl.Int64})
    return random_regions(
        genome.sizes, count, WIDTH, pl.concat([nowhere, *(table.select(INTERVAL) for table in avoid)]), rng
    )


def study_regions(
    elements: pl.DataFrame,
    genome: Genome,
    genes: pl.DataFrame | None,
    no_background: list[pl.DataFrame],
    folds: int,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Elements' windows, `background` and `promoter` negatives to train on, and fresh `random` ones to test.

    `draw` numbers the sampled regions, so that the first n of a kind are a random sample of that kind.
    """
    sampled = {"background": background(genome, TRAINING_RANDOM, [elements, *no_background], rng)}
    if genes is not None:
        starts = promoters(genes, WIDTH).unique(INTERVAL, maintain_order=True)
        starts = starts.filter(~overlaps_any(starts, elements), pl.col("start") >= 0)
        sampled["promoter"] = starts[rng.permutation(starts.height)[: PAPER_RANDOM + PAPER_PROMOTERS]].select(INTERVAL)
    sampled["random"] = background(genome, TEST_RANDOM, [elements, *no_background, *sampled.values()], rng)
    drawn = (
        table.with_columns(element=coordinate_id(), status=pl.lit(status), draw=pl.int_range(pl.len()))
        for status, table in sampled.items()
    )
    whole = pl.concat([elements, *drawn], how="diagonal")
    # Folds go by whole elements, because their windows overlap.
    whole = whole.with_columns(fold=genomic_folds(whole, whole.select(IS_POSITIVE).to_series().to_numpy(), folds))
    return tile(whole, WIDTH, STEP)


def paper_training_set(
    regions: pl.DataFrame, promoter_count: int = PAPER_PROMOTERS, random_count: int = PAPER_RANDOM
) -> pl.DataFrame:
    status, draw = pl.col("status"), pl.col("draw")
    return regions.filter(
        IS_POSITIVE
        | ((status == "background") & (draw < random_count))
        | ((status == "promoter") & (draw < promoter_count))
    )


def labels(regions: pl.DataFrame) -> np.ndarray:
    return regions.select(IS_POSITIVE).to_series().to_numpy()


def inner_folds(regions: pl.DataFrame, folds: int = 3) -> np.ndarray:
    """Folds within a training set, for tuning and calibration, that keep an element's windows together."""
    whole = regions.group_by("element", maintain_order=True).agg(
        pl.col("chrom").first(), pl.col("start").min(), pl.col("end").max(), positive=IS_POSITIVE.any()
    )
    fold = genomic_folds(whole, whole["positive"].to_numpy(), folds)
    return regions["element"].replace_strict(whole["element"], fold).to_numpy()
