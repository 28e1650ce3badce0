"""A kind of table: its columns, and the check that is run on it."""

from collections.abc import Callable
from dataclasses import dataclass

import dataframely as dy
import polars as pl

_PARTITION_COLUMNS = {"cell_line": "Cell line", "scheme": "How the negatives were drawn", "tissue": "Tissue"}
Check = Callable[[pl.DataFrame], tuple[bool, str]]  # whether the table passes, and what was found


@dataclass(frozen=True)
class TableKind:
    schema: type[dy.Schema]
    by: tuple[str, ...] = ()  # the columns that name its partition
    more_columns: str = ""  # describes the columns that the study decides
    check: Check | None = None

    @property
    def columns(self) -> list[tuple[str, str, str]]:
        """Each column's name, type and description."""
        own = [(name, str(column.dtype), column.description or "") for name, column in self.schema.columns().items()]
        keys = [(name, "String", _PARTITION_COLUMNS[name]) for name in self.by]
        more = [("…", "Float32", self.more_columns)] * bool(self.more_columns)
        return keys + [column for column in own if column[0] not in self.by] + more

    def conform(self, table: pl.DataFrame, partition: list[str]) -> pl.DataFrame:
        """The partition's keys, then the schema's columns, validated. A nullable column that is absent is null."""
        schema, columns = self.schema, self.schema.columns()
        absent = (pl.lit(None).alias(name) for name in columns if columns[name].nullable and name not in table.columns)
        keys = {name: pl.lit(value) for name, value in zip(self.by, partition, strict=True)}
        filled = table.with_columns(absent, **keys)
        valid = schema.validate(filled, cast=True) if table.height else schema.create_empty()
        more = table.drop(*columns, *self.by, strict=False).get_columns() if self.more_columns else []
        return valid.hstack(more).with_columns(**keys).select(*self.by, pl.exclude(self.by)).rechunk()
