"""The motifs that the contact model has learned."""

import polars as pl

from enhancer_assets.assets.contact_models import unread_by_model
from enhancer_assets.assets.declaration import cell_lines, file_asset, table_asset
from enhancer_assets.assets.files import FastaFiles
from enhancer_assets.assets.settings import Owner, Seed
from enhancer_assets.contacts import learned_motifs
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.formats.motifs import write_meme
from enhancer_assets.motifs.kernels import match_known
from enhancer_assets.motifs.library import jaspar
from enhancer_assets.storage.schemas import contacts as tables


@table_asset(tables.KernelMatrices, partitions_def=cell_lines, needs=[FastaFiles], ignores=unread_by_model)
def kernel_matrices(
    contact_model: ModelFile,
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame | None,
    enhancer_signal: pl.DataFrame | None,
    enhancer_pairs: pl.DataFrame,
    seed: Seed,
) -> pl.DataFrame:
    """One row per first-layer kernel, as a position weight matrix. Empty for a model with no kernels."""
    windows = Windows.of(enhancers, enhancer_sequences, enhancer_signal)
    return learned_motifs.kernel_table(contact_model, windows, enhancer_pairs, seed.stream("kernel_matrices"))


@file_asset(partitions_def=cell_lines, follows=kernel_matrices)
def kernel_exports(kernel_matrices: pl.DataFrame, owner: Owner) -> dict[str, bytes]:
    """The kernels as MEME motifs."""
    named = kernel_matrices.select(pl.format("kernel{}", "kernel"), "sites", "matrix")
    return {f"exports/{owner.name}.kernels.meme": write_meme(named.iter_rows()).encode()}


@table_asset(tables.KernelMotifs, partitions_def=cell_lines)
def kernel_motifs(kernel_matrices: pl.DataFrame) -> pl.DataFrame:
    """One row per kernel and JASPAR motif that Tomtom matches at q < 0.1."""
    return match_known(kernel_matrices, jaspar())


@table_asset(tables.CellLineTfs)
def cell_line_tfs(kernel_motifs: pl.DataFrame) -> pl.DataFrame:
    """One row per cell line and transcription factor whose motif its model relies on."""
    return learned_motifs.by_cell_line(kernel_motifs)
