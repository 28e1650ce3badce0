"""What came of reading the input files."""

import polars as pl

from enhancer_assets.assets.declaration import table_asset
from enhancer_assets.assets.files import AllFiles
from enhancer_assets.formats.accounting import few_rejected, final_readings
from enhancer_assets.storage.schemas import annotation as tables


@table_asset(tables.InputFiles, check=few_rejected)
def input_files(gwas_seeds: pl.DataFrame | None, all_files: AllFiles) -> pl.DataFrame:
    """One row per input file: what it was taken to be, which columns were read, and how many rows it kept."""
    readings = final_readings(all_files.read(), gwas_seeds)
    return pl.DataFrame([reading.summary for reading in readings], infer_schema_length=None)


@table_asset(tables.RejectedRows, after=[input_files])
def rejected_rows(gwas_seeds: pl.DataFrame | None, all_files: AllFiles) -> pl.DataFrame:
    """One row per line of an input that could not be used, with the reason."""
    readings = final_readings(all_files.read(), gwas_seeds)
    return pl.concat(reading.rejected for reading in readings).sort("source", "kind", "line", "reason")
