"""Reference and alternative alleles, told apart by the FASTA: PLINK's order says nothing."""

from collections.abc import Sequence
from itertools import islice

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.genotypes import Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.formats.placing import DECLARE_ASSEMBLY
from enhancer_assets.genome.intervals import around
from enhancer_assets.genome.sequence import Fasta, decode

_BASES = list("ACGT")
_MIN_CHECKED, _MAX_MISMATCH = 10, 0.25  # on another assembly, half match by chance
_NEAR_SEED = 20_000


def _with_reference_base(variants: pl.DataFrame, fasta: Fasta) -> pl.DataFrame:
    base = pl.Series(decode(fasta.codes(around(variants, 1))), dtype=pl.String)
    return variants.with_columns(pl.col("^allele[12]$").str.to_uppercase(), base=base)


def orient(variants: pl.DataFrame, fasta: Fasta | None) -> pl.DataFrame:
    """Adds `ref` and `alt` for single-base variants of which one allele is the FASTA's; else they are null."""
    if fasta is None:
        return variants
    one, other, base = pl.col("allele1"), pl.col("allele2"), pl.col("base")
    matches = one.is_in(_BASES) & other.is_in(_BASES) & ((one == base) != (other == base))
    alternative = pl.when(one == base).then(other).otherwise(one)
    return _with_reference_base(variants, fasta).with_columns(
        ref=pl.when(matches).then(base), alt=pl.when(matches).then(alternative)
    )


def check_reference(variants: pl.DataFrame, fasta: Fasta, label: str) -> None:
    """Refuses variants of which too many have neither allele at their position in the FASTA."""
    one, other, base = pl.col("allele1"), pl.col("allele2"), pl.col("base")
    checked = _with_reference_base(variants, fasta).filter(one.is_in(_BASES), other.is_in(_BASES), base.is_in(_BASES))
    wrong = checked.filter(one != base, other != base).height
    if checked.height >= _MIN_CHECKED and wrong > _MAX_MISMATCH * checked.height:
        raise InputError(
            f"{label}: {wrong} of {checked.height} variants lack the FASTA's base among their alleles, so it is "
            f"on another assembly, or not on the forward strand. {DECLARE_ASSEMBLY}"
        )


def check_panels(
    sources: Sequence[Panel | LdTable], seeds: pl.DataFrame, fasta: Fasta | None, samples: set[str] | None
) -> None:
    """Checks the alleles of some of each LD source's variants near the seeds, and of the seeds that none holds."""
    nearby = around(seeds.drop_nulls("pos"), _NEAR_SEED)
    for source in sources:
        blocks = (
            [source.rows.head(4096)]
            if isinstance(source, LdTable)
            else [v for v, _ in islice(source.blocks(nearby, samples), 4)]
        )
        if blocks and fasta:
            check_reference(pl.concat(blocks), fasta, source.label)
    for (label,), alone in seeds.filter(pl.col("panel_id").is_null()).drop_nulls("pos").group_by("source"):
        if fasta:
            check_reference(alone, fasta, str(label))
