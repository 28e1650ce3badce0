"""DuckDB views over the tables, in `catalog.duckdb` or in memory."""

import glob
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.records import Record, Records

CATALOG = "catalog.duckdb"
_FOR_OLDER_SHELLS: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}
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
    records = Records(folder)
    intact = {task: record for task, record in records if records.is_intact(record)}
    files = table_files(folder, intact)
    for name, paths in ({view: files[table] for view, table in _STAND_INS.items() if table in files} | files).items():
        literals = ", ".join(str(duckdb.ConstantExpression(glob.escape(path))) for path in paths)
        # In SQL, with `=`: DuckDB 1.0 cannot bind the `:=` options that the Python API would store.
        options = "union_by_name = true, hive_partitioning = false"
        view = duckdb.ColumnExpression(name)
        connection.execute(f"create view {view} as select * from read_parquet([{literals}], {options})")


def publish(folder: ResultsFolder) -> None:
    """Swaps in a new catalog, which a shell that has the old one open does not notice or hinder."""
    with (
        folder.lock(CATALOG),
        replacing(folder.root / CATALOG) as temporary,
        duckdb.connect(temporary, config=_FOR_OLDER_SHELLS) as connection,
    ):
        _add_views(connection, folder)
        connection.execute("checkpoint")  # closing would do this too, but say nothing of a full disk


def published_in(folder: ResultsFolder) -> Path | None:
    """Where the folder was when its catalog was written, going by the paths in the views."""
    with suppress(duckdb.Error), duckdb.connect(folder.root / CATALOG, read_only=True) as connection:
        for (sql,) in connection.sql("select sql from duckdb_views() where not internal").fetchall():
            if found := re.search(r"'(/(?:[^']|'')*)/tables/", sql):
                return Path(re.sub(r"\[(.)\]", r"\1", found[1].replace("''", "'")))
    return None


def connect(folder: ResultsFolder) -> duckdb.DuckDBPyConnection:
    if not folder.manifest():
        raise InputError(f"{folder.root} holds no results. Build them with `enhancer-assets run`, or give --results.")
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(folder.cache / "duckdb")}
    )
    _add_views(connection, folder)
    return connection
