"""DuckDB views over the tables, in `catalog.duckdb` or in memory."""

import glob
from collections import defaultdict
from collections.abc import Mapping

import duckdb
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing
from enhancer_assets.storage.folder import Record, ResultsFolder

CATALOG = "catalog.duckdb"
# Until the comparison is built, these views show the chosen model and its controls.
_STAND_INS = {"heldout_predictions": "contact_heldout", "model_comparison": "contact_accuracy"}


def table_files(folder: ResultsFolder, records: Mapping[str, Record]) -> dict[str, list[str]]:
    files: dict[str, list[str]] = defaultdict(list)
    for task, record in records.items():
        for name in record.files:
            if name.endswith(".parquet"):
                files[task.split("/")[0]].append(str(folder.root / name))
    return files


def read_tables(folder: ResultsFolder, records: Mapping[str, Record]) -> dict[str, pl.LazyFrame]:
    return {
        name: pl.concat((pl.scan_parquet(path, glob=False) for path in paths), how="diagonal")
        for name, paths in table_files(folder, records).items()
    }


def _add_views(connection: duckdb.DuckDBPyConnection, folder: ResultsFolder) -> None:
    intact = {task: record for task, record in folder.records() if folder.is_intact(record)}
    files = table_files(folder, intact)
    for name, paths in ({view: files[table] for view, table in _STAND_INS.items() if table in files} | files).items():
        literal = [glob.escape(path) for path in paths]
        connection.read_parquet(literal, union_by_name=True, hive_partitioning=False).create_view(name)


def publish(folder: ResultsFolder) -> None:
    """Swaps in a new catalog, which a shell that has the old one open does not notice or hinder."""
    with folder.lock(CATALOG), replacing(folder.root / CATALOG) as temporary, duckdb.connect(temporary) as connection:
        _add_views(connection, folder)


def warnings_for(folder: ResultsFolder) -> list[str]:
    warnings = []
    if not folder.manifest().get("complete"):
        warnings.append("The last run did not finish, so results may be missing or older than their inputs.")
    if behind := sorted({task.split("/")[0] for task in folder.current()[1]}):
        warnings.append(f"These are damaged or out of date until the next `enhancer-assets run`: {', '.join(behind)}.")
    return warnings


def connect(folder: ResultsFolder) -> duckdb.DuckDBPyConnection:
    if not folder.manifest():
        raise InputError(f"{folder.root} holds no results. Build them with `enhancer-assets run`, or give --results.")
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(folder.cache / "duckdb")}
    )
    _add_views(connection, folder)
    return connection
