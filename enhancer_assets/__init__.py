"""Enhancer contacts, hub enhancers, tissue enhancers and the genes behind GWAS hits."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb


def open_results(folder: str | PathLike[str]) -> "duckdb.DuckDBPyConnection":
    """A DuckDB connection with a view of every table: `open_results("results/demo").sql("...").pl()`."""
    import warnings

    from enhancer_assets.runtime import freshness
    from enhancer_assets.storage import catalog
    from enhancer_assets.storage.folder import ResultsFolder

    results = ResultsFolder(Path(folder))
    connection = catalog.connect(results)
    for warning in freshness.warnings_for(results):
        warnings.warn(warning, stacklevel=2)
    return connection
