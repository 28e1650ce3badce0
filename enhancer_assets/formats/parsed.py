"""What a reader is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import Genome, assembly_name
from enhancer_assets.genome.liftover import Chain
from enhancer_assets.study import Source

REJECTED = pl.Schema({"line": pl.Int64, "reason": pl.String})


@dataclass(frozen=True)
class InputFile:
    source: Source
    path: Path
    genome: Genome
    chains: Callable[[str], Chain | None] = lambda assembly: None
    companions: dict[str, Path] = field(default_factory=dict)

    @property
    def foreign_assembly(self) -> str | None:
        """The assembly to lift from, if the file is declared to be on another."""
        declared = assembly_name(self.source.assembly or self.genome.assembly)
        return None if declared == self.genome.assembly else declared

    def format(self, *known: str) -> str | None:
        """The format that the study names, which must be one of those known."""
        given = self.source.format and self.source.format.lower()
        if given and given not in known:
            raise InputError(f"format = {given!r} is unknown here. Leave it out, or use one of {', '.join(known)}.")
        return given


@dataclass(frozen=True)
class Parsed:
    format: str
    table: pl.DataFrame  # each row keeps its `line` in the file
    rejected: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=REJECTED))
    counted: dict[str, int] = field(default_factory=dict)  # rows that the study itself asks to leave out
    columns: dict[str, str] = field(default_factory=dict)  # the column that was taken for each role
    warnings: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()  # the reasons in `counted` that are no loss

    def having(self, table: pl.DataFrame) -> Self:
        return replace(self, table=table)

    def warn(self, warning: str) -> Self:
        return replace(self, warnings=(*self.warnings, warning))

    def reject(self, faulty: pl.Expr, reason: str) -> Self:
        mask = self.table.select(faulty.fill_null(False)).to_series()
        if not mask.any():
            return self
        lines = self.table.filter(mask).select("line", reason=pl.lit(reason))
        return replace(self, table=self.table.filter(~mask), rejected=pl.concat([self.rejected, lines]))

    def set_aside(self, unwanted: pl.Expr, why: str) -> Self:
        """Cuts rows and counts them. A file that loses most of its rows this way gets a warning."""
        kept = self.table.filter(~unwanted.fill_null(False))
        if not (count := self.table.height - kept.height):
            return self
        return replace(self, table=kept, counted=self.counted | {why: self.counted.get(why, 0) + count})

    def pass_over(self, unwanted: pl.Expr, why: str) -> Self:
        """As `set_aside`, for rows that were never meant for this study, such as other chromosomes'."""
        return replace(self.set_aside(unwanted, why), passed_over=(*self.passed_over, why))

    @property
    def rows(self) -> int:
        return self.table.height + self.rejected.height + sum(self.counted.values())

    def mostly_kept(self) -> Self:
        if 2 * self.rejected.height > self.rows:
            reason = self.rejected["reason"].mode().sort()[0]
            line = self.rejected.filter(pl.col("reason") == reason)["line"].min()
            raise InputError(
                f"{self.rejected.height:,} of its {self.rows:,} rows are unusable as {self.format}, most often "
                f"as on line {line!s}: {reason}. Check its columns and its assembly."
            )
        return self
