"""Genotype panels: PLINK 1 and 2 files, and VCF. Dosages count `allele2`; a negative one is missing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cyvcf2
import numpy as np
import pgenlib
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.delimited import read_rows
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths, place_points
from enhancer_assets.genome.intervals import around, merge, overlaps_any

PLINK, VCF = "PLINK genotypes", "VCF genotypes"
VARIANT = pl.Schema({"snp": pl.String, "chrom": pl.String, "pos": pl.Int64, "allele1": pl.String, "allele2": pl.String})
_BLOCK = 12_000  # variants at a time: about 30 MB of dosages for 1000 Genomes
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_PLINK_SETS = ((".bed", ".bim", ".fam"), (".pgen", ".pvar", ".psam"))


def plink_members(path: str) -> dict[str, str]:
    """The three files of the PLINK set that a path belongs to, if it does."""
    for suffixes in _PLINK_SETS:
        if path.endswith(suffixes):
            stem = path.rsplit(".", 1)[0]
            return dict(zip(("genotypes", "variants", "samples"), (stem + s for s in suffixes), strict=True))
    return {}


def is_vcf(path: Path) -> bool:
    with path.open("rb") as raw, text.decompressed(raw) as stream:
        return stream.read(16).startswith((b"##fileformat=VCF", b"BCF"))


def _named(variants: pl.DataFrame) -> pl.DataFrame:
    """Variants without an id are named by position, and those with several by their first rsID."""
    given = pl.coalesce(pl.col("snp").str.extract(r"\b(rs\d+)"), pl.col("snp").replace(".", None))
    return variants.with_columns(snp=pl.coalesce(given, pl.format("{}:{}", "chrom", "pos")))


def _chosen(file: InputFile, samples: list[str], wanted: set[str] | None) -> list[int]:
    chosen = [at for at, sample in enumerate(samples) if wanted is None or sample in wanted]
    if len(chosen) < 2:
        raise InputError(
            f"{file.source.label} has {len(chosen)} of the samples in gwas.samples and gwas.population; LD needs many."
        )
    return chosen


class Panel(ABC):
    file: InputFile

    @property
    def label(self) -> str:
        return self.file.source.label

    @abstractmethod
    def locate(self, hits: pl.DataFrame, slack: int) -> pl.DataFrame:
        """The panel's variants that share an id with one of the hits; `slack` bounds an indexed search."""

    @abstractmethod
    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
        """The variants within regions, with their `(variants, samples)` int8 dosages."""


def read_plink(file: InputFile) -> Parsed:
    rows = read_rows(file.companions["variants"], header_has=["pos"])
    names = [("chrom", "chr"), ("id",), ("pos",), ("ref",), ("alt",)]
    chrom, snp, pos, ref, alt = (
        (rows.require(*n) for n in names) if rows.header else (0, 1, rows.width - 3, rows.width - 1, rows.width - 2)
    )
    table = rows.cells.select(
        "line",
        index=pl.int_range(pl.len(), dtype=pl.UInt32),
        snp=rows.text(snp),
        chrom=rows.text(chrom),
        pos=rows.coordinate(pos),
        allele1=rows.text(ref),
        allele2=rows.text(alt),
    )
    reader, _ = _open_plink(file, None)
    with reader:
        if reader.get_variant_ct() != table.height:
            raise InputError(
                f"it holds {reader.get_variant_ct():,} variants, but its variant file lists {table.height:,}. "
                "One of them is truncated, or they are not from one set."
            )
    parsed = place_points(Parsed(PLINK, table), file)
    return parsed.having(_named(parsed.table))


