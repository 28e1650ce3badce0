"""The motifs that the contact model has learned."""

import numpy as np
import polars as pl

from enhancer_assets.assets.contact_models import ModelWindows
from enhancer_assets.assets.keys import NeededFasta
from enhancer_assets.assets.steps import CELL_LINE, Group
from enhancer_assets.contacts import learned_motifs
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.formats.motifs import write_meme
from enhancer_assets.motifs.kernels import match_known
from enhancer_assets.motifs.library import jaspar
from enhancer_assets.storage.schemas import contacts as tables

group = Group("contacts_4_motifs")


def _meme_file(table: pl.DataFrame, cell_line: str) -> dict[str, bytes]:
    named = table.select(pl.format("kernel{}", "kernel"), "sites", "matrix")
    return {f"exports/{cell_line}.kernels.meme": write_meme(named.iter_rows()).encode()}


@group.asset(tables.KernelMatrices, by=CELL_LINE, exports=_meme_file)
def kernel_matrices(
    contact_model: ModelFile,
    windows: ModelWindows,
    enhancer_pairs: pl.DataFrame,
    rng: np.random.Generator,
    _: NeededFasta,
) -> pl.DataFrame:
    """One row per first-layer kernel, as a position weight matrix. Empty for a model with no kernels."""
    return learned_motifs.kernel_table(contact_model, windows, enhancer_pairs, rng)


@group.asset(tables.KernelMotifs, by=CELL_LINE)
def kernel_motifs(kernel_matrices: pl.DataFrame) -> pl.DataFrame:
    """One row per kernel and JASPAR motif that Tomtom matches at q < 0.1."""
    return match_known(kernel_matrices, jaspar())


@group.asset(tables.CellLineTfs)
def cell_line_tfs(kernel_motifs: pl.DataFrame) -> pl.DataFrame:
    """One row per cell line and transcription factor whose motif its model relies on."""
    return learned_motifs.by_cell_line(kernel_motifs)
