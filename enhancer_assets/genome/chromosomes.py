"""Chromosome names, and the genome that a study covers."""

import re
from dataclasses import dataclass

from enhancer_assets.errors import InputError

_ASSEMBLY_ALIASES = {"grch37": "hg19", "b37": "hg19", "grch38": "hg38", "grcm38": "mm10", "grcm39": "mm39"}
_PRIMARY = re.compile(r"chr(\d{1,2}[A-Za-z]?|[XYZW]|[IVX]+)")
_PREFIX = re.compile(r"^(chr)+", re.IGNORECASE)
# RefSeq numbers an assembly's chromosomes in a run that ends with X and Y: human, mouse, and human T2T.
_ACCESSIONS = {
    f"NC_{first + at:06}": str(name)
    for first, autosomes in ((1, 22), (67, 19), (60925, 22))
    for at, name in enumerate([*range(1, autosomes + 1), "X", "Y"])
} | {"NC_012920": "M", "NC_005089": "M"}


def assembly_name(name: str) -> str:
    """One spelling for an assembly: `GRCh37.p13` is `hg19`."""
    plain = re.sub(r"\.p\d+$", "", name.strip().lower())
    return _ASSEMBLY_ALIASES.get(plain, plain)


def chromosome_name(name: str) -> str:
    """One spelling for a chromosome: `20`, `Chr20` and `NC_000020.10` are `chr20`. `scaffold_1` stays as it is."""
    name = name.strip()
    bare = _ACCESSIONS.get(name.partition(".")[0]) or _PREFIX.sub("", name)
    if number := re.fullmatch(r"0*(\d+)(\.0+)?", bare):
        return f"chr{number[1]}"
    if bare.upper() in ("M", "MT"):
        return "chrM"
    if bare.upper() in ("X", "Y", "XY"):
        return f"chr{bare.upper()}"
    return f"chr{bare}" if _PREFIX.match(name) or is_primary(f"chr{bare}") else name


def is_primary(name: str) -> bool:
    """False for unplaced contigs, alternative haplotypes, decoys and the mitochondrion."""
    return _PRIMARY.fullmatch(name) is not None


@dataclass(frozen=True)
class Genome:
    assembly: str
    lengths: dict[str, int]  # of every contig that the FASTA or chrom_sizes lists
    chromosomes: tuple[str, ...]  # those that the study covers

    @classmethod
    def covering(cls, assembly: str, lengths: dict[str, int], chosen: tuple[str, ...] = ()) -> "Genome":
        names = [chromosome_name(name) for name in chosen] or [name for name in lengths if is_primary(name)]
        if missing := [name for name in names if name not in lengths]:
            raise InputError(f"genome.chromosomes names {missing[0]}, which the FASTA or chrom_sizes lacks.")
        if not names:
            raise InputError("No contig is named like a chromosome: list those to use in genome.chromosomes.")
        return cls(assembly_name(assembly), lengths, tuple(sorted(set(names))))

    @property
    def sizes(self) -> dict[str, int]:
        return {name: self.lengths[name] for name in self.chromosomes}

    @property
    def is_mouse(self) -> bool:
        return self.assembly.startswith("mm")

    def own_spelling(self, name: str) -> str:
        """A contig as the FASTA or chrom_sizes has it, where the two differ only by `chr`."""
        return next((own for own in (name, f"chr{name}", name.removeprefix("chr")) if own in self.lengths), name)

    def numbered_name(self, name: str) -> str:
        """As `chromosome_name`, for PLINK and the Catalog, which count X, Y and XY on from the autosomes."""
        spelled = chromosome_name(name)
        x = 20 if self.is_mouse and not name.lower().startswith("chr") else 23
        sex = {f"chr{x}": "chrX", f"chr{x + 1}": "chrY", f"chr{x + 2}": "chrX", "chrXY": "chrX"}
        sex |= {f"{prefix}PAR{region}": "chrX" for prefix in ("", "chr") for region in "12"}
        return spelled if spelled in self.lengths else sex.get(spelled, spelled)
