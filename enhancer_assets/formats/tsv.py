"""Tab-separated output that a spreadsheet opens as data, never as formulas."""

import polars as pl


def as_tsv(table: pl.DataFrame, header: bool = True) -> str:
    flat = table.with_columns(
        column.map_elements(lambda value: str(value.to_list() if isinstance(value, pl.Series) else value), pl.String)
        for column in table
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    )
    # A lone sign is a strand.
    defused = flat.with_columns(
        pl.col(pl.String).str.replace_all(r"[\t\r\n]", " ").str.replace(r"^([=+\-@].)", "'${1}")
    )
    return defused.write_csv(separator="\t", include_header=header)
