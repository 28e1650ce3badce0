"""The motifs in a contact model's first layer, and how much each matters to it."""

import numpy as np
import polars as pl

from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.motifs.kernels import kernel_matrices

INFLUENTIAL_SHARE = 0.25  # of the strongest kernel's effect
_SEQUENCES = 400
_BEST_MATCHES = 10


def kernel_table(file: ModelFile, windows: Windows, pairs: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each kernel's matrix over enhancers of 1v1 pairs.

    A kernel that starts from JASPAR matches JASPAR whatever the data, so only its effect is a finding.
    """
    model = chosen_model.load(file)
    if (kernels := model.kernels()) is None:
        return pl.DataFrame()
    keys = rng.permutation(windows.index.keys(pairs.filter(kind="1v1")))
    enhancers = rng.permutation(np.unique(windows.index.ends(keys)))[:_SEQUENCES]
    effects = model.kernel_effects(windows, keys)
    table = kernel_matrices(kernels, windows.sequence[enhancers])
    effect = effects[table["kernel"].to_numpy()].astype(float)
    return table.with_columns(effect=effect, influential=effect > INFLUENTIAL_SHARE * np.abs(effects).max())


def by_cell_line(matches: pl.DataFrame) -> pl.DataFrame:
    """The TFs that influential kernels match best, each `specific` if it is found in no other cell line."""
    return (
        matches.filter("influential", pl.col("match_rank") <= _BEST_MATCHES)
        .group_by("cell_line", "tf")
        .agg(pl.col("family").min(), pl.col("effect").max(), pl.col("q_value").min())
        .with_columns(specific=pl.len().over("tf") == 1)
        .sort("cell_line", -pl.col("effect"), "q_value", "tf")
    )
