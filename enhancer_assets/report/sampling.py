"""Keeps figures quick on tables of millions of rows."""

import numpy as np
import polars as pl

MOST_ROWS = 50_000


def sample(table: pl.DataFrame, where: pl.Expr | None = None, **columns: pl.Expr) -> tuple[pl.DataFrame, float]:
    """`columns` of at most `MOST_ROWS` rows, the same random ones every time, and how many rows each stands for."""
    read = table.select(*{name for expression in columns.values() for name in expression.meta.root_names()})
    rows = None if where is None else table.select(pl.arg_where(where)).to_series()
    count = table.height if rows is None else len(rows)
    drawn = (
        np.arange(count) if count <= MOST_ROWS else np.sort(np.random.default_rng(0).integers(count, size=MOST_ROWS))
    )
    chosen = read[drawn if rows is None else rows.gather(drawn)]
    return chosen.with_columns(**columns).select(*columns), max(count / MOST_ROWS, 1)
