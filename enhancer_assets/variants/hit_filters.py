"""Which hits a tissue takes. A filter that cannot be applied is an error, and every hit left out is counted."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.parsed import Parsed

_NO_P = "with no P-value"


def _comparable(text: str) -> str:
    # The old Catalog is not UTF-8, so a letter such as ö cannot be told from any other accented one.
    return re.sub(r"[^\x00-\x7f]", "?", unicodedata.normalize("NFC", text).lower())


def _naming(hits: pl.DataFrame, words: Sequence[str]) -> pl.Expr:
    wanted = [_comparable(word) for word in words]
    traits = hits["trait"].drop_nulls().unique()
    return pl.col("trait").is_in([trait for trait in traits if any(word in _comparable(trait) for word in wanted)])


@dataclass(frozen=True)
class Selection:
    hits: pl.DataFrame
    left_out: dict[str, int]  # by reason
    warnings: list[str]


@dataclass(frozen=True)
class HitFilter:
    section: str  # of the study, where `traits` is set: `tissues.heart`
    traits: Sequence[str] = ()
    excluded: Sequence[str] = ()
    max_p: float = 1.0  # 1 asks for no cut

    def apply(self, files: Sequence[pl.DataFrame]) -> Selection:
        """Filters the hits of several files, each of which names itself in `source`."""
        files = [hits for hits in files if hits.height]
        for hits in files:
            self._require_columns(hits)
        if self.traits and not any(hits.filter(_naming(hits, self.traits)).height for hits in files):
            raise InputError(f"{self.section}.traits match no hit in gwas.catalog. Check their spelling.")
        results = [self._of_file(hits) for hits in files]
        reasons = dict.fromkeys(why for result in results for why in result.counted)
        return Selection(
            pl.concat(result.table for result in results),
            {why: sum(result.counted.get(why, 0) for result in results) for why in reasons},
            [warning for result in results for warning in result.warnings],
        )

    def _require_columns(self, hits: pl.DataFrame) -> None:
        asked = [
            (f"{self.section}.traits", bool(self.traits), "trait", "traits"),
            (f"{self.section}.exclude_traits", bool(self.excluded), "trait", "traits"),
            ("gwas.max_p", self.max_p < 1, "p", "P-values"),
        ]
        for key, is_set, role, what in asked:
            if is_set and hits[role].is_null().all():
                raise InputError(
                    f"{hits['source'][0]}: {key} is set, but no column of {what} was found in it. Name the column, as "
                    f'in {{ path = "...", columns = {{ {role} = "its name" }} }}, or add one; or leave out {key}, '
                    "to take all its hits."
                )

    def _of_file(self, hits: pl.DataFrame) -> Parsed:
        source, chosen = hits["source"][0], Parsed("", hits)
        if self.traits:
            chosen = chosen.set_aside(~_naming(hits, self.traits), "for other traits")
        elif not self.excluded and hits["from_catalog"][0] and hits["trait"].n_unique() > 1:
            chosen = chosen.set_aside(pl.col("from_catalog"), "for other traits")
            return chosen.warn(f"set {self.section}.traits to choose hits from {source}, which has many traits")
        if self.excluded:
            chosen = chosen.set_aside(_naming(hits, self.excluded), "for excluded traits")
        of_traits = chosen.table
        if self.max_p < 1:
            chosen = chosen.set_aside(pl.col("p").is_null(), _NO_P)
            chosen = chosen.set_aside(pl.col("p") > self.max_p, "above gwas.max_p")
        if 2 * (without := chosen.counted.get(_NO_P, 0)) > of_traits.height:
            return chosen.warn(
                f"{without:,} of {of_traits.height:,} hits in {source} have no P-value for gwas.max_p to judge"
            )
        if of_traits.is_empty():
            return chosen.warn(f"no hit in {source} is for the traits of {self.section}")
        if chosen.table.is_empty():
            lowest = of_traits["p"].drop_nulls().sort()[0]
            return chosen.warn(f"no hit in {source} reaches gwas.max_p: the lowest P-value is {lowest:.2g}")
        return chosen