def _open_plink(file: InputFile, samples: set[str] | None) -> tuple[pgenlib.PgenReader, int]:
    """A reader of the chosen samples, and their number."""
    people = [line.split() for _, line in text.lines(file.companions["samples"]) if line.strip() and line[:2] != "##"]
    header = (
        [name.lstrip("#") for name in people.pop(0)] if people[0][0].startswith("#") else ["FID", "IID", "PAT", "MAT"]
    )
    records = [dict(zip(header, person, strict=False)) for person in people]
    chosen = _chosen(file, [record.get("IID", "") for record in records], samples)
    # As in PLINK, children would count their parents' haplotypes twice.
    founders = [at for at in chosen if records[at].get("PAT", "0") == records[at].get("MAT", "0") == "0"]
    try:
        subset = np.array(founders or chosen, np.uint32)
        return pgenlib.PgenReader(bytes(file.companions["genotypes"]), len(records), sample_subset=subset), len(subset)
    except RuntimeError as error:
        raise InputError(f"the genotypes are truncated, or do not match their sample file ({error}).") from None


class PlinkPanel(Panel):
    def __init__(self, file: InputFile, variants: pl.DataFrame) -> None:
        self.file, self._variants = file, variants

    def locate(self, hits: pl.DataFrame, slack: int) -> pl.DataFrame:
        return self._variants.join(hits.select("snp"), on="snp", how="semi").select(VARIANT.names())

    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
        inside = self._variants.filter(overlaps_any(around(self._variants.select("chrom", "pos"), 1), regions))
        reader, people = _open_plink(self.file, samples)
        with reader:
            for block in inside.iter_slices(_BLOCK):
                dosages = np.empty((block.height, people), np.int8)
                reader.read_list(block["index"].to_numpy(writable=True), dosages)
                yield block.select(VARIANT.names()), dosages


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


class VcfPanel(Panel):
    def __init__(self, file: InputFile) -> None:
        self.file = file
        self._is_indexed = "index" in file.companions and not file.foreign_assembly

    def open(self) -> cyvcf2.VCF:
        try:
            vcf = cyvcf2.VCF(str(self.file.path), gts012=True, strict_gt=True, lazy=True)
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
            names = {self.file.genome.numbered_name(name): name for name in vcf.seqnames}
            for chrom, start, end in merge(regions.filter(pl.col("chrom").is_in(list(names)))).iter_rows():
                yield from (r for r in vcf(f"{names[chrom]}:{max(start, 0) + 1}-{end}") if r.start >= start)
        except Exception as error:
            raise InputError(f"{self.file.source.label}: a record is damaged or cut short ({error}).") from None

    def _variants(self, records: list[cyvcf2.Variant]) -> pl.DataFrame:
        rows = [(r.ID, r.CHROM, r.POS, r.REF, ",".join(r.ALT)) for r in records]
        table = pl.DataFrame(rows, VARIANT, orient="row").with_columns(line=pl.int_range(pl.len()))
        return _named(place_points(Parsed(VCF, table), self.file).table)

    def locate(self, hits: pl.DataFrame, slack: int) -> pl.DataFrame:
        ids = set(hits["snp"])
        regions = None if hits["pos"].has_nulls() else around(hits, 2 * slack)
        found = [r for r in self._records(self.open(), regions) if r.ID and not ids.isdisjoint(r.ID.split(";"))]
        return self._variants(found).select(VARIANT.names())

    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
        vcf = self.open()
        chosen = _chosen(self.file, vcf.samples, samples)
        records = self._records(vcf, regions)
        while batch := list(islice(records, _BLOCK // 8)):
            variants = self._variants(batch)
            if (variants := variants.filter(overlaps_any(around(variants, 1), regions))).height:
                dosages = np.stack([batch[at].gt_types[chosen] for at in variants["line"]]).astype(np.int8)
                yield variants.select(VARIANT.names()), np.where(dosages == 3, np.int8(-9), dosages)


def read_samples(file: InputFile) -> Parsed:
    """Sample ids, each with the groups that it belongs to, as in the 1000 Genomes `.panel` file."""
    names = ("sample", "sampleid", "samplename", "individualid", "iid")
    rows = read_rows(file.path, file.source.sheet, header_has=names, all_text=True)
    sample = rows.find(*names) or 0
    others = [rows.text(at) for at in range(rows.width) if at != sample] or [rows.text(None)]
    table = rows.cells.select("line", sample=rows.text(sample), groups=pl.concat_list(others).list.drop_nulls())
    return Parsed("samples", table).reject(pl.col("sample").is_null(), "it names no sample")
