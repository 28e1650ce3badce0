"""What became of a file's rows. `check`, the tables, the asset check and the report all count from here."""

from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from enhancer_assets.formats.parsed import Parsed
from enhancer_assets.formats.placing import UNPLACED
from enhancer_assets.study import Source

WARNING_SHARE = 0.1
_WARNINGS_SHOWN = 3


@dataclass(frozen=True)
class Reading:
    """What came of reading a file: a row of `input_files`, and its rejected rows."""

    source: Source
    parsed: Parsed
    kept: int | None  # None for a file that is read in place
    sha256: str

    @property
    def rejected(self) -> pl.DataFrame:
        return self.parsed.rejected.select(
            pl.lit(self.source.label).alias("source"), pl.lit(self.source.kind).alias("kind"), "line", "reason"
        )

    def rejecting(self, lines: pl.DataFrame) -> Self:
        """With more rejected rows, whose fault showed only beside another file."""
        parsed = replace(self.parsed, rejected=pl.concat([self.parsed.rejected, lines.select("line", "reason")]))
        return replace(self, parsed=parsed, kept=self.kept and self.kept - lines.height)

    @property
    def rows(self) -> int:
        return (self.kept or 0) + self.parsed.rejected.height + sum(self.parsed.counted.values())

    @property
    def warnings(self) -> list[str]:
        """The reader's own, and one if the file keeps no rows or loses many."""
        parsed, rows = self.parsed, self.rows
        fates = parsed.counted | {"rejected": parsed.rejected.height}
        losses = {why: count for why, count in fates.items() if why not in parsed.passed_over}
        lost = sum(losses.values())
        # Lists of gaps and artefacts are rightly full of unplaced contigs.
        expected = (parsed.rejected["reason"] == UNPLACED).sum() if self.source.kind == "regions" else 0
        if self.kept == 0:
            loss = f"it keeps none of its {rows:,} rows ({_counts(fates)})"
        elif self.kept and 2 * (lost - expected) > rows:
            loss = f"it loses {lost:,} of its {rows:,} rows ({_counts(losses)})"
        elif self.kept and parsed.rejected.height - expected > WARNING_SHARE * rows:
            loss = f"{parsed.rejected.height:,} of its {rows:,} rows are rejected"
        else:
            return list(parsed.warnings)
        return [*parsed.warnings, loss]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "source": self.source.label,
            "kind": self.source.kind,
            "format": self.parsed.format,
            "columns_read": ", ".join(f"{role} = {name}" for role, name in self.parsed.columns.items()) or None,
            "kept": self.kept,
            "rejected": self.parsed.rejected.height,
            "set_aside": _counts(self.parsed.counted, "; ") or None,
            "warnings": "; ".join(warning.rstrip(".") for warning in self.warnings) or None,
            "sha256": self.sha256,
        }


def _counts(by_reason: dict[str, int], separator: str = ", ") -> str:
    return separator.join(f"{count:,} {why}" for why, count in by_reason.items() if count)


def final_readings(readings: list[Reading], gwas_seeds: pl.DataFrame | None) -> list[Reading]:
    """Each way that a file was read, once, with the hits that no LD panel could place among its rejected rows."""
    distinct = list({tuple(reading.summary.values()): reading for reading in readings}.values())
    if gwas_seeds is None:
        return distinct
    reason = pl.format("{} has no position here or in the LD panel", "seed")
    unplaced = gwas_seeds.filter(pl.col("pos").is_null()).select("source", "line", reason=reason).unique()
    return [reading.rejecting(unplaced.filter(source=reading.source.label)) for reading in distinct]


def few_rejected(input_files: pl.DataFrame) -> tuple[bool, str]:
    warned = input_files.drop_nulls("warnings").select(pl.format("{}: {}", "source", "warnings")).to_series()
    if warned.is_empty():
        return True, f"{input_files['rejected'].sum():,} rows are rejected in all, and no input has a warning"
    more = len(warned) - _WARNINGS_SHOWN
    return False, "; ".join(warned.head(_WARNINGS_SHOWN)) + f"; and {more:,} more, in `input_files`" * (more > 0)
