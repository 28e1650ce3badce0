"""Genotypes as VCF or BCF: calls, or where a record has none, imputed dosages."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cyvcf2
import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.genotypes import BLOCK, MISSING, VCF, Block, Panel, chosen_samples, commonest_allele
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths
from enhancer_assets.formats.variant_fields import VARIANT, named, place_variants
from enhancer_assets.genome.intervals import around, merge, overlaps_any

_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_SITE = {name: kind for name, kind in VARIANT.items() if name != "aliases"}
_SITES_AT_ONCE = 200_000
_UNCALLED = 3  # in cyvcf2's `gt_types`
_STEPS_A_COPY = 60  # an imputed dosage of 2 must fit in a byte


def is_vcf(path: Path) -> bool:
    with path.open("rb") as raw, text.decompressed(raw) as stream:
        return stream.read(16).startswith((b"##fileformat=VCF", b"BCF"))


def read_vcf(file: InputFile) -> Parsed:
    """Checks the header. Records are read later, and from an indexed file only where needed."""
    with file.path.open("rb") as stream:
        is_bgzf = stream.read(16)[12:14] == b"BC"
        stream.seek(max(file.path.stat().st_size - len(_BGZF_END), 0))
        if is_bgzf and stream.read() != _BGZF_END:
            raise InputError("it is truncated. Fetch or write it again.")
    vcf = VcfPanel(file).open()
    if not vcf.samples:
        raise InputError("the VCF has no genotypes, which LD needs.")
    contigs = [line.info(extra=True) for line in vcf.header_iter() if line.type == "CONTIG"]
    lengths = {c["ID"]: int(n) for c in contigs if (n := c.get(b"length", c.get("length")))}
    # PLINK writes the last variant's position in place of a length.
    if lengths and not file.foreign_assembly and "##source=PLINK" not in vcf.raw_header:
        check_lengths(
            dict(file.genome.sizes) | {file.genome.numbered_name(n): v for n, v in lengths.items()}, file.genome
        )
    return Parsed(VCF, pl.DataFrame({"sample": vcf.samples}))


def _called(record: cyvcf2.Variant, samples: np.ndarray) -> np.ndarray:
    if len(record.ALT) < 2:  # only with two alleles is zygosity a dosage
        zygosity = record.gt_types[samples]
        return np.where(zygosity == _UNCALLED, MISSING, zygosity)
    calls = record.genotype.array()[samples, :-1]
    calls = np.where(calls == -2, calls[:, :1], calls)  # a male's one X counts twice
    copies = (calls == np.arange(len(record.ALT) + 1)[:, None, None]).sum(axis=2) * 2 // calls.shape[1]
    return commonest_allele(np.where((calls < 0).any(axis=1), MISSING, copies))


def _imputed(record: cyvcf2.Variant, samples: np.ndarray) -> np.ndarray:
    """Dosages in small steps, but not so small that a sum of their squares would overflow 32 bits."""
    alternatives = record.format("DS")[samples].T
    copies = np.vstack([2 - alternatives.sum(axis=0), alternatives]).clip(0, 2)
    steps = min(_STEPS_A_COPY, math.isqrt(2**29 // (len(samples) + 1)))
    return commonest_allele(np.where(np.isnan(copies).any(axis=0), MISSING, np.rint(copies * steps)))


class VcfPanel(Panel):
    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._is_indexed = "index" in file.companions and not file.foreign_assembly

    def open(self, with_genotypes: bool = True) -> cyvcf2.VCF:
        try:
            vcf = cyvcf2.VCF(str(self.file.path), gts012=True, strict_gt=True, samples=None if with_genotypes else [])
        except Exception as error:  # cyvcf2 raises the base class
            raise InputError(f"it cannot be read as a VCF ({error}).") from None
        if self._is_indexed:
            vcf.set_index(str(self.file.companions["index"]))
        return vcf

    def _records(self, vcf: cyvcf2.VCF, regions: pl.DataFrame | None) -> Iterator[cyvcf2.Variant]:
        try:
            if regions is None or not self._is_indexed:
                yield from vcf
                return
            merged = merge(regions).partition_by("chrom", as_dict=True)
            for name in vcf.seqnames:
                for _, start, end in merged.get((self.file.genome.numbered_name(name),), regions.clear()).iter_rows():
                    yield from (r for r in vcf(f"{name}:{max(start, 0) + 1}-{end}") if r.start >= start)
        except Exception as error:
            raise InputError(f"{self.label}: a record is damaged or cut short ({error}).") from None

    def _sites(self, records: Iterable[cyvcf2.Variant]) -> Parsed:
        """`line` is a record's number among these."""
        rows = [(r.ID, r.CHROM, r.POS, r.REF, ",".join(r.ALT)) for r in records]
        table = pl.DataFrame(rows, _SITE, orient="row").with_columns(line=pl.int_range(pl.len()))
        placed = place_variants(Parsed(VCF, table), self.file)
        return placed.having(named(placed.table))

    def _dosages(self, record: cyvcf2.Variant, samples: np.ndarray) -> np.ndarray:
        if "GT" in (kinds := record.FORMAT):
            return _called(record, samples)
        if "DS" in kinds:
            return _imputed(record, samples)
        raise InputError(
            f"{self.label}: the record at {record.CHROM}:{record.POS} has neither genotypes (GT) nor dosages (DS). "
            "Convert the file with PLINK 2 or bcftools."
        )

    def variants(self, regions: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
        records = self._records(self.open(with_genotypes=False), regions)
        while (sites := self._sites(islice(records, _SITES_AT_ONCE))).rows:
            yield sites.table.select(VARIANT.names())

    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[Block]:
        vcf = self.open()
        chosen = np.array(chosen_samples(self.file, vcf.samples, samples))
        records = self._records(vcf, regions)
        while batch := list(islice(records, BLOCK // 8)):
            variants = self._sites(batch).table
            if (variants := variants.filter(overlaps_any(around(variants, 1), regions))).height:
                dosages = np.stack([self._dosages(batch[at], chosen) for at in variants["line"]]).astype(np.int8)
                yield variants.select(VARIANT.names()), dosages
