"""When two rows are the same variant: a variant is a position and its alleles, and its names are only aliases.

Tables here have the columns of `VARIANT`, any of which but `snp` may be unknown.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import combinations

import polars as pl

from enhancer_assets.formats.variant_fields import POSITION_ID, RSID, VARIANT

Alleles = tuple[str | None, str | None]
_OTHER_STRAND = str.maketrans("ACGT", "TGCA")


class Agreement(IntEnum):
    DIFFERENT = 0
    POSSIBLE = 1  # one side does not give its alleles, or gives those of the other strand
    SAME = 2


def _change(one: str, other: str) -> frozenset[str]:
    """Two alleles without the bases that they share, so that `CT/C`, `CTT/CT` and `T/-` are one change."""
    one, other = one.strip("-"), other.strip("-")
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    return frozenset((one, other))


def _changes(alleles: Alleles) -> set[frozenset[str]]:
    listed = ",".join(filter(None, alleles)).upper().split(",")
    return {_change(*pair) for pair in combinations([a for a in listed if re.fullmatch("[ACGT]+|-", a)], 2)}


@lru_cache(maxsize=100_000)
def agreement(one: Alleles, other: Alleles) -> Agreement:
    """Compares two pairs of alleles, in either order. A record with several alternatives agrees with each of them."""
    ours, theirs = _changes(one), _changes(other)
    if ours & theirs:
        return Agreement.SAME
    turned = {frozenset(allele.translate(_OTHER_STRAND)[::-1] for allele in change) for change in ours}
    return Agreement.POSSIBLE if not ours or not theirs or turned & theirs else Agreement.DIFFERENT


def names(variants: pl.DataFrame) -> pl.DataFrame:
    """Each `row` with each `name`, its own first. An id that spells a position is no name: it changes with assembly."""
    listed = pl.concat_str("snp", "aliases", separator=";", ignore_nulls=True).str.split(";")
    every = variants.select(name=listed).with_row_index("row").explode("name")
    return every.filter(~pl.col("name").str.contains(POSITION_ID)).unique(maintain_order=True)


def candidates(wanted: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A quick first cut of a large table: it keeps every variant that shares a name or a position with one wanted."""
    sought = names(wanted)["name"].implode()
    by_alias = pl.col("aliases").str.split(";").list.eval(pl.element().is_in(sought)).list.any()
    return known.filter(pl.col("snp").is_in(sought) | by_alias | pl.col("pos").is_in(wanted["pos"].implode()))


def matches(wanted: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Each wanted `row` with the `known_row`s that are the same variant.

    They share a position, or a name where the known one has no position, and their alleles do not differ. Of
    several, those that agree in alleles are kept, and then those that agree in name.
    """
    ours, theirs = (table.select(VARIANT.names()).with_row_index("row") for table in (wanted, known))
    by_name = names(wanted).join(names(known), "name", suffix="_known").select("row", "row_known").unique()
    by_place = ours.join(theirs, ["chrom", "pos"], suffix="_known").select("row", "row_known")
    unplaced = by_name.join(theirs.filter(pl.col("pos").is_null()), left_on="row_known", right_on="row", how="semi")
    pairs = pl.concat([by_place, unplaced]).join(by_name.with_columns(named=True), ["row", "row_known"], "left")
    sides = ((ours, "row"), (theirs, "row_known"))
    alleles = (table.select("allele1", "allele2")[pairs[rows]].rows() for table, rows in sides)
    agreeing = pl.Series([int(agreement(*pair)) for pair in zip(*alleles, strict=True)], dtype=pl.Int64)
    fit = 2 * pl.col("agreement") + pl.col("named").fill_null(False)
    pairs = pairs.with_columns(agreement=agreeing).filter(pl.col("agreement") > int(Agreement.DIFFERENT))
    return pairs.filter(fit == fit.max().over("row")).select("row", known_row="row_known").sort("row", "known_row")


@dataclass
class _Variant:
    """One variant, as the rows that describe it are gathered."""

    number: int
    rsids: set[str]
    alleles: Alleles

    def takes_in(self, other: "_Variant") -> bool:
        fit = agreement(self.alleles, other.alleles)
        other_rsid = self.rsids and other.rsids and not self.rsids & other.rsids
        if fit == Agreement.DIFFERENT or (other_rsid and fit != Agreement.SAME):
            return False
        self.rsids |= other.rsids
        self.alleles = self.alleles if _changes(self.alleles) else other.alleles
        return True


def one_name_each(variants: pl.DataFrame) -> pl.Series:
    """For each row, a name that all the rows of its variant share and no other has. Earlier rows give the names.

    A variant whose name another has taken is called by its position and alleles, as `chr1:1000:G:A`.
    """
    distinct = variants.select(VARIANT.names()).unique(maintain_order=True).with_row_index("number")
    place = pl.coalesce(pl.format("{}:{}", "chrom", "pos"), "snp")
    gathered: dict[str, list[_Variant]] = {}
    first = distinct["number"].to_numpy().copy()
    crowded = distinct.select("number", "snp", "aliases", "allele1", "allele2", place=place)
    for number, snp, aliases, one, other, at in crowded.filter(pl.col("place").is_duplicated()).iter_rows():
        variant = _Variant(number, set(re.findall(RSID, f"{snp};{aliases}")), (one, other))
        earlier = gathered.setdefault(at, [])
        if same := next((known for known in earlier if known.takes_in(variant)), None):
            first[number] = same.number
        else:
            earlier.append(variant)

    in_full = pl.concat_str(place, "allele1", "allele2", separator=":", ignore_nulls=True)
    is_first = pl.col("number") == pl.Series(first)
    free = pl.when(is_first).then("snp").is_first_distinct()
    called = distinct.with_columns(name=pl.when(free).then("snp").otherwise(in_full).gather(first))
    return variants.join(
        called.select(*VARIANT, "name"), VARIANT.names(), "left", nulls_equal=True, maintain_order="left"
    )["name"]
