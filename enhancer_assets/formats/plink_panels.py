"""Genotypes as PLINK 1 or PLINK 2 files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pgenlib
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.delimited import read_rows
from enhancer_assets.formats.genotypes import BLOCK, PLINK, Block, Panel, chosen_samples, commonest_allele
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.variant_fields import VARIANT, named, place_variants
from enhancer_assets.genome.intervals import around, overlaps_any

# The endings that each file of a set may have, the usual one first.
_SETS = (
    {"genotypes": (".bed",), "variants": (".bim", ".bim.zst"), "samples": (".fam",)},
    {"genotypes": (".pgen",), "variants": (".pvar", ".pvar.zst", ".bim"), "samples": (".psam", ".fam")},
)
_ALLELE_COUNT = pl.col("allele2").str.count_matches(",", literal=True).fill_null(0) + 2


def plink_members(path: str, location: str = "") -> dict[str, str]:
    """The three files of the PLINK set that a path belongs to, if it does. `location` is where that file lies."""
    own = found[0] if (found := re.search(r"\.\w+(\.zst)?$", path)) else ""

    def member(endings: tuple[str, ...]) -> str:
        present = [ending for ending in endings if Path(location.removesuffix(own) + ending).exists()]
        return path.removesuffix(own) + (own if own in endings else (present or endings)[0])

    for files in _SETS:
        if any(own in endings for endings in files.values()):
            return {role: member(endings) for role, endings in files.items()}
    return {}


def read_plink(file: InputFile) -> Parsed:
    rows = read_rows(file.companions["variants"], header_has=["pos"])
    names = [("chrom", "chr"), ("id",), ("pos",), ("ref",), ("alt",)]
    chrom, snp, pos, ref, alt = (
        (rows.require(*n) for n in names) if rows.header else (0, 1, rows.width - 3, rows.width - 1, rows.width - 2)
    )
    table = rows.cells.select(
        "line",
        index=pl.int_range(pl.len(), dtype=pl.UInt32),
        listed=pl.len(),
        snp=rows.text(snp),
        chrom=rows.text(chrom),
        pos=rows.coordinate(pos),
        allele1=rows.text(ref),
        allele2=rows.text(alt),
    )
    reader, _ = _open(file, table, None)
    with reader:
        if reader.get_variant_ct() != table.height:
            raise InputError(
                f"it holds {reader.get_variant_ct():,} variants, but its variant file lists {table.height:,}. "
                "One of them is truncated, or they are not from one set."
            )
    parsed = place_variants(Parsed(PLINK, table), file)
    return parsed.having(named(parsed.table))


def _allele_layout(file: InputFile, variants: pl.DataFrame) -> dict[str, object]:
    """A .pgen does not say how many alleles each variant has. Rejected variants are never read, so any number does."""
    if text.starts_with(file.companions["genotypes"], b"\x6c\x1b\x01"):  # a .bed, which always has two
        return {}
    counts = np.full(variants["listed"][0] + 1, 2, np.uintp)
    counts[0], counts[variants["index"].to_numpy() + 1] = 0, variants.select(_ALLELE_COUNT).to_series().to_numpy()
    return {"variant_ct": len(counts) - 1, "allele_idx_offsets": counts.cumsum(dtype=np.uintp)}


def _open(file: InputFile, variants: pl.DataFrame, samples: set[str] | None) -> tuple[pgenlib.PgenReader, int]:
    """A reader of the chosen samples, and their number."""
    people = [line.split() for _, line in text.lines(file.companions["samples"]) if line.strip() and line[:2] != "##"]
    header = (
        [name.lstrip("#") for name in people.pop(0)] if people[0][0].startswith("#") else ["FID", "IID", "PAT", "MAT"]
    )
    records = [dict(zip(header, person, strict=False)) for person in people]
    chosen = chosen_samples(file, [record.get("IID", "") for record in records], samples)
    # As in PLINK, children would count their parents' haplotypes twice.
    founders = [at for at in chosen if records[at].get("PAT", "0") == records[at].get("MAT", "0") == "0"]
    subset, path = np.array(founders or chosen, np.uint32), bytes(file.companions["genotypes"])
    try:
        return pgenlib.PgenReader(path, len(records), sample_subset=subset, **_allele_layout(file, variants)), len(
            subset
        )
    except RuntimeError as error:
        raise InputError(
            f"the genotypes are truncated, or do not match their variant and sample files ({str(error).strip()})."
        ) from None


class PlinkPanel(Panel):
    def __init__(self, file: InputFile, variants: pl.DataFrame) -> None:
        self.file, self._variants = file, variants

    def variants(self, regions: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
        yield self._variants.select(VARIANT.names())

    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[Block]:
        inside = self._variants.filter(overlaps_any(around(self._variants.select("chrom", "pos"), 1), regions))
        reader, people = _open(self.file, self._variants, samples)
        with reader:
            for block in inside.with_columns(alleles=_ALLELE_COUNT).iter_slices(BLOCK):
                dosages = np.empty((block.height, people), np.int8)
                reader.read_list(block["index"].to_numpy(writable=True), dosages)
                for row in np.flatnonzero(block["alleles"].to_numpy() > 2).tolist():
                    copies = np.empty((block["alleles"][row], people), np.int8)
                    for allele, counted in enumerate(copies):
                        reader.read(block["index"][row], counted, allele)
                    dosages[row] = commonest_allele(copies)
                yield block.select(VARIANT.names()), dosages
