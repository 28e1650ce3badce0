"""Training, loading and applying the contact model that a study names."""

import numpy as np
import polars as pl

from enhancer_assets.contacts.controls import Control
from enhancer_assets.contacts.interface import ContactModel, Examples, Fitting, Scorer
from enhancer_assets.contacts.negatives import NOTHING
from enhancer_assets.contacts.pairs import Bags
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.errors import InputError
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.study import CONTROLS, Recipe

MIN_TRAINING_PAIRS = 50
_KEY_OF_INPUT = {"sequence": "genome.fasta", "tracks": "cell_lines.<name>.tracks"}


def _model_class(name: str) -> type[ContactModel]:
    # Imported on demand: TensorFlow takes seconds.
    if name == "multi_instance":
        from enhancer_assets.contacts.multi_instance.predictor import MultiInstance

        return MultiInstance
    if name in ("encontact", "speid"):
        from enhancer_assets.contacts.encontact.classifier import EnContact

        return EnContact
    from enhancer_assets.contacts.kmers import KmerModel

    return KmerModel


def can_train(recipe: Recipe, available: set[str]) -> bool:
    return not recipe.inputs or bool(available & set(recipe.inputs))


def check_trainable(
    cell_line: str, recipe: Recipe, available: set[str], pairs: pl.DataFrame, negatives: pl.DataFrame
) -> str:
    if not can_train(recipe, available):
        keys = " or ".join(_KEY_OF_INPUT[name] for name in recipe.inputs).replace("<name>", cell_line)
        raise InputError(f"{recipe.model} has nothing to learn from in {cell_line}. Add {keys}.")
    positives = pairs.filter(kind="1v1").height
    if min(positives, negatives.height) < MIN_TRAINING_PAIRS:
        raise InputError(
            f"cell_lines.{cell_line}.loops give too few pairs to train on: {positives} 1v1 pairs and "
            f"{negatives.height} negatives, where {MIN_TRAINING_PAIRS} of each are needed. Add loops or chromosomes, "
            "loosen `max_q` or `min_count`, and check that loops and enhancers are on one assembly."
        )
    return f"{positives:,} 1v1 pairs are enough to train {recipe.model}"


def examples_of(windows: Windows, loops: pl.DataFrame, pairs: pl.DataFrame, negatives: pl.DataFrame) -> Examples:
    index = windows.index
    keys = [index.keys(table) for table in (pairs.filter(kind="1v1"), negatives)]
    label = np.repeat([1, 0], [len(part) for part in keys])
    return Examples(windows, np.concatenate(keys), label, index.bags(loops), np.ones(index.count, bool), NOTHING)


def fit(recipe: Recipe, examples: Examples, fitting: Fitting) -> Scorer:
    return (Control if recipe.model in CONTROLS else _model_class(recipe.model)).fit(recipe, examples, fitting)


def train(recipe: Recipe, examples: Examples, loops: pl.DataFrame, fitting: Fitting, assembly: str) -> ModelFile:
    reads = sorted(examples.windows.available & set(recipe.inputs))
    card = recipe.model_dump() | {"inputs": reads, "assembly": assembly, "seed": fitting.seed}
    model = _model_class(recipe.model).fit(recipe, examples, fitting)
    return model.fitted_to_loops(examples, loops, fitting.seed).dump(card)


def load(file: ModelFile) -> ContactModel:
    return _model_class(file.card["model"]).load(file)


def predict_candidates(
    file: ModelFile, windows: Windows, loops: pl.DataFrame, pairs: pl.DataFrame, threshold: float
) -> pl.DataFrame:
    """Each mvm candidate's probability, its standing in its loops, and those loops."""
    index, bags = windows.index, windows.index.bags(loops)
    candidates = pairs.filter(kind="mvm").select("enhancer1", "enhancer2", "distance")
    keys = index.keys(candidates)
    scored = candidates.with_columns(
        key=keys, probability=load(file).candidate_probabilities(windows, loops, bags, keys)
    )
    standing = _standing_in_loops(scored, bags, loops)
    return scored.join(standing, on="key", maintain_order="left").with_columns(
        predicted=pl.col("probability") > threshold
    )


def _standing_in_loops(scored: pl.DataFrame, bags: Bags, loops: pl.DataFrame) -> pl.DataFrame:
    name = pl.format("{}:{}-{}|{}-{}", "chrom1", "start1", "end1", "start2", "end2")
    members = (
        pl.LazyFrame({"bag": bags.bag, "key": bags.key})
        .join(scored.lazy().select("key", "probability"), on="key", how="left")
        # A member with no probability is a 1v1 pair, which is known to be real.
        .with_columns(
            rank=pl.col("probability").fill_null(2).rank("min", descending=True).over("bag"), size=pl.len().over("bag")
        )
        .drop_nulls("probability")
    )
    return (
        members.join(loops.lazy().select(loop=name, bag=pl.Series(bags.of_loop)), on="bag", maintain_order="right")
        .group_by("key")
        .agg(loop_rank=pl.col("rank").min(), loop_candidates=pl.col("size").min(), loops=pl.col("loop"))
        .collect()
    )
